"""The one encoder, from a cohort's predictors to the columns that a learner is fitted to."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from sinepost.readers.items import JOINER

NONE_LEVEL = "none"
ROWS_AT_A_TIME = 16_384


class Part(BaseModel):
    """A piece of a model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Variable(Part):
    """A predictor as a model takes it: one column for a number, or one a level."""

    name: str
    kind: Literal["number", "category", "multiple", "time"]
    """A row has any number of a `multiple`'s levels. A `time` is minutes since midnight."""
    levels: tuple[str, ...] = ()
    blank_means_none: bool = False
    indicator: bool = False
    """A number that is always 0 or 1, and so is held as a dummy."""
    icd10: bool = False
    """A `multiple` whose ICD-10 codes are cut to three characters."""

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "multiple")

    @property
    def width(self) -> int:
        return len(self.levels) if self.has_levels else 1


def variable_of_column(variables: Sequence[Variable]) -> NDArray[np.intp]:
    """Return, for each encoded column, the position of its variable."""
    return np.repeat(np.arange(len(variables)), [variable.width for variable in variables])


def encode(predictors: pd.DataFrame, variables: Sequence[Variable]) -> sparse.csr_matrix:
    """Return sparse rows, in which XGBoost takes whatever is left out as missing.

    A measured 0 is stored. A missing value and a dummy's 0 are left out, so a level that the
    variable does not list counts as missing.
    """
    starts = np.cumsum([0, *(variable.width for variable in variables)], dtype=np.int32)
    slots: list[Slot] = []
    for variable, start in zip(variables, starts, strict=False):
        column = predictors[variable.name]
        if variable.has_levels:
            columns = {level: [start + at] for at, level in enumerate(variable.levels)}
            slots += level_slots(column, LevelColumns(variable, columns))
        else:
            numbers = numbers_of(column, variable, np.float32)
            slots.append(
                (start, np.where(numbers == 0, np.nan, numbers) if variable.indicator else numbers)
            )
    return assemble(slots, (len(predictors), starts[-1]), np.float32)


Slot = tuple[int | NDArray[np.int32], float | NDArray[np.floating]]
"""At most one entry a row: its column (or -1) and its value (or NaN). Either may be a constant."""


def assemble(slots: Sequence[Slot], shape: tuple[int, int], dtype: type) -> sparse.csr_matrix:
    blocks = []
    for first in range(0, max(shape[0], 1), ROWS_AT_A_TIME):
        rows = slice(first, min(first + ROWS_AT_A_TIME, shape[0]))
        size = (len(slots), rows.stop - first)
        columns = np.empty(size, np.int32)
        values: NDArray[np.floating] = np.empty(size, dtype)
        for position, (column, value) in enumerate(slots):
            columns[position] = column[rows] if isinstance(column, np.ndarray) else column
            values[position] = value[rows] if isinstance(value, np.ndarray) else value
        stored = (~np.isnan(values) & (columns >= 0)).T
        ends = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
        entries = (values.T[stored], columns.T[stored], ends)
        blocks.append(sparse.csr_matrix(entries, shape=(size[1], shape[1])))
    return sparse.vstack(blocks, format="csr")


def numbers_of(column: pd.Series, variable: Variable, dtype: type) -> NDArray[np.floating]:
    """Return numbers, with NaN for missing."""
    numbers = column.to_numpy(dtype=dtype, na_value=np.nan)
    return np.nan_to_num(numbers) if variable.blank_means_none else numbers


def levels_in(label: str | None, variable: Variable) -> list[str]:
    """Return the levels that one cell names, whether the variable lists them or not."""
    if label is None:
        return [NONE_LEVEL] if variable.blank_means_none else []
    return label.split(JOINER) if variable.kind == "multiple" else [label]


class LevelColumns(NamedTuple):
    """The columns in which a cell puts a 1."""

    variable: Variable
    listed: dict[str, list[int]]
    other: Sequence[int] = ()
    missing: Sequence[int] = ()

    def of(self, label: str | None) -> Sequence[int]:
        levels = levels_in(label, self.variable)
        if not self.other:
            levels = [level for level in levels if level in self.listed]
        places = {place for level in levels for place in self.listed.get(level, self.other)}
        return sorted(places) if levels else self.missing


def level_slots(column: pd.Series, columns: LevelColumns) -> list[Slot]:
    categories = column.astype("category").cat
    # A blank's code is -1, which picks the last entry.
    found = [columns.of(label) for label in [*categories.categories.tolist(), None]]
    lookup = np.full((max(map(len, found)), len(found)), -1, dtype=np.int32)
    for code, places in enumerate(found):
        lookup[: len(places), code] = places
    codes = categories.codes.to_numpy()
    return [(places.take(codes), 1.0) for places in lookup]
