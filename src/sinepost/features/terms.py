"""Terms: the numbers that a finished model makes from its inputs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy import sparse

from sinepost.features.encoding import (
    LevelColumns,
    Part,
    Slot,
    Variable,
    assemble,
    level_slots,
    numbers_of,
)

LARGEST = 1e30
"""No number in a model is larger, so that sums stay within single precision."""


class Term(Part):
    """One column of a design matrix. All but a `value` are 1 or 0."""

    variable: str
    kind: Literal["value", "level", "other", "band", "missing"] = "value"
    """`other` is any level that the variable does not list. Without it, those are `missing`."""
    fill: float | None = Field(default=None, ge=-LARGEST, le=LARGEST)
    """What stands in for a missing `value`. With none, a sum takes 0 and a tree takes missing."""
    levels: tuple[str, ...] = ()
    """A `level` term is 1 for any of these."""
    lower: float | None = Field(default=None, ge=-LARGEST, le=LARGEST)
    upper: float | None = Field(default=None, ge=-LARGEST, le=LARGEST)
    """A `band` is lower <= x < upper. If lower is the greater, it runs through midnight."""

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        given = {
            "level": bool(self.levels),
            "band": (self.lower, self.upper) != (None, None),
            "value": self.kind == "value" or self.fill is not None,
        }
        if any(has != (self.kind == kind) for kind, has in given.items()):
            raise ValueError(f"the fields do not suit a term of the kind {self.kind}")
        return self

    def of(self, numbers: Any) -> Any:
        """Return the term for a number or an array of them, with NaN where it is left out."""
        if self.kind == "value":
            return numbers if self.fill is None else np.where(np.isnan(numbers), self.fill, numbers)
        if self.kind == "missing":
            return np.where(np.isnan(numbers), 1.0, np.nan)
        # In single precision, as a tree compares, 37.2 is on the edge however it was stored.
        single = np.float32(numbers)
        lower = np.float32(-np.inf if self.lower is None else self.lower)
        upper = np.float32(np.inf if self.upper is None else self.upper)
        above, below = single >= lower, single < upper
        return np.where(above | below if lower > upper else above & below, 1.0, np.nan)


class Layout:
    """Which columns each variable fills."""

    def __init__(self, terms: Sequence[Term], variables: Sequence[Variable]) -> None:
        self.terms = terms
        places: dict[str, list[int]] = defaultdict(list)
        for place, term in enumerate(terms):
            places[term.variable].append(place)
        by_name = {variable.name: variable for variable in variables}
        self.numeric: list[tuple[Variable, list[int]]] = []
        self.levelled: list[LevelColumns] = []
        for name, own in places.items():
            variable = by_name[name]
            if not variable.has_levels:
                self.numeric.append((variable, own))
                continue
            columns: dict[str, list[int]] = {level: [] for level in variable.levels}
            for place in own:
                for level in terms[place].levels:
                    columns.setdefault(level, []).append(place)
            other, missing = ([p for p in own if terms[p].kind == k] for k in ("other", "missing"))
            self.levelled.append(LevelColumns(variable, columns, other, missing))

    def matrix(self, predictors: pd.DataFrame, dtype: type = np.float64) -> sparse.csr_matrix:
        slots: list[Slot] = []
        for variable, places in self.numeric:
            numbers = numbers_of(predictors[variable.name], variable, dtype)
            dummies = {at: self.terms[at] for at in places if self.terms[at].kind != "value"}
            slots += [(at, self.terms[at].of(numbers)) for at in places if at not in dummies]
            slots += _band_slots(numbers, dummies) if dummies else []
        for columns in self.levelled:
            slots += level_slots(predictors[columns.variable.name], columns)
        matrix = assemble(slots, (len(predictors), len(self.terms)), dtype)
        matrix.sort_indices()
        return matrix

    def row(self, values: Mapping[str, Any]) -> NDArray[np.float64]:
        """As `matrix` for one patient, but dense, with NaN for what that leaves out."""
        row = np.full(len(self.terms), np.nan)
        for variable, places in self.numeric:
            number = values[variable.name]
            if variable.blank_means_none and math.isnan(number):
                number = 0.0
            for place in places:
                row[place] = self.terms[place].of(number)
        for columns in self.levelled:
            for place in columns.of(values[columns.variable.name]):
                row[place] = 1
        return row[None]


def _band_slots(numbers: NDArray[np.floating], terms: Mapping[int, Term]) -> list[Slot]:
    """Terms change only at an edge, so try them on the edges, and look each row up from there."""
    edges = [x for term in terms.values() for x in (term.lower, term.upper) if x is not None]
    starts = np.unique(np.array([-np.inf, *edges, np.inf], np.float32))
    passed = (numbers.astype(np.float32) >= starts[:, None]).sum(axis=0, dtype=np.int32)
    tried = np.append(np.nan, starts)  # A blank has passed no start, so it comes first.
    found = [np.where(term.of(tried) == 1, place, -1) for place, term in terms.items()]
    lookup = np.sort(np.array(found, np.int32), axis=0)
    return [(places.take(passed), 1.0) for places in lookup if places.max() >= 0]


def design_matrix(
    predictors: pd.DataFrame, terms: Sequence[Term], variables: Sequence[Variable]
) -> sparse.csr_matrix:
    """Return a row for each patient and a column for each term, with no intercept."""
    return Layout(terms, variables).matrix(predictors)


def terms_of(variable: Variable) -> list[Term]:
    """Return a term for each of the columns that `encode` makes."""
    if not variable.has_levels:
        return [Term(variable=variable.name)]
    return [Term(variable=variable.name, kind="level", levels=(x,)) for x in variable.levels]
