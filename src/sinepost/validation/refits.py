"""Fitting again without each hospital in turn, whatever the model."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from sinepost.progress import Progress
from sinepost.stats.sample import Mask
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort, digest_of
from sinepost.validation.folds import FINAL, hold_out_groups, require_hold_outs, rows_left_by
from sinepost.validation.workers import Workers

Answer = TypeVar("Answer")


def each_hold_out(
    cohort: EncodedCohort,
    workers: Workers,
    folds: Folds,
    develop: Callable[[str, Mask, Mask], Answer],
    progress: Progress,
) -> list[Answer]:
    """Return an answer for each cluster, and last for `FINAL`.

    `develop` is given a name, the training rows and the held-out rows. Clusters that are held out
    together share one call, which has the first one's name.
    """
    require_hold_outs(cohort)
    group_of = hold_out_groups(cohort, folds)
    _, firsts = np.unique(group_of, return_index=True)
    names = [*(cohort.clusters[first] for first in firsts), FINAL]
    group_of_row = np.append(group_of, -1)[cohort.cluster]

    def develop_without(group: int) -> Answer:
        held_out = group_of_row == group
        return develop(names[group], rows_left_by(cohort, held_out, folds), held_out)

    answers = workers.for_each(develop_without, range(len(names)), progress)
    return [*(answers[group] for group in group_of), answers[-1]]


def count_hold_outs(cohort: EncodedCohort, folds: Folds) -> int:
    return int(hold_out_groups(cohort, folds).max()) + 1


def remembered(
    workers: Workers,
    cohort: EncodedCohort,
    recipe: str,
    training: Mask,
    scored: Mask,
    fit: Callable[[], Any],
) -> Any:
    """Return `fit()`, which must suit JSON. `recipe` names all that it rests on but the rows."""
    rows = digest_of(training, scored, cohort.outcome[training])
    return workers.gather([(f"{recipe} {rows}", fit)])[0]
