"""Which predictors are recorded often enough to use. Nothing here sees the outcome."""

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.features.encoding import NONE_LEVEL, Variable
from sinepost.readers.items import JOINER, are_short_icd10
from sinepost.study.missingness import Missingness
from sinepost.study.predictors import matching

MAX_COLUMNS = 50_000


def screen_predictors(
    predictors: pd.DataFrame, settings: Missingness
) -> tuple[list[Variable], pd.DataFrame]:
    """Return the variables to model with, and the decision on every predictor.

    They come in alphabetical order, so the order in which a study lists them changes nothing.
    """
    names = sorted(predictors, key=str.casefold)
    event_only = _event_only(names, settings.blank_means_none)
    variables = [_describe(predictors[name], name in event_only) for name in names]
    blank_share = np.array([predictors[name].isna().mean() for name in names])
    missing_share = np.where([name in event_only for name in names], 0, blank_share)
    kept = (missing_share <= settings.max_missing_share) & (blank_share < 1)
    decisions = pd.DataFrame(
        {
            "variable": names,
            "kind": [variable.kind for variable in variables],
            "blank_share": blank_share,
            "missing_share": missing_share,
            "kept": kept,
            "columns": [variable.width for variable in variables] * kept,
        }
    )
    _require_usable(decisions, predictors, settings)
    return [variable for variable, keep in zip(variables, kept, strict=True) if keep], decisions


def _event_only(names: list[str], patterns: list[str]) -> set[str]:
    matches = {pattern: matching(pattern, names) for pattern in patterns}
    if unknown := [pattern for pattern, found in matches.items() if not found]:
        raise InputError(
            f"missingness.blank_means_none names {', '.join(unknown)}, "
            "which is not among the predictors."
        )
    return {name for found in matches.values() for name in found}


def _describe(column: pd.Series, blank_means_none: bool) -> Variable:
    if pd.api.types.is_float_dtype(column):
        numbers = column.to_numpy()
        zero_or_one = (numbers == 0) | (numbers == 1) | (np.isnan(numbers) & blank_means_none)
        return Variable(
            name=column.name,
            kind="number",
            blank_means_none=blank_means_none,
            indicator=bool(zero_or_one.all()),
        )
    # Parquet gives back a category that has no levels as plain blanks.
    levels = set(column.astype("category").cat.categories)
    multiple = column.dtype == "str" and bool(levels)
    if multiple:
        levels = {item for label in levels for item in label.split(JOINER)}
    if blank_means_none and column.hasnans:
        levels.add(NONE_LEVEL)
    return Variable(
        name=column.name,
        kind="multiple" if multiple else "category",
        icd10=multiple and are_short_icd10(levels),
        levels=tuple(sorted(levels)),
        blank_means_none=blank_means_none,
    )


def _require_usable(
    decisions: pd.DataFrame, predictors: pd.DataFrame, settings: Missingness
) -> None:
    kept = decisions[decisions["kept"]]
    if kept.empty:
        best = decisions.loc[decisions["blank_share"].idxmin()]
        raise InputError(
            f"No predictor is complete enough: the best, {best['variable']}, is "
            f"{best['blank_share']:.0%} blank. Raise missingness.max_missing_share (now "
            f"{settings.max_missing_share:g}), or list event-only fields in blank_means_none."
        )
    if kept["columns"].sum() > MAX_COLUMNS:
        widest = kept.loc[kept["columns"].idxmax()]
        raise InputError(
            f"The predictors make {kept['columns'].sum():,} columns, and the limit is "
            f"{MAX_COLUMNS:,}. The widest is {widest['variable']}, with {widest['columns']:,}."
        )
    numbers = kept.loc[kept["kind"] == "number", "variable"]
    if huge := [name for name in numbers if predictors[name].abs().max() > 1e30]:
        raise InputError(
            f"{', '.join(huge)} has values beyond 1e30, which XGBoost cannot hold. "
            "If they stand for missing, declare them as such."
        )
