"""Fitting again without each hospital in turn, whatever the model."""

from collections.abc import Callable
from typing import Any, TypeVar

from sinepost.progress import Progress
from sinepost.stats.sample import Mask
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort, digest_of
from sinepost.validation.folds import FINAL, require_hold_outs, rows_left_by, rows_of
from sinepost.validation.workers import Workers

Answer = TypeVar("Answer")


def each_hold_out(
    cohort: EncodedCohort,
    workers: Workers,
    folds: Folds,
    develop: Callable[[str, Mask, Mask], Answer],
    progress: Progress,
) -> list[Answer]:
    """Call `develop` with each cluster's name, training rows and own rows, and last for `FINAL`."""
    require_hold_outs(cohort)

    def develop_without(name: str) -> Answer:
        held_out = rows_of(cohort, name)
        return develop(name, rows_left_by(cohort, held_out, folds), held_out)

    return workers.for_each(develop_without, [*cohort.clusters, FINAL], progress)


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
