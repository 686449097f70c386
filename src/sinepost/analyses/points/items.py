"""The questions that a card could ask, and their answers, as some training rows shape them."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sinepost.analyses.points.bands import band_label, band_of_value, learn_edges, merge_thin_bands
from sinepost.analyses.points.candidates import Candidate, Category, Number
from sinepost.features.encoding import Variable
from sinepost.features.terms import Term
from sinepost.models.description import FEW_PATIENTS
from sinepost.stats.sample import Floats, Integers
from sinepost.study.points import Points

BLANKS = ("Not recorded", "Left blank")
"""The second is for a category that has the first among its own levels."""
OTHER = "Any other"
_YES_OR_NO = {"0": "No", "1": "Yes"}


@dataclass(frozen=True)
class Answer:
    """A line of the card."""

    label: str
    terms: tuple[Term, ...]
    """A patient gives this answer if any of these is 1."""
    level: int
    """The level of the regression that scores it. One that too few gave borrows another's."""


@dataclass(frozen=True, eq=False)
class Item:
    variable: Variable
    """It lists only the levels that a model may name."""
    answers: list[Answer]
    level_of_place: NDArray[np.uint8]
    reference: int
    value: str = ""
    """The value of a multi-valued field that it asks about."""
    is_whole: bool = False
    """Whether it is a number that is always whole."""

    @property
    def name(self) -> str:
        return f"{self.variable.name}: {self.value}" if self.value else self.variable.name

    @property
    def levels(self) -> int:
        return 1 + max(answer.level for answer in self.answers)


def items_of(
    candidate: Candidate, patients: Floats, events: Floats, settings: Points
) -> list[Item]:
    """Take the training rows' counts at each of the candidate's places."""
    if isinstance(candidate, Number):
        items = [_banded(candidate, patients, events, settings)]
    elif candidate.variable.kind == "multiple":
        items = _yes_or_no(candidate, patients, settings)
    else:
        items = [_levelled(candidate, patients, settings)]
    return [item for item in items if item.levels > 1 and item.variable.width]


def _banded(number: Number, patients: Floats, events: Floats, settings: Points) -> Item:
    values, fewest, name = number.values, settings.min_level_rows, number.variable.name
    edges = (
        learn_edges(values, patients[:-1], events[:-1], settings.max_bands, fewest)
        if number.edges is None
        else merge_thin_bands(values, patients[:-1], number.edges, fewest)
    )
    answers = []
    for level, (lower, upper) in enumerate(pairwise([None, *edges, None])):
        label = band_label(lower, upper, whole=number.is_whole)
        if number.is_yes_or_no and edges:
            label = "Yes" if level else "No"
        # A band needs an edge, so "any value" is those below 0 and the rest.
        limits = [(lower, upper)] if edges else [(None, 0), (0, None)]
        terms = (Term(variable=name, kind="band", lower=low, upper=up) for low, up in limits)
        answers.append(Answer(label, tuple(terms), level))
    reference = None
    if number.reference is not None:
        reference = int(band_of_value(np.array([number.reference], np.float32), edges)[0])
    rest = Answer(BLANKS[0], (Term(variable=name, kind="missing"),), len(answers))
    level_of_place = np.append(band_of_value(values, edges), rest.level)
    item = _item(number.variable, [*answers, rest], level_of_place, reference, patients, fewest)
    return replace(item, is_whole=number.is_whole)


def _levelled(category: Category, patients: Floats, settings: Points) -> Item:
    variable, rows = category.variable, category.has_level @ patients
    sizes = {label: rows[levels].sum() for label, levels in category.groups.items()}
    kept = _commonest(sizes, category.reference, settings)
    other, blank = len(kept), len(kept) + 1
    level_of_level, answers = np.full(len(rows), other), []
    for level, label in enumerate(kept):
        level_of_level[category.groups[label]] = level
        written = _YES_OR_NO.get(label, label) if variable.levels == ("0", "1") else label
        answers.append(Answer(written, _level_terms(variable, category.groups[label]), level))
    # The others go unnamed, since a rare level's name may be one patient's.
    listed = tuple(variable.levels[at] for at in np.flatnonzero(level_of_level < other))
    if len(listed) < len(rows) or variable.blank_means_none:
        answers.append(Answer(OTHER, (Term(variable=variable.name, kind="other"),), other))
    unknown = BLANKS[BLANKS[0].casefold() in map(str.casefold, kept)]
    answers.append(Answer(unknown, (Term(variable=variable.name, kind="missing"),), blank))
    return _item(
        variable.model_copy(update={"levels": listed}),
        answers,
        (blank + (level_of_level - blank) @ category.has_level).astype(np.intp),
        kept.index(category.reference) if category.reference in kept else None,
        patients,
        settings.min_level_rows,
    )


def _yes_or_no(category: Category, patients: Floats, settings: Points) -> list[Item]:
    """Ask about each of a multi-valued field's commonest values."""
    variable, rows = category.variable, category.has_level @ patients
    varies = patients.sum() - rows >= settings.min_level_rows
    sizes = {label: rows[at] * varies[at] for label, [at] in category.groups.items()}
    listed = tuple(variable.levels[at] for at in np.flatnonzero(rows >= FEW_PATIENTS))
    return [
        Item(
            variable.model_copy(update={"levels": listed}),
            [Answer("No", (), 0), Answer("Yes", _level_terms(variable, category.groups[label]), 1)],
            category.has_level[category.groups[label]].toarray()[0].astype(np.uint8),
            reference=0,
            value=label,
        )
        for label in _commonest(sizes, None, settings)
    ]


def _commonest(sizes: dict[str, float], first: str | None, settings: Points) -> list[str]:
    """Return those that are common enough to score, in the order that they were given."""
    enough = [label for label, size in sizes.items() if size >= settings.min_level_rows]
    ranked = sorted(enough, key=lambda label: (label != first, -sizes[label]))
    kept = set(ranked[: settings.max_levels])
    return [label for label in enough if label in kept]


def _level_terms(variable: Variable, levels: list[int]) -> tuple[Term, ...]:
    names = tuple(variable.levels[at] for at in levels)
    return (Term(variable=variable.name, kind="level", levels=names),) if names else ()


def _item(
    variable: Variable,
    answers: list[Answer],
    level_of_place: Integers,
    reference: int | None,
    patients: Floats,
    fewest_rows: int,
) -> Item:
    """An answer that too few gave is scored as the commonest that is not a blank."""
    rows = np.bincount(level_of_place, patients, answers[-1].level + 1)
    commonest = int(rows[:-1].argmax())
    enough = (rows >= fewest_rows) & (rows[commonest] >= fewest_rows)
    _, final = np.unique(np.where(enough, np.arange(len(rows)), commonest), return_inverse=True)
    if variable.blank_means_none:  # so a blank is a 0 or a "none", and is never missing
        answers = answers[:-1]
    return Item(
        variable,
        [replace(answer, level=int(final[answer.level])) for answer in answers],
        final[level_of_place].astype(np.uint8),
        int(final[commonest if reference is None else reference]),
    )
