"""The bootstrap of a whole static update (Harrell, Lee and Mark 1996), by patient.

Episodes with the same predictors are one row, and a resample is a set of counts on those rows.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.processes import in_processes
from sinepost.analyses.update.comparison import WIDEST_LOG_ODDS, by_method, normal_limits
from sinepost.analyses.update.static import Estimate, Static, trust
from sinepost.analyses.update.stream import Stream, row_hashes
from sinepost.analyses.update.tables import TABLES
from sinepost.progress import Progress
from sinepost.stats.bootstrap import Counts, percentile_interval, resamples, tally
from sinepost.stats.design import one_thread
from sinepost.stats.regression import refit_nearby, risks_of
from sinepost.stats.sample import Floats
from sinepost.validation.workers import Workers

MEASURES = ("c", "brier", "oe", "slope")
_CALIBRATED = np.array([0.0, 1.0])
_BLOCK = 25  # resamples with a seed of their own, so that any core can make them

Sample = tuple[Floats, Floats]
"""Each row's count of events, and of episodes."""
Repeat = tuple[Floats, Floats]
"""One resample's optimism and coefficients."""


class Bootstrap(NamedTuple):
    apparent: Floats
    """Each of `MEASURES`, on the patients that the update was fitted to."""
    optimism: Floats
    """A row a resample: its update's measures on itself, less those on the cohort."""
    coefficients: Floats
    """A row a resample."""


def bootstrap(
    stream: Stream, methods: dict[str, Static], number: int, seed: int, workers: Workers
) -> dict[str, Bootstrap]:
    """Make every update again in the same resamples, but for any with a single outcome."""
    patients = int(stream.patient.max()) + 1
    updates = {name: _Resampler(stream, method, patients) for name, method in methods.items()}
    repeat = in_processes(partial(_repeat, updates, patients), workers)

    def block(first: int) -> dict[str, list[Repeat]]:
        size, own_seed = min(_BLOCK, number - first), seed + (first << 32)
        found = workers.run(partial(repeat, size, own_seed))
        progress.advance(size)
        return found

    progress = Progress("update", number)
    blocks = workers.for_each(block, range(0, number, _BLOCK), progress)
    found = {name: [each for done in blocks for each in done[name]] for name in methods}
    return {
        name: Bootstrap(
            update.apparent(),
            np.reshape([optimism for optimism, _ in found[name]], (-1, len(MEASURES))),
            np.array([coefficients for _, coefficients in found[name]]),
        )
        for name, update in updates.items()
    }


@one_thread()
def _repeat(
    updates: dict[str, "_Resampler"], patients: int, number: int, seed: int
) -> dict[str, list[Repeat]]:
    found: dict[str, list[Repeat]] = {name: [] for name in updates}
    for counts in resamples(patients, number, seed):
        for name, update in updates.items():
            found[name] += update.repeat(counts)
    return found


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

    def repeat(self, counts: Counts) -> Iterator[Repeat]:
        drawn = ((part @ counts).T.astype(np.float64, order="C") for part in self.tallies)
        for events, totals in zip(*drawn, strict=True):
            if not 0 < events.sum() < totals.sum():
                continue
            weighted = events * self.trust, totals * self.trust
            parameters = refit_nearby(
                self.columns, *weighted, self.start, self.offset, self.method.ridge
            )
            log_odds = self.offset + parameters @ self.columns
            on_cohort, on_itself = _measures(log_odds, self.cohort, (events, totals))
            yield on_itself - on_cohort, self.method.coefficients(parameters)


def _measures(log_odds: Floats, cohort: Sample, *drawn: Sample) -> list[Floats]:
    """Return `MEASURES` on the cohort, and on any resamples of it."""
    order, with_events = log_odds.argsort(), np.flatnonzero(cohort[0] > 0)
    ranked, of_events = log_odds[order], log_odds[with_events]
    under, up_to = ranked.searchsorted(of_events), ranked.searchsorted(of_events, "right")
    line = np.vstack([np.ones(len(order)), log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)])
    risk, below = risks_of(log_odds), np.zeros(len(order) + 1)
    measured = []
    for events, totals in (cohort, *drawn):
        np.cumsum((totals - events)[order], out=below[1:])
        observed, expected = events.sum(), totals * risk
        c = events[with_events] @ (below[under] + below[up_to]) / (2 * observed * below[-1])
        brier = (observed - 2 * events @ risk + expected @ risk) / (observed + below[-1])
        has_slope = 0 < c < 1 and ranked[0] < ranked[-1]
        slope = refit_nearby(line, events, totals, _CALIBRATED)[1] if has_slope else np.nan
        measured.append(np.array([c, brier, observed / expected.sum(), slope]))
    return measured
