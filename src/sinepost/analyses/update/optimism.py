"""The bootstrap of a whole static update (Harrell, Lee and Mark 1996), by patient.

Episodes with the same predictors are one row, and a resample is a set of counts on those rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dposv

from sinepost.analyses.update.comparison import WIDEST_LOG_ODDS, by_method, normal_limits
from sinepost.analyses.update.static import Estimate, Static, trust
from sinepost.analyses.update.stream import Stream, row_hashes
from sinepost.analyses.update.tables import TABLES
from sinepost.stats.bootstrap import Counts, percentile_interval, resamples, tally
from sinepost.stats.regression import fit_logistic
from sinepost.stats.sample import Floats

MEASURES = ("c", "brier", "oe", "slope")
_CALIBRATED = np.array([0.0, 1.0])
_MOST_BARE_STEPS = 6  # too few to seem to converge when the outcomes are separated
_LAST_STEP = 1e-4  # in squared standard errors; the next would be about the square of this
_ALIASED = 1e-9

Sample = tuple[Floats, Floats]
"""Each row's count of events, and of episodes."""


class Bootstrap(NamedTuple):
    apparent: Floats
    """Each of `MEASURES`, on the patients that the update was fitted to."""
    optimism: Floats
    """A row a resample: its update's measures on itself, less those on the cohort."""
    coefficients: Floats
    """A row a resample."""


def bootstrap(
    stream: Stream, methods: dict[str, Static], number: int, seed: int
) -> dict[str, Bootstrap]:
    """Make every update again in the same resamples, but for any with a single outcome."""
    patients = int(stream.patient.max()) + 1
    updates = {name: _Resampler(stream, method, patients) for name, method in methods.items()}
    found: dict[str, list[tuple[Floats, Floats]]] = {name: [] for name in methods}
    for counts in resamples(patients, number, seed):
        for name, update in updates.items():
            found[name] += update.repeat(counts)
    return {
        name: Bootstrap(
            update.apparent(),
            np.reshape([optimism for optimism, _ in found[name]], (-1, len(MEASURES))),
            np.array([coefficients for _, coefficients in found[name]]),
        )
        for name, update in updates.items()
    }


def validation_table(resampled: dict[str, Bootstrap]) -> pd.DataFrame:
    rows = []
    for method, (apparent, optimism, _) in resampled.items():
        for measure, value, gains in zip(MEASURES, apparent, optimism.T, strict=True):
            gain = pd.Series(gains).mean()
            rows.append((method, measure, value, gain, value - gain, len(gains)))
    return pd.DataFrame(rows, columns=TABLES["validation"])


def coefficient_table(
    old: Floats,
    labels: pd.DataFrame,
    estimates: dict[str, Estimate],
    resampled: dict[str, Bootstrap],
) -> pd.DataFrame:
    """Give the bootstrap's percentiles if there are any, or else the covariance's limits."""
    tables = {"unchanged": labels[: len(old)].assign(estimate=old)}
    for method, (estimate, covariance) in estimates.items():
        lower, upper = normal_limits(estimate, np.sqrt(np.maximum(covariance.diagonal(), 0)))
        if method in resampled and len(draws := resampled[method].coefficients):
            lower, upper = np.array([percentile_interval(each) for each in draws.T]).T
        tables[method] = labels[: len(estimate)].assign(estimate=estimate, lower=lower, upper=upper)
    return by_method(tables)


class _Resampler:
    def __init__(self, stream: Stream, method: Static, patients: int) -> None:
        hashes = row_hashes(pd.DataFrame(stream.design[:, : len(method.before)]))
        _, first, row = np.unique(hashes, return_index=True, return_inverse=True)
        self.method, self.start = method, method.fit(stream).coefficients
        design, self.offset = method.columns(stream.design[first])
        self.columns = np.vstack([np.ones(len(first)), design.T]).copy(order="C")
        self.trust = trust(self.offset)
        self.tallies = [
            tally(row[chosen], len(first), stream.patient[chosen], patients)
            for chosen in (stream.outcome == 1, slice(None))
        ]
        self.cohort = np.bincount(row, stream.outcome).astype(float), np.bincount(row).astype(float)

    def apparent(self) -> Floats:
        return _measures(self.offset + self.start @ self.columns, self.cohort)[0]

    def repeat(self, counts: Counts) -> Iterator[tuple[Floats, Floats]]:
        """Yield each resample's optimism and coefficients."""
        drawn = ((part @ counts).T.astype(np.float64, order="C") for part in self.tallies)
        for events, totals in zip(*drawn, strict=True):
            if not 0 < events.sum() < totals.sum():
                continue
            weighted = events * self.trust, totals * self.trust
            parameters = _refit(self.columns, weighted, self.start, self.offset, self.method.ridge)
            log_odds = self.offset + parameters @ self.columns
            on_cohort, on_itself = _measures(log_odds, self.cohort, (events, totals))
            yield on_itself - on_cohort, self.method.coefficients(parameters)


def _measures(log_odds: Floats, cohort: Sample, *drawn: Sample) -> list[Floats]:
    """Return `MEASURES` on the cohort, and on any resamples of it."""
    order, with_events = log_odds.argsort(), np.flatnonzero(cohort[0] > 0)
    ranked, of_events = log_odds[order], log_odds[with_events]
    under, up_to = ranked.searchsorted(of_events), ranked.searchsorted(of_events, "right")
    line = np.vstack([np.ones(len(order)), log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)])
    risk, below = _risk(log_odds), np.zeros(len(order) + 1)
    measured = []
    for events, totals in (cohort, *drawn):
        np.cumsum((totals - events)[order], out=below[1:])
        observed, expected = events.sum(), totals * risk
        c = events[with_events] @ (below[under] + below[up_to]) / (2 * observed * below[-1])
        brier = (observed - 2 * events @ risk + expected @ risk) / (observed + below[-1])
        has_slope = 0 < c < 1 and ranked[0] < ranked[-1]
        slope = _refit(line, (events, totals), _CALIBRATED)[1] if has_slope else np.nan
        measured.append(np.array([c, brier, observed / expected.sum(), slope]))
    return measured


def _refit(
    columns: Floats,
    sample: Sample,
    start: Floats,
    offset: Floats | float = 0,
    ridge: Floats | float = 0,
) -> Floats:
    """Fit a regression whose answer is near `start`. `columns` has a row for each coefficient.

    A few bare Newton steps nearly always do, at a fraction of the cost of `fit_logistic`'s guards.
    """
    (events, totals), position, penalty = sample, start, np.zeros(len(start))
    penalty[1:] = ridge
    for _ in range(_MOST_BARE_STEPS):
        risk = _risk(offset + position @ columns)
        expected = totals * risk
        score = columns @ (events - expected) - penalty * position
        information = (columns * (expected - expected * risk)) @ columns.T + np.diag(penalty)
        factor, step, failed = dposv(information, score)
        if failed or (factor.diagonal() ** 2 < _ALIASED * information.diagonal()).any():
            break
        position = position + step
        if score @ step < _LAST_STEP:
            return position
    share = events / np.where(totals > 0, totals, 1)
    fit = fit_logistic(columns[1:].T, share, totals, offset=offset, ridge=ridge, start=start)
    return fit.coefficients


def _risk(log_odds: Floats) -> Floats:
    """NumPy's exponential is vectorised, and SciPy's `expit` is not."""
    return 1 / (1 + np.exp(np.minimum(-log_odds, 300)))
