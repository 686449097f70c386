"""Inner folds: the rows on which each hold-out's choices are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.stats.sample import Mask
from sinepost.study.folds import FEWEST_FOR_HOSPITAL_FOLDS, Folds
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.layouts import choose_layout, deal
from sinepost.validation.splits import Scores, Split, make_split

FINAL = ""
"""What the final model holds out. No hospital has a blank name."""

MAX_CLUSTERS = 5_000


@dataclass(frozen=True)
class Fold:
    """One search's use of a split."""

    number: int
    """Its place among the search's folds, counting any that could not be used."""
    split: Split
    view: int
    """Which of the split's sets of scored rows it looks at."""
    rarer: int
    """How many of those rows have the rarer outcome."""
    weight: float
    """Its say in a mean over folds."""


@dataclass(frozen=True)
class Search:
    """The inner cross-validation that one or more hold-outs make their choices by."""

    held_out: tuple[str, ...]
    training: Mask
    folds: tuple[Fold, ...]


class MeanScore(NamedTuple):
    folds: int
    rounds: int
    inner_c: float
    inner_log_loss: float


def plan_searches(cohort: EncodedCohort, settings: Folds) -> list[Search]:
    """Return a search for every hospital, and last the final model's."""
    require_hold_outs(cohort)
    hospitals = len(cohort.clusters)
    if not _rarer_count(cohort.outcome):
        raise InputError(
            "Every row of the cohort has the same outcome, so there is nothing to predict."
        )
    if settings.separate_patients and cohort.patient.max() < hospitals - 1:
        raise InputError(
            "The cohort has fewer patients than hospitals. Check the column that names the patient."
        )
    if settings.by == "hospital" and hospitals >= FEWEST_FOR_HOSPITAL_FOLDS:
        return _by_hospital(cohort, settings)
    return [_at_random(cohort, name, settings) for name in [*cohort.clusters, FINAL]]


def require_hold_outs(cohort: EncodedCohort) -> None:
    if len(cohort.clusters) > MAX_CLUSTERS:
        raise InputError(
            f"At most {MAX_CLUSTERS:,} hospitals can be held out in turn, and the cohort has "
            f"{len(cohort.clusters):,}. Check the column that names the cluster."
        )
    if cohort.cluster.max() < 0:
        raise InputError(
            "The test set is empty: too many rows share the latest time, or one patient. "
            "Raise folds.test_share."
        )


def hold_out_groups(cohort: EncodedCohort, settings: Folds) -> NDArray[np.intp]:
    """Number each cluster by the model that leaves it out. A group's members share a search."""
    if not settings.groups_hold_outs(len(cohort.clusters)):
        return np.arange(len(cohort.clusters))
    assert settings.max_hold_outs
    sizes = np.bincount(cohort.cluster)
    cells = choose_layout(len(sizes), settings.count).cells
    cell_of, in_each = deal(sizes, cells), settings.max_hold_outs // cells
    group = cell_of * in_each
    for cell in range(cells):
        group[cell_of == cell] += deal(sizes[cell_of == cell], in_each)
    return np.unique(group, return_inverse=True)[1]


def deciding_searches(searches: Sequence[Search], sees: str) -> Sequence[Search]:
    """The final model's search has the whole cohort, and under the protocol decides for all."""
    return searches[-1:] if sees == "cohort" else searches


def distinct_splits(searches: Sequence[Search]) -> list[Split]:
    return list(dict.fromkeys(fold.split for search in searches for fold in search.folds))


def mean_over(folds: Sequence[Fold], scores: Sequence[Scores]) -> MeanScore:
    """Average each fold's view of its scores, at the number of trees with the least log loss."""
    weights = [fold.weight for fold in folds]
    pairs = list(zip(folds, scores, strict=True))
    c = np.average([found.c[fold.view] for fold, found in pairs], axis=0, weights=weights)
    loss = np.average([found.log_loss[fold.view] for fold, found in pairs], axis=0, weights=weights)
    stop = int(loss.argmin())
    return MeanScore(len(folds), scores[0].rounds[stop], float(c[stop]), float(loss[stop]))


def rows_left_by(cohort: EncodedCohort, held_out: Mask, settings: Folds) -> Mask:
    """Return the rows that may be used when these are held out."""
    # Dropping the earlier visits of those who come back would choose training rows by the future.
    apart = settings.separate_patients and settings.hold_out != "time"
    return ~(cohort.same_patients(held_out) if apart else held_out)


