"""Recursive feature elimination by total gain, run inside each inner fold as `RFECV` does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.encoding import variable_of_column
from sinepost.progress import Progress
from sinepost.study.eliminate import Eliminate
from sinepost.study.folds import Folds
from sinepost.validation.choices import Selection, by_hold_out
from sinepost.validation.encoded import Columns
from sinepost.validation.folds import Search, mean_over
from sinepost.validation.splits import Split, make_split
from sinepost.validation.trial import Fitter, Scores, Trial

Units = NDArray[np.intp]
"""What is dropped whole, by number: variables, or columns."""


def eliminate(
    fitter: Fitter, searches: Sequence[Search], settings: Eliminate, folds: Folds
) -> tuple[list[Selection], pd.DataFrame]:
    """Return each search's columns, and its curve of C against the number kept."""
    unit_of_column = variable_of_column(fitter.cohort.variables)
    if settings.unit == "column":
        unit_of_column = np.arange(len(unit_of_column))
    sizes = step_sizes(int(unit_of_column[-1]) + 1, settings)
    deciding = searches[-1:] if settings.sees == "cohort" else searches
    progress = Progress("eliminate", len(sizes) * sum(len(search.folds) for search in deciding))
    decisions = fitter.workers.for_each(
        lambda search: _select(fitter, search, unit_of_column, sizes, settings, folds),
        deciding,
        progress,
    )
    selections = [selection for selection, _ in decisions]
    if settings.sees == "cohort":
        selections = [_everywhere(selections[0].columns, search) for search in searches]
    return selections, by_hold_out(deciding, [curve for _, curve in decisions])


def step_sizes(units: int, settings: Eliminate) -> list[int]:
    sizes = [units]
    while settings.enabled and sizes[-1] > 1:
        sizes.append(max(min(round(sizes[-1] * settings.keep_share), sizes[-1] - 1), 1))
    return sizes


def _select(
    fitter: Fitter,
    search: Search,
    unit_of_column: Units,
    sizes: list[int],
    settings: Eliminate,
    folds: Folds,
) -> tuple[Selection, list[dict[str, Any]]]:
    rankings, steps = _descend(
        fitter, [fold.split for fold in search.folds], unit_of_column, sizes, settings
    )
    mean_c = np.array([mean_over(search.folds, scores).inner_c for scores in steps])
    step = int(np.flatnonzero(mean_c >= mean_c.max() - settings.tolerance)[-1])
    size = sizes[step]

    if settings.ranking == "refit":
        whole = make_split(fitter.cohort, search.training, search.training, [], folds)
        [ranking], _ = _descend(fitter, [whole], unit_of_column, sizes[: step + 1], settings)
        selection = _everywhere(_columns(unit_of_column, ranking[:size]), search)
    else:
        # Each fold keeps its own best, so its later scores are not flattered by the choice.
        mean_rank = np.mean([np.argsort(ranking) for ranking in rankings], axis=0)
        selection = Selection(
            columns=_columns(unit_of_column, np.argsort(mean_rank, kind="stable")[:size]),
            fold_columns=[_columns(unit_of_column, ranking[:size]) for ranking in rankings],
        )
    curve = [
        {"unit": settings.unit, "kept": kept, "inner_c": inner_c, "chosen": kept == size}
        for kept, inner_c in zip(sizes, mean_c, strict=True)
    ]
    return selection, curve


def _descend(
    fitter: Fitter,
    splits: list[Split],
    unit_of_column: Units,
    sizes: list[int],
    settings: Eliminate,
) -> tuple[list[Units], list[list[Scores]]]:
    """Return each split's units, best first, and its scores at each size.

    The first n of a ranking are the units that the split had at size n.
    """
    rankings = [np.arange(sizes[0]) for _ in splits]
    in_use = [sizes[0] + 1] * len(splits)
    latest: dict[int, Scores] = {}
    steps = []
    for size in sizes:
        # Dropping only what no tree used would give the same trees, so needs no fit.
        stale = [at for at in range(len(splits)) if in_use[at] > size]
        trials = [
            Trial(
                splits[at], _columns(unit_of_column, rankings[at][:size]), settings.hyperparameters
            )
            for at in stale
        ]
        for at, scores in zip(stale, fitter.score(trials, gains=True), strict=True):
            gain = np.zeros(sizes[0])
            for column, column_gain in scores.gains:
                gain[unit_of_column[column]] += column_gain
            offered = rankings[at][:size]
            offered[:] = offered[np.argsort(-gain[offered], kind="stable")]
            in_use[at], latest[at] = int(np.count_nonzero(gain)), scores
        steps.append([latest[at] for at in range(len(splits))])
    return rankings, steps


def _columns(unit_of_column: Units, units: Units) -> Columns:
    return tuple(np.flatnonzero(np.isin(unit_of_column, units)).tolist())


def _everywhere(columns: Columns, search: Search) -> Selection:
    return Selection(columns=columns, fold_columns=[columns] * len(search.folds))
