"""What a validation will cost, from counts of its fits and the time of a few real ones."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sinepost.progress import Progress
from sinepost.study.method import Method
from sinepost.validation.eliminate import step_sizes, units_of_columns
from sinepost.validation.encoded import Columns, EncodedCohort
from sinepost.validation.folds import Search, deciding_searches, distinct_splits, plan_searches
from sinepost.validation.narrow import cautious_start, narrowing_trials
from sinepost.validation.refits import count_hold_outs
from sinepost.validation.trial import SPARE_ENTRIES, Fitter, Trial
from sinepost.validation.tune import tuning_trials
from sinepost.validation.workers import Workers

# Measured.
JOB_SECONDS = 6
JOB_MB = 350
BYTES_AN_ENTRY = {"encoded": 30, "spare": 16, "fitting": 50}


@dataclass(frozen=True)
class Cost:
    fits: int
    seconds: float
    memory_mb: float
    cores: int


def estimate_cost(cohort: EncodedCohort, method: Method, cores: int) -> Cost:
    """Estimate a run from the cohort onward, with an empty cache."""
    searches = plan_searches(cohort, method.folds)
    fitter = Fitter(cohort, method.learner, Workers())
    split = searches[-1].folds[0].split
    unit_of_column = units_of_columns(cohort.variables, method.eliminate)
    gain = np.zeros(unit_of_column[-1] + 1)

    def rank() -> None:
        trial = Trial(split, tuple(range(len(unit_of_column))), method.eliminate.hyperparameters)
        for column, column_gain in fitter.score([trial], gains=True)[0].gains:
            gain[unit_of_column[column]] += column_gain

    ranking_seconds = _seconds(fitter, rank)
    # Elimination is taken to keep the better half of what the trees used.
    used = np.argsort(-gain, kind="stable")[: max(np.count_nonzero(gain), 1)]
    kept = used[: math.ceil(len(used) / 2)] if method.eliminate.enabled else np.arange(len(gain))
    columns: Columns = tuple(np.flatnonzero(np.isin(unit_of_column, kept)).tolist())
    start = cautious_start(searches[-1], method.narrow) or method.narrow.start[0]
    inner_seconds = _seconds(fitter, lambda: fitter.score([Trial(split, columns, start)]))
    rows = (len(split.training) + split.thinned_rows) / len(cohort.outcome)
    growth = len(cohort.outcome) / len(split.training) * method.learner.slowdown

    steps = sum(size <= len(used) for size in step_sizes(len(gain), method.eliminate)[1:]) + 1
    ranking_fits = steps * len(distinct_splits(deciding_searches(searches, method.eliminate.sees)))
    inner_fits = _narrowing_fits(searches, method) + _tuning_fits(searches, method)
    refits = count_hold_outs(cohort, method.folds) + 1
    if method.decision.is_learnt:
        refits += _shared(searches, sum(len(search.folds) for search in searches))
    seconds = (
        ranking_fits * (ranking_seconds + inner_seconds) / 2
        + (inner_fits + refits * growth) * inner_seconds
    )
    entries = cohort.matrix.nnz
    spare = min(SPARE_ENTRIES, entries * rows * len(distinct_splits(searches)) / 2)
    memory = np.dot([entries, spare, entries * cores], list(BYTES_AN_ENTRY.values()))
    fits = ranking_fits + inner_fits + refits
    return Cost(fits, JOB_SECONDS + seconds / cores, JOB_MB + float(memory) / 1e6, cores)


def _seconds(fitter: Fitter, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    fitter.workers.for_each(lambda _: work(), [None], Progress("timing a fit", math.inf))
    return time.perf_counter() - started


def _narrowing_fits(searches: Sequence[Search], method: Method) -> int:
    deciding = deciding_searches(searches, method.narrow.sees)
    return _shared(deciding, sum(narrowing_trials(search, method.narrow) for search in deciding))


def _tuning_fits(searches: Sequence[Search], method: Method) -> int:
    points = math.prod(min(len(values), method.narrow.keep) for _, values in method.narrow.values)
    trials = sum(
        tuning_trials(
            search, points, method.tune, brief=bool(cautious_start(search, method.narrow))
        )
        for search in searches
    )
    return _shared(searches, trials)


def _shared(searches: Sequence[Search], trials: int) -> int:
    uses = sum(len(search.folds) for search in searches) / len(distinct_splits(searches))
    # Searches with the same rows race partly different rivals: four save about half their fits.
    return round(trials / math.sqrt(uses))
