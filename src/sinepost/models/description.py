"""Finishing a fitted model of any kind: what it asks for, whom it is for, and how it did."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.features.encoding import levels_in
from sinepost.features.inputs import Input
from sinepost.models.model_file import ModelFile
from sinepost.models.trees import Trees
from sinepost.readers.labels import folded
from sinepost.records.vital_signs import Measurement, well_known
from sinepost.study.variables import VariableDetails

FEW_PATIENTS = 10
_TAIL = 0.005
_USUALLY = 0.99

People = NDArray[np.intp]


def describe_model(
    model: ModelFile,
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    details: Mapping[str, VariableDetails] | None = None,
    pooled: pd.DataFrame | None = None,
    **fields: Any,
) -> ModelFile:
    """Add what the training cohort shows, and any other `fields`. No risk changes."""
    given = {folded(name): entry for name, entry in (details or {}).items()}
    people = _people(rows)
    inputs = [
        _described(entry, predictors[entry.name], people, given.get(folded(entry.name)), model)
        for entry in model.inputs
    ]
    if not isinstance(model.score, Trees):
        means = model.layouts[0].matrix(predictors).mean(axis=0)
        fields["score"] = model.score.model_copy(update={"means": tuple(means.tolist()[0])})
    if pooled is not None:
        fields["validation"] = json.loads(pooled.to_json(orient="records"))
    provenance = {"sinepost": metadata.version("sinepost"), **_extent(rows)}
    return model.replace(
        inputs=inputs,
        max_missing=_max_missing(inputs, predictors),
        average_risk=float(f"{rows['outcome'].mean():.3g}"),
        provenance=provenance | model.provenance | fields.pop("provenance", {}),
        **fields,
    )


def require_known_names(details: Mapping[str, VariableDetails], columns: list[str]) -> None:
    """A misspelt name would quietly switch off a range."""
    known = set(map(folded, columns))
    if unknown := [name for name in details if folded(name) not in known]:
        raise InputError(
            f"variables names {', '.join(map(repr, unknown))}, which is not a column of the study. "
            "Correct it or remove it."
        )


def _people(rows: pd.DataFrame) -> People:
    """Number the different people. A row with no patient is a person of its own."""
    person = pd.factorize(rows["patient"])[0] if "patient" in rows else -1
    return np.where(person < 0, len(rows) + np.arange(len(rows)), person)


def _described(
    entry: Input,
    column: pd.Series,
    people: People,
    given: VariableDetails | None,
    model: ModelFile,
) -> Input:
    known = Measurement(entry.name)
    changes: dict[str, Any] = {}
    if entry.has_levels:
        known = Measurement((well_known(entry.name) or known).label)
        changes["levels"] = _listed_levels(entry, column, people, model)
    else:
        values = column.dropna().to_numpy(dtype=np.float64)
        yes_or_no = bool(np.isin(values, (0, 1)).all()) and not (given and given.possible)
        changes["indicator"] = yes_or_no
        changes["seen"] = None if yes_or_no else _usual_range(values)
        usual = well_known(entry.name)
        if usual and usual.fits(values):
            known = usual
    # Where no blank was ever seen, a sum reads one as 0, and a tree as an extreme measurement.
    is_dummy = entry.has_levels or changes["indicator"]
    if not (entry.blank_means_none or column.hasnans):
        changes["required"] = not (is_dummy and isinstance(model.score, Trees))
    for name in ("label", "unit", "possible"):
        changes[name] = getattr(entry, name) or getattr(known, name)
    changes |= given.model_dump(exclude_none=True) if given else {}
    return Input(**dict(entry) | changes)


def _listed_levels(entry: Input, column: pd.Series, people: People, model: ModelFile) -> list[str]:
    """Leave out a rare level's name, which may be one patient's, where no risk depends on it."""
    parts = [part for part in (model.score, model.update) if part and not isinstance(part, Trees)]
    pairs = (pair for part in parts for pair in zip(part.terms, part.coefficients, strict=True))
    worth = {term.kind: x for term, x in pairs if term.variable == entry.name}
    if worth.get("other", worth.get("missing")):  # what an unlisted level would add
        return list(entry.levels)
    had_by: dict[str, set[int]] = defaultdict(set)
    seen = pd.DataFrame({"label": column.array, "person": people}).drop_duplicates()
    enough = seen.groupby("label", dropna=False, observed=True).head(FEW_PATIENTS)
    for label, person in enough.itertuples(index=False):
        for level in levels_in(None if pd.isna(label) else label, entry):
            had_by[level].add(person)
    used = {level for term in model.terms if term.variable == entry.name for level in term.levels}
    return [x for x in entry.levels if x in used or len(had_by[x]) >= FEW_PATIENTS]


def _usual_range(values: NDArray[np.float64]) -> tuple[float, float] | None:
    """Leave several patients beyond each end, and round outwards to two figures of the spread."""
    beyond = max(int(_TAIL * len(values)), FEW_PATIENTS)
    if len(values) <= 4 * beyond:
        return None
    low, high = np.partition(values, [beyond, -beyond - 1])[[beyond, -beyond - 1]]
    if low == high:
        return None
    digits = 1 - math.floor(math.log10(high - low))
    scale = 10.0**digits
    # Rounding first keeps a 36.2 that was stored in single precision from becoming 36.1.
    ends = math.floor(round(low * scale, 3)), math.ceil(round(high * scale, 3))
    return round(ends[0] / scale, digits), round(ends[1] / scale, digits)


def _max_missing(inputs: list[Input], predictors: pd.DataFrame) -> int:
    """Half of the inputs that can be missing, or more if training's patients often lacked more."""
    askable = [entry for entry in inputs if not entry.blank_means_none]
    lacking = np.zeros(len(predictors), int)
    for entry in askable:
        column = predictors[entry.name]
        known = column.isin(entry.levels) if entry.kind == "category" else column.notna()
        lacking += ~known.to_numpy()
    return max(len(askable) // 2, int(np.quantile(lacking, _USUALLY, method="inverted_cdf")))


def _extent(rows: pd.DataFrame) -> dict[str, Any]:
    extent = {"records": 5 * round(len(rows) / 5), "clusters": rows["cluster"].nunique()}
    if "time" in rows and rows["time"].notna().any():
        extent["period"] = [f"{time:%Y-%m}" for time in (rows["time"].min(), rows["time"].max())]
    return extent
