"""What may leave of the tables on reading, linking and coding the records."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sinepost.release.cells import Counts, blanked, merge_neighbours
from sinepost.release.flow import cohort_flow, hidden_reasons
from sinepost.release.rule import Rule
from sinepost.release.screen import Screen, WithheldError

_CODED = ("non_urgent", "urgent", "unknown")
_SIDES = ("linked", "unlinked")
# A share of this many, to two places, is no more exact than a count rounded to five.
_COMPARED_FROM = 500


def _require_apart(counts: list[int], known: Counts, screen: Screen) -> None:
    if not screen.cells.is_apart(np.array([counts]), known).all():
        raise WithheldError("less the cohort, it would count the few patients who were left out")


def _rates(rates: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    totals, cells = rates.groupby("hospital")[["conveyed", "linked"]].sum(), screen.cells
    parts = totals[["linked"]].assign(unlinked=totals["conveyed"] - totals["linked"])
    hidden = cells.rows_to_hide(parts, screen.is_hidden(parts.index))
    hidden = screen.hidden_beside(parts[["linked"]], hidden)
    shown = parts.apply(cells.rounded).assign(hidden=hidden).reset_index()
    return screen.without_unnamed(blanked(shown, hidden, [*parts]), "hospital", hidden)


def _gaps(gaps: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    links, cells = gaps["links"].to_numpy(), screen.cells
    _require_apart([links.sum()], screen.sizes, screen)
    starts = merge_neighbours(links, lambda count: count > cells.profile.hide_up_to)
    if not starts.size:
        return gaps[:0]
    return gaps.iloc[starts].assign(
        to_minutes=np.maximum.reduceat(gaps["to_minutes"].to_numpy(), starts),
        links=cells.rounded(np.add.reduceat(links, starts)),
    )


def _compared(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Most of the means are shares, and the sizes differ by steps of the flow."""
    sizes = table[[f"{side}_n" for side in _SIDES]].to_numpy()
    means = table[[f"{side}_mean" for side in _SIDES]].to_numpy()
    counts = np.round(np.minimum(means, 1 - means) * sizes)
    kept = (sizes >= _COMPARED_FROM).all(axis=1) & ~screen.cells.is_unfit(counts)
    return table.assign(
        **{f"{s}_n": screen.cells.rounded(table[f"{s}_n"].round(-2)) for s in _SIDES}
    )[kept]


def _outcomes(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """A few outcomes that rest on a blank cost a hospital only that count."""
    cells, coded = screen.cells, table.set_index("cluster")[["non_urgent", "urgent"]]
    _require_apart(list(coded.sum()), screen.totals, screen)
    hidden = cells.rows_to_hide(table[[*_CODED]], screen.is_hidden(table["cluster"]))
    hidden = screen.hidden_beside(coded, hidden)
    blank = table["rests_on_blank"]
    unsplit = cells.rows_to_hide(np.column_stack([blank, table["non_urgent"] - blank]), hidden)
    shown = table.assign(
        **{name: cells.rounded(table[name]) for name in (*_CODED, "rests_on_blank")},
        linked=cells.total(table[[*_CODED]]),
        hidden=unsplit,
    )
    shown = blanked(blanked(shown, hidden, ["linked", *_CODED]), unsplit, ["rests_on_blank"])
    firm = shown["non_urgent"] - shown["rests_on_blank"]
    return screen.without_unnamed(shown.assign(firm=firm), "cluster", hidden)


def _reasons(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    counts, hidden = table["attendances"], hidden_reasons(screen)
    coded = [counts[table["outcome"] == outcome].sum() for outcome in (1, 0)]
    _require_apart(coded, screen.totals, screen)
    shown = table.assign(attendances=screen.cells.rounded(counts), hidden=hidden)
    return blanked(shown, hidden, ["attendances"])


def _adjustments(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """A value that is blanked becomes one of its variable's blanks, and may be all of them."""
    cells, described = screen.cells, screen.characteristics
    blanks = described[described["kind"] == "missing"].set_index("variable")["n"]
    variable = table["column"].map({name.casefold(): name for name in described["variable"]})
    count, closed = table["count"], screen.hidden_blanks | screen.undescribed
    hidden = cells.is_small(count) | cells.is_small(variable.map(blanks).astype(float) - count)
    hidden |= variable.isin(closed).to_numpy()
    shown = blanked(table.assign(count=cells.rounded(count), hidden=hidden), hidden, ["count"])
    return shown[~variable.isin(screen.rare_variables)]


_ADJUSTMENTS = Rule(
    "The values that were blanked or interpreted on reading, by column and reason.",
    labels=("source", "column", "reason"),
    counts=("count",),
    adds_up=False,
)
RULES = {
    "cohort/flow": Rule(
        "The records removed at each step from the files to the cohort.",
        labels=("source", "step"),
        counts=("removed", "remaining"),
        protect=cohort_flow,
    ),
    "ingest/adjustments": _ADJUSTMENTS,
    "cohort/adjustments": replace(_ADJUSTMENTS, protect=_adjustments),
    "link/rates": Rule(
        "Ambulance records linked and not linked, by the hospital that the crew named.",
        labels=("hospital",),
        counts=("linked", "unlinked"),
        derived={
            "conveyed": lambda t: t["linked"] + t["unlinked"],
            "rate": lambda t: t["linked"] / (t["linked"] + t["unlinked"]),
        },
        protect=_rates,
    ),
    "link/gaps": Rule(
        "Links by the minutes from incident to arrival, with small bins merged.",
        labels=("from_minutes", "to_minutes"),
        counts=("links",),
        protect=_gaps,
    ),
    "link/linked_against_unlinked": Rule(
        "Means and shares among linked and unlinked patients, counted to the nearest 100.",
        labels=("characteristic",),
        counts=("linked_n", "unlinked_n"),
        statistics=dict.fromkeys(["linked_mean", "unlinked_mean", "standardised_difference"], 2),
        protect=_compared,
    ),
    "outcome/by_hospital": Rule(
        "Linked attendances' outcomes at each hospital, and those that rest on a blank field.",
        labels=("cluster",),
        counts=("linked", *_CODED, "rests_on_blank"),
        derived={
            "share": lambda t: t["non_urgent"] / (t["non_urgent"] + t["urgent"]),
            "share_without_blanks": lambda t: t["firm"] / (t["firm"] + t["urgent"]),
        },
        protect=_outcomes,
    ),
    "outcome/by_reason": Rule(
        "Linked attendances by the reason for their outcome.",
        labels=("outcome", "reason"),
        counts=("attendances",),
        protect=_reasons,
    ),
    "outcome/unsubmitted": Rule(
        "The months in which a hospital did not submit a field.",
        labels=("hospital", "month", "field"),
        counts=("attendances",),
        adds_up=False,
    ),
}
