"""From patients' readings to the columns that are added to their rows."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sinepost.features.reading import Readings
from sinepost.features.terms import Layout
from sinepost.models.contributions import contributions, main_contributors
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Points, band_of
from sinepost.models.verdicts import Verdicts

_TEXT = pd.StringDtype(na_value=np.nan)


def added_columns(
    model: ModelFile, readings: Readings, verdicts: Verdicts, contributors: int = 0
) -> dict[str, Any]:
    """Return numbers, with NaN for none, and text, with None."""
    if isinstance(readings.predictors, dict):
        design = partial(Layout.row, values=readings.predictors)
    else:
        design = partial(Layout.matrix, predictors=readings.predictors)
    risk, _, total = model.calculate(design)

    def number(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.where(verdicts.refused, np.nan, values)

    def text(names: list[str], places: NDArray[np.intp]) -> NDArray[np.object_]:
        return np.array([*names, None], object)[np.where(verdicts.refused, -1, places)]

    columns: dict[str, Any] = {"risk": number(risk)}
    bands, banded = model.bands, risk
    if isinstance(model.score, Points):
        columns["points"] = number(total)
        if not bands:
            bands, banded = model.score.bands, total
    if bands:
        columns["risk_band"] = text([band.name for band in bands], band_of(bands, banded))
    if model.threshold is not None:
        columns["flagged"] = number(risk >= model.threshold)
    columns |= {"missing_inputs": verdicts.lacking, "risk_notes": verdicts.notes()}
    if contributors:
        shares = contributions(model, design)
        padded = np.column_stack([shares, np.full(len(shares), np.nan)])
        for rank, places in enumerate(main_contributors(shares, contributors).T, start=1):
            columns[f"contributor_{rank}"] = text([entry.name for entry in model.inputs], places)
            columns[f"contribution_{rank}"] = number(padded[np.arange(len(places)), places])
    return columns


def as_arrow(column: Any) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return pa.array(column, None if _is_numbers(column) else pa.string(), from_pandas=True)


def as_values(columns: dict[str, Any]) -> dict[str, Any]:
    """Return one patient's columns as plain values, with None for a blank."""
    cells = {name: np.asarray(column).item() for name, column in columns.items()}
    return {name: None if cell != cell else cell for name, cell in cells.items()}


def as_frame(columns: dict[str, Any], index: pd.Index | None = None) -> pd.DataFrame:
    arrays = {name: _for_pandas(column) for name, column in columns.items()}
    return pd.DataFrame(arrays, index=index, copy=False)


def _for_pandas(column: Any) -> Any:
    if _is_numbers(column):
        return column
    cells = as_arrow(column)
    return _TEXT.__from_arrow__(cells) if cells.type == pa.string() else cells.to_numpy(False)


def _is_numbers(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype != object
