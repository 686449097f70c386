"""The one encoder, for training and for prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from sinepost.study.predictors import PredictorKind

NONE_LEVEL = "none"
ROWS_AT_A_TIME = 16_384


class Variable(BaseModel):
    """A predictor as a model takes it: one column for a number, or one a level."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    kind: PredictorKind
    levels: tuple[str, ...] = ()
    blank_means_none: bool = False
    indicator: bool = False
    """A number that is always 0 or 1, and so is held as a dummy."""

    @property
    def width(self) -> int:
        return 1 if self.kind == "number" else len(self.levels)


def variable_of_column(variables: Sequence[Variable]) -> NDArray[np.intp]:
    """Return, for each encoded column, the position of its variable."""
    return np.repeat(np.arange(len(variables)), [variable.width for variable in variables])


def encode(predictors: pd.DataFrame, variables: Sequence[Variable]) -> sparse.csr_matrix:
    """Return sparse rows, in which XGBoost takes whatever is left out as missing.

    A measured 0 is stored. A missing value and a dummy's 0 are left out, so a level that the
    variable does not list counts as missing.
    """
    widths = [variable.width for variable in variables]
    starts = np.cumsum([0, *widths], dtype=np.int32)
    sources = [_source(predictors[variable.name], variable) for variable in variables]
    blocks = []
    for first in range(0, max(len(predictors), 1), ROWS_AT_A_TIME):
        rows = slice(first, first + ROWS_AT_A_TIME)
        shape = (len(variables), len(sources[0][rows]))
        values, offsets = np.ones(shape, np.float32), np.zeros(shape, np.int32)
        for position, (variable, source) in enumerate(zip(variables, sources, strict=True)):
            (values if variable.kind == "number" else offsets)[position] = source[rows]
        stored = (~np.isnan(values) & (offsets >= 0)).T
        ends = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
        entries = (values.T[stored], (offsets.T + starts[:-1])[stored], ends)
        blocks.append(sparse.csr_matrix(entries, shape=(shape[1], sum(widths))))
    return sparse.vstack(blocks, format="csr")


def _source(column: pd.Series, variable: Variable) -> NDArray[np.generic]:
    """Return numbers with NaN for missing, or positions among the levels with -1 for missing."""
    if variable.kind == "number":
        numbers = column.to_numpy(dtype=np.float32, na_value=np.nan)
        if variable.indicator:
            return np.where(numbers == 0, np.nan, numbers)
        return np.nan_to_num(numbers) if variable.blank_means_none else numbers
    categories = column.astype("category").cat
    blank = NONE_LEVEL if variable.blank_means_none else None
    position = {level: at for at, level in enumerate(variable.levels)}
    # A blank's code is -1, which picks the last entry.
    lookup = [position.get(label, -1) for label in [*categories.categories, blank]]  # type: ignore[arg-type]
    return np.array(lookup, dtype=np.int32)[categories.codes.to_numpy()]
