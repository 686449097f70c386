"""All that the report is drawn from. Nothing here describes a single patient."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from sinepost.study.account import Account


@dataclass(frozen=True)
class Sources:
    tables: Mapping[str, pd.DataFrame]
    """By `stage/name`. A release lacks some, and has blanks where it hides a value."""
    account: Account
    released: str = ""
    """For released tables, sentences on what was hidden and rounded."""

    def get(self, name: str) -> pd.DataFrame | None:
        """Return a table, or None if it is absent or has no rows."""
        table = self.tables.get(name)
        return None if table is None or table.empty else table

    def label(self, variable: str) -> str:
        return self.account.labels.get(variable, variable)

    @property
    def unit(self) -> str:
        """What a cluster is called: "hospital", unless the study says otherwise."""
        return self.account.cluster

    @property
    def by_cluster(self) -> bool:
        """Whether the main model's results are for several clusters, not for one set of rows."""
        performance = self.get("evaluate/performance")
        return performance is not None and len(performance) > 1
