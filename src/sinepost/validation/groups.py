"""How well the risks do in each group of patients, over all hospitals together."""

from collections.abc import Callable

import pandas as pd

from sinepost.validation.errors import errors_by_cluster
from sinepost.validation.evaluate import evaluate_clusters


def evaluate_groups(predictions: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """Return the measures of each level of each column of `groups`, which has the same index."""
    return _by_level(evaluate_clusters, predictions, groups)


def errors_by_group(predictions: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    return _by_level(errors_by_cluster, predictions, groups).drop(columns="threshold")


def _by_level(
    measure: Callable[[pd.DataFrame], pd.DataFrame], predictions: pd.DataFrame, groups: pd.DataFrame
) -> pd.DataFrame:
    def table(group: str, rows: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
        found = measure(rows).set_index("cluster")
        found = found.loc[[level for level in levels if level in found.index]]
        return found.rename_axis("level").reset_index().assign(group=group)

    tables = [
        table(group, predictions.assign(cluster=levels), list(levels.cat.categories))
        for group, levels in groups.items()
    ]
    # With no groups, an empty table still has its columns.
    stacked = pd.concat(tables or [table("", predictions[:1], [])], ignore_index=True)
    return stacked[["group", *stacked.columns[:-1]]].astype({"group": "str", "level": "str"})
