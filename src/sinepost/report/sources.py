"""All that the report is drawn from. Nothing here describes a single patient."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import nan

import pandas as pd

from sinepost.records.vital_signs import well_known
from sinepost.study.account import Account


@dataclass(frozen=True)
class Sources:
    tables: Mapping[str, pd.DataFrame]
    """By `stage/name`. A release lacks some, and has blanks where it hides a value."""
    account: Account

    def get(self, name: str) -> pd.DataFrame | None:
        """Return a table, or None if it is absent or has no rows.

        A blank number is always NaN, which unlike pandas's NA can be compared and drawn.
        """
        table = self.tables.get(name)
        if table is None or table.empty:
            return None
        nullable = [c for c, kind in table.dtypes.items() if kind.name.startswith(("Int", "Float"))]
        return table.assign(**{column: table[column].astype(float) for column in nullable})

    def pooled(self, name: str) -> pd.DataFrame | None:
        """Return a table with a row for each `measure`, indexed by it."""
        table = self.get(name)
        if table is not None and self.has_test_set:
            table = table.assign(pi_lower=nan, pi_upper=nan)  # No cluster was new to the model.
        return None if table is None else table.set_index("measure")

    def label(self, variable: str) -> str:
        # Only in the ambulance service's own layout does a name say for certain what it holds.
        known = well_known(variable) if self.account.extracts else None
        return self._labels.get(variable, known.label if known else variable)

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The study's own, over those that the final model has for well-known measurements."""
        used = self.tables.get("model/variables", pd.DataFrame()).reindex(
            columns=["variable", "label"]
        )
        return dict(used.dropna().itertuples(index=False)) | self.account.labels

    @property
    def unit(self) -> str:
        """What a cluster is called: "hospital", unless the study says otherwise."""
        return self.account.cluster

    @property
    def fitted(self) -> bool:
        """Whether this study made its main model."""
        return self.account.model not in (None, "external")

    @cached_property
    def tested_clusters(self) -> int:
        """Any one of three tables is enough to say."""
        pooled = self.get("pool/pooled")
        return max(
            len(self.tables.get("evaluate/performance", ())),
            len(self.tables.get("fit/choices", ())) - 1,
            0 if pooled is None else int(pooled["clusters"].max()),
        )

    @property
    def by_cluster(self) -> bool:
        """Whether the main model's results are for several clusters, not for one set of rows."""
        return self.tested_clusters > 1

    @property
    def has_test_set(self) -> bool:
        """Whether the main model was tested in the clusters that it was trained in."""
        return self.fitted and not (self.by_cluster and self.account.folds.hold_out == "hospital")

    @property
    def held_out_in_groups(self) -> bool:
        """Whether several clusters share each validated model."""
        return self.fitted and self.account.folds.groups_hold_outs(self.tested_clusters)

    @property
    def speaks_of_new_clusters(self) -> bool:
        return self.by_cluster and not self.has_test_set


def everyone(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows for all clusters together."""
    return table[table["cluster"].fillna("") == ""]


def cohort_size(sources: Sources) -> tuple[float, float] | None:
    """Return the numbers of records and of events, unless a part of either is hidden."""
    if (clusters := sources.get("describe/clusters")) is None:
        return None
    total = everyone(clusters)
    sums = (clusters if total.empty else total)[["n", "events"]].sum(skipna=False)
    return None if sums.isna().any() else (sums["n"], sums["events"])
