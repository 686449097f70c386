"""Protecting a flow of records, in which each step is the difference of its neighbours."""

import numpy as np
import pandas as pd

from sinepost.release.cells import blanked
from sinepost.release.screen import Screen
from sinepost.stats.sample import Integers, Mask


def cohort_flow(flow: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    cohort, tested = screen.sizes.ravel()
    if screen.cells.is_small(cohort - tested):
        # The cohort's size is then only a stop on the way to the patients with a risk.
        last = screen.tables["evaluate/flow"].tail(1)
        ends = flow.groupby("source", sort=False)["remaining"].last()
        further = [last.assign(source=source) for source in ends.index[ends == cohort]]
        return protect_flow(pd.concat([flow, *further], ignore_index=True), screen)[: len(flow)]
    return protect_flow(flow, screen)


def analysis_flow(flow: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """It starts from the cohort, whose size is known, so an end that is near it must go."""
    screen.require_cohort_counts()
    shown, end = protect_flow(flow, screen), flow[["remaining"]].to_numpy()[-1:]
    is_exposed = screen.cells.is_exposed(flow[["removed"]][shown["removed"].isna()].to_numpy())
    if is_exposed.any() or not screen.cells.is_apart(end, screen.sizes).all():
        return blanked(shown, True, ["remaining"]).assign(hidden=True)
    return shown


def hidden_reasons(screen: Screen) -> Mask:
    """Return the rows to hide of `outcome/by_reason`."""
    reasons = screen.tables["outcome/by_reason"]
    return screen.cells.rows_to_hide_within(reasons["attendances"], reasons["outcome"].fillna(-1))


def protect_flow(flow: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Hide small steps, others to cover for them, and the counts that remain between."""
    cells, links = screen.cells, screen.tables.get("link/rates")
    totals = [] if links is None else list(links[["conveyed", "linked"]].sum())
    untold, is_secret = _beside_the_reasons(flow, screen)
    hide_removed, hide_remaining = np.zeros((2, len(flow)), dtype=bool)
    for source, rows in flow.groupby("source", sort=False).indices.items():
        removed, remaining = flow[["removed", "remaining"]].to_numpy(np.int64)[rows].T
        # Counts that other tables give cut the flow into stretches, each with a known total.
        elsewhere = [*totals, *flow["remaining"][flow["source"] != source]]
        is_known = np.isin(remaining, elsewhere)
        stretch: Integers = np.cumsum(is_known) - is_known
        hidden = cells.rows_to_hide_within(untold[rows], stretch) | is_secret[rows]
        hidden = cells.rows_to_hide_within(removed, stretch, hidden)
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


def _beside_the_reasons(flow: pd.DataFrame, screen: Screen) -> tuple[Integers, Mask]:
    """Return what each step adds to `outcome/by_reason`, and whether that table hides it.

    That table counts each reason for an unknown outcome too, before anyone was ruled ineligible.
    So such a step covers for no other, and may differ from its reason by a few.
    """
    untold, is_secret = flow["removed"].to_numpy(np.int64, copy=True), np.zeros(len(flow), bool)
    if (reasons := screen.tables.get("outcome/by_reason")) is not None:
        unknown = reasons.assign(hidden=hidden_reasons(screen))[reasons["outcome"].isna()]
        for reason, count, hidden in unknown[["reason", "attendances", "hidden"]].to_numpy():
            steps = flow["step"].str.endswith(f": {reason}").to_numpy()
            gaps = count - untold[steps]
            untold[steps], is_secret[steps] = gaps * screen.cells.is_small(gaps), hidden
    return untold, is_secret
