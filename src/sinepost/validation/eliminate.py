"""Recursive feature elimination by total gain, run inside each inner fold as `RFECV` does."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.encoding import Variable, variable_of_column
from sinepost.progress import Progress
from sinepost.study.eliminate import Eliminate
from sinepost.study.folds import Folds
from sinepost.study.learner import Hyperparameters
from sinepost.validation.choices import Selection, by_hold_out
from sinepost.validation.encoded import Columns
from sinepost.validation.folds import Search, deciding_searches, distinct_splits, mean_over
from sinepost.validation.splits import Scores, Split, make_split
from sinepost.validation.trial import Fitter, Trial

Units = NDArray[np.intp]
"""What is dropped whole, by number: variables, or columns."""


class _Descent(NamedTuple):
    ranking: Units
    """Best first. The first n are the units that were left at size n."""
    scores: list[Scores]
    """At each size."""


def eliminate(
    fitter: Fitter, searches: Sequence[Search], settings: Eliminate, folds: Folds
) -> tuple[list[Selection], pd.DataFrame]:
    """Return each search's columns, and its curve of C against the number kept."""
    unit_of_column = units_of_columns(fitter.cohort.variables, settings)
    sizes = step_sizes(int(unit_of_column[-1]) + 1, settings)
    descend = partial(_descend, fitter, unit_of_column, settings.hyperparameters)
    deciding = deciding_searches(searches, settings.sees)
    splits = distinct_splits(deciding)
    progress = Progress("eliminate", len(sizes) * len(splits))
    descents = fitter.workers.for_each(lambda split: descend(split, sizes), splits, progress)
    descent_of = dict(zip(splits, descents, strict=True))

    def select(search: Search) -> tuple[Selection, list[dict[str, Any]]]:
        own = [descent_of[fold.split] for fold in search.folds]
        steps = zip(*(descent.scores for descent in own), strict=True)
        inner_c = np.array([mean_over(search.folds, scores).inner_c for scores in steps])
        step = int(np.flatnonzero(inner_c >= inner_c.max() - settings.tolerance)[-1])
        size = sizes[step]
        if settings.ranking == "refit":
            whole = make_split(fitter.cohort, search.training, search.training, [], folds)
            ranking = descend(whole, sizes[: step + 1]).ranking
            selection = _everywhere(_columns(unit_of_column, ranking[:size]), search)
        else:
            # Each fold is tuned on its own best, so its scores are not flattered by the choice.
            # Rounding up to every other size lets hold-outs that chose alike share those fits.
            tuning_size = sizes[step - step % 2]
            mean_rank = np.mean([np.argsort(descent.ranking) for descent in own], axis=0)
            selection = Selection(
                columns=_columns(unit_of_column, np.argsort(mean_rank, kind="stable")[:size]),
                fold_columns=[_columns(unit_of_column, d.ranking[:tuning_size]) for d in own],
            )
        return selection, [
            {"unit": settings.unit, "kept": kept, "inner_c": c, "chosen": kept == size}
            for kept, c in zip(sizes, inner_c, strict=True)
        ]

    progress = Progress("eliminate, on all training rows", len(sizes) * len(deciding))
    decisions = fitter.workers.for_each(select, deciding, progress)
    selections = [selection for selection, _ in decisions]
    if settings.sees == "cohort":
        selections = [_everywhere(selections[0].columns, search) for search in searches]
    return selections, by_hold_out(deciding, [curve for _, curve in decisions])


def units_of_columns(variables: Sequence[Variable], settings: Eliminate) -> Units:
    variable_of = variable_of_column(variables)
    return variable_of if settings.unit == "variable" else np.arange(len(variable_of))


def step_sizes(units: int, settings: Eliminate) -> list[int]:
    sizes = [units]
    while settings.enabled and sizes[-1] > 1:
        sizes.append(max(min(round(sizes[-1] * settings.keep_share), sizes[-1] - 1), 1))
    return sizes


def _descend(
    fitter: Fitter,
    unit_of_column: Units,
    hyperparameters: Hyperparameters,
    split: Split,
    sizes: list[int],
) -> _Descent:
    ranking, in_use = np.arange(sizes[0]), sizes[0] + 1
    steps = []
    for size in sizes:
        # Dropping only what no tree used would give the same trees, so needs no fit.
        if in_use > size:
            left = ranking[:size]
            trial = Trial(split, _columns(unit_of_column, left), hyperparameters)
            [scores] = fitter.score([trial], gains=True)
            gain = np.zeros(sizes[0])
            for column, column_gain in scores.gains:
                gain[unit_of_column[column]] += column_gain
            left[:] = left[np.argsort(-gain[left], kind="stable")]
            in_use = int(np.count_nonzero(gain))
        steps.append(scores)
    return _Descent(ranking, steps)


def _columns(unit_of_column: Units, units: Units) -> Columns:
    return tuple(np.flatnonzero(np.isin(unit_of_column, units)).tolist())


def _everywhere(columns: Columns, search: Search) -> Selection:
    return Selection(columns=columns, fold_columns=[columns] * len(search.folds))
