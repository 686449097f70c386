"""How fully, and on what scale, each hospital's patients have each predictor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sinepost.features.encoding import Variable
from sinepost.guidance.concerns import Concerns
from sinepost.records.cohort import Cohort

# So many values would be there, at the other hospitals' rate, that their absence is no chance.
FEWEST_EXPECTED = 20
SELDOM = 0.5
_VALUES_FOR_A_MEDIAN = 20


def completeness(cohort: Cohort, variables: Sequence[Variable]) -> pd.DataFrame:
    """Count each hospital's recorded values. An item, such as a drug, is recorded if it is 1."""
    cluster, clusters = pd.factorize(cohort.rows["cluster"], sort=True)
    records = np.bincount(cluster)
    counts, can_be_missing = [], []
    for variable in variables:
        column = cohort.predictors[variable.name]
        is_item = variable.indicator and "=" in variable.name
        counts.append(np.bincount(cluster, column.eq(1) if is_item else column.notna()))
        can_be_missing.append(not (is_item or variable.blank_means_none))
    recorded = np.column_stack(counts).astype(np.int64)
    elsewhere = (recorded.sum(axis=0) - recorded) / (records.sum() - records).clip(1)[:, None]
    names = [variable.name for variable in variables]
    table = {
        "records": records.repeat(len(names)),
        "blank_is_missing": np.tile(can_be_missing, len(clusters)),
        "recorded": recorded.ravel(),
        "share": (recorded / records[:, None]).ravel(),
        "share_elsewhere": elsewhere.ravel(),
    }
    pairs = pd.MultiIndex.from_product([clusters, names], names=["cluster", "variable"])
    return pd.DataFrame(table, index=pairs).reset_index()


def missing_share(table: pd.DataFrame) -> pd.Series:
    """Return each hospital's share of missing values, over the predictors that can be missing."""
    return 1 - table[table["blank_is_missing"]].groupby("cluster")["share"].mean()


def note_incomplete(table: pd.DataFrame, concerns: Concerns) -> None:
    expected = table["share_elsewhere"] * table["records"]
    shortfall = expected - table["recorded"]
    # Five standard deviations, since a study may have a hundred thousand of these counts.
    beyond_chance = (shortfall > 5 * np.sqrt(expected)) | (table["recorded"] == 0)
    seldom = (expected >= FEWEST_EXPECTED) & (table["recorded"] < SELDOM * expected) & beyond_chance
    short = table.loc[shortfall[seldom].sort_values(ascending=False, kind="stable").index]
    short = short.set_index("cluster")
    never, some = short[short["recorded"] == 0], short[short["recorded"] > 0]
    concerns.at_hospitals(
        "Never recorded at a hospital, though usual at the others",
        never["variable"],
        "A blank there marks the hospital, not the patient. Ask for the field, or leave it out.",
    )
    details = [f"{row.variable} {row.share:.0%}" for row in some.itertuples()]
    concerns.at_hospitals(
        "Recorded less than half as often as at the others",
        pd.Series(details, index=some.index),
        "Find out whether the patients or the forms differ.",
    )


def note_other_scales(cohort: Cohort, variables: Sequence[Variable], concerns: Concerns) -> None:
    """Name measurements whose middle half at a hospital lies outside the rest's usual values."""
    names = [v.name for v in variables if v.kind == "number" and not v.indicator]
    if not names:
        return
    values = cohort.predictors[names].groupby(cohort.rows["cluster"].array)
    enough, centiles = values.count() >= _VALUES_FOR_A_MEDIAN, np.array([0.02, 0.25, 0.75, 0.98])
    cuts = values.quantile(centiles)
    lowest, low, high, highest = (cuts.xs(at, level=1).where(enough) for at in centiles)
    apart = (low > highest.median()) | (high < lowest.median())
    is_marker = apart.sum() > (enough.sum() / 3).clip(lower=2)
    found = apart.loc[:, ~is_marker]
    at_variable, at_cluster = np.nonzero(found.to_numpy().T)
    concerns.add(
        "A number differs far more between hospitals than within them",
        apart.columns[is_marker].tolist(),
        "It may mark the hospital and say nothing of the patient.",
    )
    concerns.at_hospitals(
        "Most values lie outside the other hospitals' range",
        pd.Series(found.columns[at_variable], index=found.index[at_cluster]),
        "Look for another unit, a number that stands for missing, or another kind of patient.",
    )


def note_dropped(decisions: pd.DataFrame, concerns: Concerns) -> None:
    dropped = decisions[~decisions["kept"]].sort_values("blank_share", kind="stable")
    concerns.add(
        f"{len(dropped):,} of {len(decisions):,} predictors are too often blank, and are dropped",
        [f"{row.variable} ({row.blank_share:.0%})" for row in dropped.itertuples()],
        "List any whose blank means none under missingness.blank_means_none.",
    )
