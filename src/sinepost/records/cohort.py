"""The cohort: where extracts and ready tables meet, and all that modelling sees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.records.adjustments import Adjustments
from sinepost.records.hospitals import hospital_keys
from sinepost.records.ranges import Ranges, within_ranges

BACKGROUND = ("age_years", "sex", "ethnicity")
"""Kept even if they are not predictors, so that grouping by them needs no second reading."""


@dataclass(frozen=True)
class Cohort:
    rows: pd.DataFrame
    """`key` and `cluster` (text), `patient` (text or blank), `time` (or blank), `outcome`."""
    predictors: pd.DataFrame
    """Row for row with `rows`: floats for numbers, categoricals for categories, text for lists."""
    flow: pd.DataFrame
    """Every record that did not get here, by reason."""
    adjustments: pd.DataFrame
    background: pd.DataFrame
    """Row for row: `origin`, and any of the `BACKGROUND` that an ambulance extract has."""

    @property
    def origin(self) -> pd.Index:
        """Each row's label in the table that it was assembled from."""
        return pd.Index(self.background["origin"].to_numpy())


def assemble_cohort(
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    flow: pd.DataFrame,
    possible: Ranges,
    adjustments: Adjustments,
) -> Cohort:
    """Put eligible rows in the one order that neither the file nor the outcomes can change.

    `rows` needs `cluster` and `outcome`. A `key`, if it has one, must be unique.
    """
    if rows.empty:
        reasons = "; ".join(
            f"{step.step}: {step.removed:,}" for step in flow.itertuples() if step.removed
        )
        raise InputError(f"No record is left for the cohort. {reasons or 'No rows were read'}.")
    given = rows.reset_index(names="origin")
    predictors = within_ranges(predictors.reset_index(drop=True), possible, adjustments)
    predictors = predictors.apply(_with_sorted_levels)
    rows = pd.DataFrame(
        {
            "cluster": given["cluster"].astype("str"),
            "patient": pd.Series(given.get("patient"), index=given.index, dtype="str"),
            "time": given.get("time", pd.NaT),
            "outcome": given["outcome"].astype("int8"),
        }
    )
    keys = given["key"].astype("str") if "key" in given else _content_keys(rows, predictors)
    rows.insert(0, "key", keys)
    order = rows["key"].argsort().to_numpy()
    return Cohort(
        rows.iloc[order].reset_index(drop=True),
        predictors.iloc[order].reset_index(drop=True),
        flow,
        adjustments.table(),
        given.filter(["origin", *BACKGROUND]).iloc[order].reset_index(drop=True),
    )


def _with_sorted_levels(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    codes = column.cat.codes.to_numpy()
    seen = np.bincount(codes + 1, minlength=len(column.cat.categories) + 1)[1:] > 0
    return column.cat.set_categories(sorted(column.cat.categories[seen]))


def _content_keys(rows: pd.DataFrame, predictors: pd.DataFrame) -> pd.Series:
    """Name each row by a hash of all but its outcome, and number the rows that are alike."""
    content = pd.concat(
        [
            hospital_keys(rows["cluster"]),
            rows["patient"],
            predictors[sorted(predictors, key=str.casefold)],
        ],
        axis="columns",
        ignore_index=True,
    )
    alike = pd.DataFrame(
        {
            "hash": pd.util.hash_pandas_object(content, index=False),
            "time": rows["time"],
            "outcome": rows["outcome"],
        }
    )
    number = alike.sort_values(["time", "outcome"]).groupby("hash").cumcount().sort_index()
    return alike["hash"].map("{:016x}-".format).astype("str") + number.astype("str")
