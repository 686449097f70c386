"""Risks from a finished model, for one patient, a data frame or a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import pandas as pd

from sinepost.api.scorer import Data, Scorer, require_free
from sinepost.errors import InputError
from sinepost.models.loading import load_model
from sinepost.models.model_file import ModelFile
from sinepost.models.prediction import as_frame, as_values

__all__ = ["load_model", "predict"]

Model = ModelFile | str | Path


@overload
def predict(model: Model, patients: Mapping[str, Any], **options: Any) -> dict[str, Any]: ...
@overload
def predict(model: Model, patients: Data, **options: Any) -> pd.DataFrame: ...
def predict(
    model: Model, patients: Data | Mapping[str, Any], **options: Any
) -> pd.DataFrame | dict[str, Any]:
    """Add `risk` to a data frame or a file's table, or return it for one patient's mapping.

    `model` is from `load_model`, or what that takes. `risk_notes` says why a risk is missing, or
    what is doubtful about it. The `options` are `contributors` (how many), `columns` (the column
    for an input that is named differently), `children` (a raw extract's further tables),
    `any_population`, and a study's settings for reading a table, such as `decimal_mark`.
    """
    if not (isinstance(model, Model) and isinstance(patients, Data | Mapping | pd.Series)):
        raise InputError(
            "Give predict a model or its path, and then a data frame, a file's path or one "
            "patient's mapping."
        )
    scorer = Scorer(model if isinstance(model, ModelFile) else load_model(model), **options)
    if isinstance(patients, Mapping | pd.Series):
        return as_values(scorer.one(dict(patients.items())))
    if isinstance(patients, pd.DataFrame) and (patient := scorer.only_patient(patients)):
        frame, added = patients, as_frame(scorer.one(patient), patients.index)
    else:
        table = scorer.open(patients)
        frame = patients if isinstance(patients, pd.DataFrame) else table.read_all_text()
        parts = [as_frame(columns) for columns, _ in scorer.batches(table)]
        added = pd.concat(parts).set_axis(frame.index)
    require_free(frame.columns.tolist(), added.columns.tolist(), "The table")
    return pd.concat([frame, added], axis="columns")
