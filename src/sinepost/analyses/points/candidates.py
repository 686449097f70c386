"""The predictors that a score may use, coded once for all hold-outs and blind to the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sinepost.analyses.naming import named
from sinepost.errors import InputError
from sinepost.features.encoding import Variable, levels_in, numbers_of
from sinepost.readers.labels import category_label, folded
from sinepost.study.points import Points
from sinepost.study.predictors import matching


@dataclass(frozen=True, eq=False)
class Number:
    variable: Variable
    place: NDArray[np.unsignedinteger[Any]]
    """Each row's place in `values`, or one past the end if it is missing."""
    values: NDArray[np.float32]
    edges: list[float] | None
    reference: float | None

    @property
    def places(self) -> int:
        return len(self.values) + 1

    @cached_property
    def is_whole(self) -> bool:
        return not (self.values % 1).any()

    @property
    def is_yes_or_no(self) -> bool:
        return self.values.tolist() == [0, 1]


@dataclass(frozen=True, eq=False)
class Category:
    variable: Variable
    place: NDArray[np.unsignedinteger[Any]]
    """Each row's place among the distinct cells."""
    has_level: sparse.csr_array
    """A row for each of the variable's levels, with a 1 for the cells that name it."""
    groups: dict[str, list[int]]
    """The levels that score as one, by their name on the card. Most are a single level."""
    reference: str | None

    @property
    def places(self) -> int:
        return self.has_level.shape[1]


Candidate = Number | Category


def code_candidates(
    predictors: pd.DataFrame, variables: Sequence[Variable], settings: Points
) -> list[Candidate]:
    """Refuse any setting that names something the cohort lacks: it would quietly do nothing."""
    offered = named(settings.predictors, variables, "points.predictors") or list(variables)
    always = named(settings.always, variables, "points.always")
    used = [variable for variable in variables if variable in offered or variable in always]
    edges = _by_name(settings.bands, used, "bands", "number")
    groups = _by_name(settings.groups, used, "groups", "category")
    reference = _by_name(settings.reference, used, "reference", "number", "category")
    return [
        _category(predictors[v.name], v, groups.get(v.name, {}), reference.get(v.name))
        if v.has_levels
        else _number(predictors[v.name], v, edges.get(v.name), reference.get(v.name))
        for v in used
    ]


def _by_name(
    given: dict[str, Any], variables: Sequence[Variable], setting: str, *kinds: str
) -> dict[str, Any]:
    found = {}
    for pattern, value in given.items():
        for variable in named([pattern], variables, f"points.{setting}"):
            if variable.kind not in kinds:
                raise InputError(
                    f"points.{setting} is for a {' or a '.join(kinds)}, and {variable.name} is "
                    "not one. Remove it, or change how the study's predictors list it."
                )
            found[variable.name] = value
    return found


def _number(
    column: pd.Series, variable: Variable, edges: list[float] | None, reference: str | None
) -> Number:
    place, values = pd.factorize(numbers_of(column, variable, np.float32), sort=True)
    place[place < 0] = len(values)
    if edges and not any(values[0] < edge <= values[-1] for edge in np.array(edges, np.float32)):
        raise InputError(
            f"points.bands.{variable.name} puts every patient in one band. Check its unit."
        )
    value = None if reference is None else pd.to_numeric(reference, errors="coerce")
    if value is not None and not abs(value) <= 1e30:
        raise InputError(
            f"points.reference.{variable.name} should be a number in the band that is to score 0."
        )
    return Number(variable, place.astype(np.min_scalar_type(len(values))), values, edges, value)


def _category(
    column: pd.Series, variable: Variable, given: dict[str, list[str]], reference: str | None
) -> Category:
    categories = column.astype("category").cat
    cells = [*categories.categories, None]
    position = {level: at for at, level in enumerate(variable.levels)}
    pairs = {
        (position[level], at)
        for at, cell in enumerate(cells)
        for level in levels_in(cell, variable)
        if level in position
    }
    has_level = sparse.csr_array(
        (np.ones(len(pairs)), np.array(list(pairs), dtype=np.intp).reshape(-1, 2).T),
        shape=(len(position), len(cells)),
    )
    groups = _groups(variable, given)
    if reference is not None:
        spellings = folded(reference), folded(category_label(reference, levels=variable.levels))
        reference = next((name for name in groups if folded(name) in spellings), None)
        if reference is None:
            raise InputError(
                f"points.reference.{variable.name} should be one of its levels or groups, as the "
                "cohort or points.groups spells it."
            )
    # A blank's code is -1, which becomes the last cell.
    place = categories.codes.to_numpy(dtype=np.intp) % len(cells)
    return Category(
        variable, place.astype(np.min_scalar_type(len(cells))), has_level, groups, reference
    )


def _groups(variable: Variable, given: dict[str, list[str]]) -> dict[str, list[int]]:
    group_of: dict[str, str] = {}
    for name, patterns in given.items():
        for pattern in patterns:
            spelt = category_label(pattern, levels=variable.levels)
            levels = matching(pattern, variable.levels) or matching(spelt, variable.levels)
            if not levels:
                raise InputError(
                    f"points.groups.{variable.name}.{name} names {pattern!r}, which no patient "
                    "has. Correct it or remove it."
                )
            group_of = dict.fromkeys(levels, name) | group_of
    groups: dict[str, list[int]] = {name: [] for name in given}
    for at, level in enumerate(variable.levels):
        groups.setdefault(group_of.get(level, level), []).append(at)
    return groups