def rows_of(cohort: EncodedCohort, held_out: str) -> Mask:
    if held_out == FINAL:
        return np.zeros_like(cohort.outcome)
    return cohort.cluster == cohort.clusters.index(held_out)


def describe_folds(searches: list[Search]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "held_out": held_out,
            "fold": number,
            "training_rows": len(fold.split.training),
            "thinned_rows": fold.split.thinned_rows,
            "shared_patient_rows_not_trained": fold.split.withheld_rows,
            "scored_rows": int(fold.split.views[fold.view].sum()),
            "shared_patient_rows_not_scored": fold.split.unscored_rows[fold.view],
        }
        for search in searches
        for held_out in search.held_out
        for number, fold in enumerate(search.folds, start=1)
    )


def _by_hospital(cohort: EncodedCohort, settings: Folds) -> list[Search]:
    layout = choose_layout(len(cohort.clusters), settings.count)
    cell_of_cluster = deal(np.bincount(cohort.cluster), layout.cells)
    cell_of_row = cell_of_cluster[cohort.cluster]
    in_cell = [cell_of_row == cell for cell in range(layout.cells)]
    left_by_cell = [rows_left_by(cohort, rows, settings) for rows in in_cell]
    everyone = np.ones_like(cohort.outcome)

    splits = {}
    for line in layout.lines:
        on_line = np.logical_or.reduce([in_cell[cell] for cell in line])
        training = rows_left_by(cohort, on_line, settings)
        views = [(on_line & ~in_cell[cell], left_by_cell[cell]) for cell in line]
        splits[line] = make_split(
            cohort, ~on_line, training, [*views, (on_line, everyone)], settings
        )

    names = np.array(cohort.clusters, dtype=object)
    searches = []
    for cell in range(layout.cells):
        uses = [(splits[line], line.index(cell)) for line in layout.lines if cell in line]
        held_out = tuple(names[cell_of_cluster == cell])
        searches.append(_search(cohort, held_out, left_by_cell[cell], uses, weighted=True))
    uses = [(splits[line], len(line)) for line in layout.covering]
    return [*searches, _search(cohort, (FINAL,), everyone, uses, weighted=True)]


def _at_random(cohort: EncodedCohort, held_out: str, settings: Folds) -> Search:
    training = rows_left_by(cohort, rows_of(cohort, held_out), settings)
    fold_of_row = _stratified(cohort, training, settings)
    uses = []
    for number in range(settings.count):
        scored = fold_of_row == number
        rest = training & ~scored
        uses.append((make_split(cohort, rest, rest, [(scored, scored)], settings), 0))
    return _search(cohort, (held_out,), training, uses, weighted=False)


def _stratified(cohort: EncodedCohort, training: Mask, settings: Folds) -> NDArray[np.intp]:
    """Deal patients (or rows) round the folds, those with no event first. Other rows get -1."""
    rows = np.flatnonzero(training)
    people = cohort.patient[rows] if settings.separate_patients else rows
    _, first_row, person = np.unique(people, return_index=True, return_inverse=True)
    had_event = np.bincount(person, weights=cohort.outcome[rows]) > 0
    place = np.argsort(np.lexsort((cohort.draw[rows[first_row]], had_event)))
    fold_of_row = np.full(len(training), -1)
    fold_of_row[rows] = place[person] % settings.count
    return fold_of_row


def _search(
    cohort: EncodedCohort,
    held_out: tuple[str, ...],
    training: Mask,
    uses: list[tuple[Split, int]],
    *,
    weighted: bool,
) -> Search:
    """Keep the folds that can be fitted and scored, so all candidates meet the same ones.

    Hospitals differ in size, so their folds count by their rarer outcome.
    """
    folds = []
    for number, (split, view) in enumerate(uses):
        rarer = _rarer_count(cohort.outcome[split.scored[split.views[view]]])
        if rarer and _rarer_count(cohort.outcome[split.training]):
            folds.append(Fold(number, split, view, rarer, rarer if weighted else 1))
    if not folds:
        whose = "The cohort" if held_out == (FINAL,) else f"Without {', '.join(held_out)}, the rest"
        raise InputError(
            f"{whose} has too few events or too few non-events to tune a model on: no inner fold "
            "has both outcomes on both sides. Check the outcome, and how it is spread over the "
            "hospitals and patients."
        )
    return Search(held_out, training, tuple(folds))


def _rarer_count(outcome: Mask) -> int:
    events = int(outcome.sum())
    return min(events, len(outcome) - events)
