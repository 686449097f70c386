"""What is decided once for a whole release, so that no table shows what another hides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sinepost.release.cells import Cells, Counts
from sinepost.stats.sample import Mask
from sinepost.study.release import Release
from sinepost.validation.describe import OTHERS

OUTCOMES = ("events", "non_events")
"""The usual counts. A table with `n` and `events` need not have `non_events` itself."""

AND_OTHERS = " and others"
TOO_FEW = "there are too few events, or too few non-events"

_NAMED_FROM = 100
_T = TypeVar("_T")


class WithheldError(Exception):
    """Carries the reason why a whole table stays inside."""


@dataclass(frozen=True, eq=False)
class Screen:
    tables: Mapping[str, pd.DataFrame]
    """The private ones."""
    settings: Release
    _made: dict[object, Any] = field(default_factory=dict, init=False)

    def once(self, make: Callable[["Screen"], _T]) -> _T:
        """Work out what several tables share."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.settings.rules)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """The cohort's `n`, `events` and `non_events`, and whether they are `hidden`, by name."""
        table = with_non_events(self.tables["describe/clusters"]).set_index("cluster")
        tested = self._tested.reindex(table.index, fill_value=0)
        hidden = self.cells.rows_to_hide(table[[*OUTCOMES]], outcomes=True)
        return table.assign(hidden=self.cells.rows_to_hide(tested, hidden, outcomes=True))

    @cached_property
    def _tested(self) -> pd.DataFrame:
        """The patients with a risk, by hospital."""
        table = self.tables.get("evaluate/performance", self.tables["describe/clusters"])
        return with_non_events(table).set_index("cluster")[[*OUTCOMES]]

    def is_hidden(self, names: pd.Series | pd.Index) -> Mask:
        """Return the hospitals whose counts are in no table."""
        return np.array(names.isin(self.clusters.index[self.clusters["hidden"]]))

    def without_unnamed(self, table: pd.DataFrame, column: str, hidden: Mask) -> pd.DataFrame:
        """Drop the hidden hospitals' rows, and any `hidden` row whose name is not in the cohort:
        that may be one patient's mistyped destination."""
        names = table[column]
        is_stranger = names.notna() & ~names.isin(self.clusters.index)
        return table[~(self.is_hidden(names) | hidden & is_stranger)]

    def is_undescribed(self, names: pd.Series) -> Mask:
        """Return those too at which the cohort, less the patients with a risk, is a few."""
        return names.isin(self._undescribed_clusters).to_numpy()

    @cached_property
    def _undescribed_clusters(self) -> pd.Index:
        return self.clusters.index[self.hidden_beside(self.clusters[[*OUTCOMES]])]

    def hidden_beside(self, counts: pd.DataFrame, already: Mask | bool = False) -> Mask:
        """Return the hospitals to hide in another population, so that subtracting the cohort or
        the tested patients gives no small count. `counts` is by hospital: one total, or the events
        and non-events."""
        hidden = self.is_hidden(counts.index) | already
        for known in (self.clusters[[*OUTCOMES]], self._tested):
            other = known.reindex(counts.index, fill_value=0).to_numpy()
            other = other.sum(axis=1, keepdims=True) if counts.shape[1] == 1 else other
            hidden = self.cells.rows_to_hide(np.abs(counts.to_numpy() - other), hidden)
        return hidden

    @cached_property
    def totals(self) -> Counts:
        """The events and non-events of the cohort, and then of the tested patients."""
        return np.array([self.clusters[[*OUTCOMES]].sum(), self._tested.sum()])

    @property
    def sizes(self) -> Counts:
        return self.totals.sum(axis=1, keepdims=True)

    def gives_away_a_part(self, counts: Counts) -> Mask:
        """Return whether each population, or the rest of the cohort, is just a hidden hospital
        or a merged level."""
        merged = self.characteristics[self.characteristics["merged"]]
        hidden = self.clusters[self.clusters["hidden"]]
        parts = {*map(tuple, pd.concat([merged, hidden])[[*OUTCOMES]].to_numpy())} - {(0, 0)}
        return np.array(
            [not parts.isdisjoint(map(tuple, [own, self.totals[0] - own])) for own in counts], bool
        )

    @cached_property
    def characteristics(self) -> pd.DataFrame:
        """The private table, with the rows that share out the patients and those `merged`."""
        table = self.tables["describe/characteristics"]
        kind, counts = table["kind"].to_numpy(), table[[*OUTCOMES]].to_numpy()
        has_levels = table["variable"].isin(table["variable"][kind == "level"]).to_numpy()
        is_part = (kind != "item") & ~((kind == "number") & has_levels)
        merged = np.zeros(len(table), dtype=bool)
        for rows in table.groupby("variable", sort=False).indices.values():
            parts, items = rows[is_part[rows]], rows[kind[rows] == "item"]
            merged[parts] = self.cells.rows_to_hide(counts[parts], outcomes=True)
            if items.size:
                without = self.cells.is_unfit(counts[parts[0]] - counts[items])
                merged[items] = self.cells.rows_to_hide(counts[items], without, outcomes=True)
        return table.assign(is_part=is_part, merged=merged)

    @cached_property
    def hidden_blanks(self) -> set[str]:
        """The variables whose number of blanks is small, or covers for a small level."""
        table = self.characteristics
        merged = table[table["merged"] & table["is_part"]]
        sizes, is_blank = merged["n"].to_numpy(), (merged["kind"] == "missing").to_numpy()
        return {
            str(variable)
            for variable, rows in merged.groupby("variable").indices.items()
            if is_blank[rows[-1]]
            and (
                self.cells.is_small(sizes[rows[-1]])
                or self.cells.is_exposed(sizes[rows[:-1], None])
            )
        }

    @cached_property
    def rare_variables(self) -> set[str]:
        """Those that few patients have, or in which few differ, as with a rare drug."""
        table = self.characteristics
        recorded = table[table["is_part"] & (table["kind"] != "missing")].groupby("variable")["n"]
        total = recorded.sum()
        is_rare = self.cells.is_small(total) | self.cells.is_small(total - recorded.max())
        return {*total.index[is_rare], *table["variable"][self.cells.is_small(table["varied"])]}

    @cached_property
    def undescribed(self) -> set[str]:
        """The variables whose counts stay inside.

        One that groups hospitals or divides them, such as a region or a ward, would give a hidden
        hospital's counts by subtraction, or a renamed one's identity.
        """
        table = self.characteristics
        telling = self.settings.pseudonyms or not self._undescribed_clusters.empty
        return self.rare_variables | set(table["variable"][table["follows_cluster"] & telling])

    @cached_property
    def rare_levels(self) -> dict[str, set[str]]:
        """Each variable's levels that may not be named."""
        table = self.characteristics
        secret = self.cells.is_small(table["n"]) | table["variable"].isin(self.undescribed)
        rare = table[secret & table["kind"].isin(["level", "item"])]
        found = {variable: set(levels) for variable, levels in rare.groupby("variable")["level"]}
        return {variable: found.get(variable, set()) for variable in table["variable"].unique()}

    @cached_property
    def few_unscored(self) -> bool:
        """Whether a few events, or a few non-events, have no risk."""
        return bool(self.cells.is_unfit(self.totals[0] - self.totals[1]))

    def require_enough(self, table: pd.DataFrame) -> None:
        if with_non_events(table)[[*OUTCOMES]].sum().min() < self.cells.least_for_measures:
            raise WithheldError(TOO_FEW)

    def require_cohort_counts(self) -> None:
        if self.few_unscored:
            raise WithheldError(
                "a few patients with the outcome, or without it, have no risk, and this table "
                "would give their number by subtraction. Exclude them from the cohort to release it"
            )


def with_non_events(table: pd.DataFrame) -> pd.DataFrame:
    if "non_events" in table or not {"n", "events"} <= set(table):
        return table
    return table.assign(non_events=table["n"] - table["events"])


def merged_name(levels: pd.Series, sizes: pd.Series | np.ndarray) -> str:
    """Name merged levels after one that is most of a large total."""
    is_main = sizes.sum() >= _NAMED_FROM and 2 * sizes.max() > sizes.sum()
    main = levels.iloc[sizes.argmax()]
    return main + AND_OTHERS if is_main and main != OTHERS else OTHERS
