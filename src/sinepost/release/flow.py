"""Protecting the flow of records, in which each step is the difference of its neighbours."""

import numpy as np
import pandas as pd

from sinepost.release.cells import blanked
from sinepost.release.screen import Screen
from sinepost.stats.sample import Integers


def cohort_flow(flow: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    if screen.few_unscored:
        # The cohort's size is then only a stop on the way to the patients with a risk.
        last = screen.tables["evaluate/flow"].tail(1)
        ends = flow.groupby("source", sort=False)["remaining"].last()
        sources = ends.index[ends == screen.hospitals["n"].sum()]
        longer = pd.concat(
            [flow, *(last.assign(source=source) for source in sources)], ignore_index=True
        )
        return protect_flow(longer, screen).iloc[: len(flow)]
    return protect_flow(flow, screen)


def protect_flow(flow: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Hide small steps, others to cover for them, and the counts that remain between."""
    cells, links = screen.cells, screen.tables.get("link/rates")
    totals = [] if links is None else list(links[["conveyed", "linked"]].sum())
    hide_removed, hide_remaining = np.zeros((2, len(flow)), dtype=bool)
    for source, rows in flow.groupby("source", sort=False).indices.items():
        removed, remaining = flow[["removed", "remaining"]].to_numpy(np.int64)[rows].T
        # Counts that other tables give cut the flow into stretches, each with a known total.
        elsewhere = [*totals, *flow["remaining"][flow["source"] != source]]
        is_known = np.isin(remaining, elsewhere)
        stretch: Integers = np.cumsum(is_known) - is_known
        hidden = cells.rows_to_hide_within(removed, stretch)
        before, after = hidden.cumsum() > 0, hidden.cumsum() < hidden.sum()
        exposed = [
            cells.is_exposed(removed[hidden & (stretch == s), None]).any() for s in set(stretch)
        ]
        # With no step large enough to cover, the opening count goes too.
        from_start = cells.is_exposed(removed[hidden, None]).any()
        between = (before | from_start) & after & ~(is_known & (not any(exposed)))
        hide_removed[rows], hide_remaining[rows] = hidden, between | cells.is_small(remaining)
        if cells.is_small(remaining[-1]):
            hide_removed[rows], hide_remaining[rows] = removed > 0, True
    shown = flow.assign(**{name: cells.rounded(flow[name]) for name in ("removed", "remaining")})
    shown = blanked(blanked(shown, hide_removed, ["removed"]), hide_remaining, ["remaining"])
    return shown.assign(hidden=hide_removed | hide_remaining)
