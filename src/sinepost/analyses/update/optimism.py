"""The bootstrap of a whole static update (Harrell, Lee and Mark 1996), by patient.

Episodes with the same predictors are one row, and a resample is a set of counts on those rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.analyses.update.comparison import WIDEST_LOG_ODDS, by_method, normal_limits
from sinepost.analyses.update.static import Estimate, Static, trust
from sinepost.analyses.update.stream import Stream, row_hashes
from sinepost.analyses.update.tables import TABLES
from sinepost.stats.bootstrap import Counts, percentile_interval, resamples, tally
from sinepost.stats.likelihood import Logistic, maximise
from sinepost.stats.regression import fit_logistic_many
from sinepost.stats.sample import Floats, Runs, divide

MEASURES = ("c", "brier", "oe", "slope")
_CELLS_AT_A_TIME = 2**16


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
    found = {
        name: [(np.empty((0, len(MEASURES))), np.empty((0, len(method.before))))]
        for name, method in methods.items()
    }
    for counts in resamples(patients, number, seed):
        for name, update in updates.items():
            found[name] += update.repeat(counts)
    return {
        name: Bootstrap(update.apparent(), *map(np.concatenate, zip(*found[name], strict=True)))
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
        self.design, self.offset = method.columns(stream.design[first])
        self.tallies = [
            tally(row[chosen], len(first), stream.patient[chosen], patients)
            for chosen in (stream.outcome == 1, slice(None))
        ]
        self.cohort = (
            np.bincount(row, stream.outcome).astype(float),
            np.bincount(row).astype(float),
        )

    def apparent(self) -> Floats:
        return _measures(self._log_odds(self.start[None]), self.cohort)[0][0]

    def repeat(self, counts: Counts) -> Iterator[tuple[Floats, Floats]]:
        """Yield the optimism and the coefficients of a few resamples at a time."""
        events, totals = ((part @ counts).T.astype(np.float64, order="C") for part in self.tallies)
        usable = np.flatnonzero(events.any(axis=1) & (totals - events).any(axis=1))
        size = max(_CELLS_AT_A_TIME // len(self.offset), 1)
        for first in range(0, len(usable), size):
            drawn = events[usable[first : first + size]], totals[usable[first : first + size]]
            parameters = fit_logistic_many(
                self.design,
                drawn[0] / np.maximum(drawn[1], 1),
                drawn[1] * trust(self.offset),
                offset=self.offset,
                ridge=self.method.ridge,
                start=self.start,
            ).coefficients
            on_itself, on_cohort = _measures(self._log_odds(parameters), drawn, self.cohort)
            yield on_itself - on_cohort, self.method.coefficients(parameters)

    def _log_odds(self, parameters: Floats) -> Floats:
        return self.offset + parameters[:, :1] + parameters[:, 1:] @ self.design.T


def _measures(log_odds: Floats, *samples: tuple[Floats, Floats]) -> list[Floats]:
    """Measure each row of log odds on each sample, which is its counts of events and episodes."""
    fits = Runs(np.full(len(log_odds), log_odds.shape[1]))
    order = (log_odds.argsort(axis=1) + fits.starts[:, None]).ravel()
    ranked = log_odds.ravel()[order]
    ties, risk = fits.split_at_changes(ranked), expit(ranked)
    ties_of_fit = fits.group(ties)
    bounded = ranked.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)
    varies = ties_of_fit.sizes > 1
    measured = []
    for sample in samples:
        events, totals = (np.broadcast_to(part, log_odds.shape).ravel()[order] for part in sample)
        observed, n = fits.total(events), fits.total(totals)
        others = ties.total(totals - events)
        beaten = ties_of_fit.total_before(others) + others / 2
        c = ties_of_fit.total(ties.total(events) * beaten) / (observed * (n - observed))
        brier = fits.total(events * (1 - 2 * risk) + totals * risk**2) / n
        oe = divide(observed, fits.total(totals * risk))
        drawn = totals > 0
        sizes = Runs(fits.total(drawn).astype(np.intp))
        rows = Logistic(sizes, events[drawn] / totals[drawn], bounded[drawn], totals[drawn])
        line, _ = maximise(rows.intercept_and_slope, np.tile([0.0, 1.0], (len(log_odds), 1)))
        measured.append(np.column_stack([c, brier, oe, np.where(varies, line[:, 1], np.nan)]))
    return measured
