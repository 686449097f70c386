"""How well the two extracts were linked."""

import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.drawing import ACCENT, new_axes, tick_numbers
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    capital,
    counts,
    listed,
    number,
    numbers,
    percent,
    texts,
    that_apply,
    whole,
)

POOR_LINKAGE = 0.9
REAL_DIFFERENCE = 0.1
"""Of standardised differences (Austin, Stat Med 2009;28:3083)."""

_LINKS = {"conveyed": "Conveyed", "linked": "Linked", "other_site": "To another site"}
_CHARACTERISTICS = {
    "age_years": "age in years",
    "previous_contact_24h": "contact in the last 24 hours",
}


def section(sources: Sources) -> Section | None:
    blocks: list[Block] = []
    concerns = []
    if (rates := sources.get("link/rates")) is not None:
        conveyed, linked = rates[["conveyed", "linked"]].sum()
        share = linked / conveyed if conveyed else float("nan")
        blocks.append(
            f"Of {whole(conveyed)} ambulance records of patients taken to an emergency "
            f"department, {whole(linked)} ({percent(share)}) were linked to an attendance."
            + " That leaves out the hidden counts."
            * bool(rates["linked"].isna().any())
        )
        blocks += [_rates(rates, by) for by in ("hospital", "month") if by in rates]
        concerns += that_apply(
            {
                f"Only {percent(share, 0)} of conveyed patients were linked to an attendance. The "
                "rest have no outcome, and the model is untested on them.": share < POOR_LINKAGE
            }
        )
    if (compared := sources.get("link/linked_against_unlinked")) is not None:
        compared = compared[compared["linked_n"] > 0]
        names = compared["characteristic"].replace(_CHARACTERISTICS).str.replace("=", ": ")
        blocks.append(_comparison(names, compared))
        if differing := list(names[compared["standardised_difference"].abs() > REAL_DIFFERENCE]):
            concerns.append(
                f"Linked and unlinked patients differ in {listed(differing)}, so the cohort "
                "may not represent all who are conveyed."
            )
    if (gaps := sources.get("link/gaps")) is not None:
        legend = "A tail that dies away before the linkage window ends suggests few false links."
        title = "Time from incident to arrival in linked records"
        blocks.append(Figure("linkage-gaps", title, legend, lambda: _histogram(gaps), gaps))
    return Section("linkage", "Linkage", blocks, concerns=concerns) if blocks else None


def _rates(rates: pd.DataFrame, by: str) -> Table:
    totals = rates.groupby(by)[[name for name in _LINKS if name in rates]].sum(min_count=1)
    shares = totals["linked"] / totals["conveyed"]
    columns: Columns = {
        capital(by): texts(totals.index),
        **{_LINKS[name]: counts(total) for name, total in totals.items()},
        "Share linked": [Cell(percent(share), share=share) for share in shares],
    }
    return Table(f"linkage-by-{by}", f"Linkage by {by}", columns, folded=True)


def _comparison(names: pd.Series, compared: pd.DataFrame) -> Table:
    def side(name: str) -> list[Cell]:
        rows = zip(
            compared["characteristic"], compared[f"{name}_mean"], compared[f"{name}_n"], strict=True
        )
        return [
            Cell(number(mean, 1) if what == "age_years" else percent(mean, 0), f"of {whole(n)}")
            for what, mean, n in rows
        ]

    columns: Columns = {
        "Mean or share": [capital(name) for name in names],
        "Linked": side("linked"),
        "Unlinked": side("unlinked"),
        "Standardised difference": numbers(compared["standardised_difference"], 2),
    }
    note = (
        f"A standardised difference beyond {REAL_DIFFERENCE} either way is usually taken to matter."
    )
    return Table("linked-against-unlinked", "Linked and unlinked patients", columns, note)


def _histogram(gaps: pd.DataFrame) -> Axes:
    axes = new_axes(2.6, left=0.85)
    edges = gaps[["from_minutes", "to_minutes"]].to_numpy(float) / 60
    links = gaps["links"].to_numpy(float, na_value=0)
    axes.bar(edges[:, 0], links, edges[:, 1] - edges[:, 0], align="edge", color=ACCENT, ec="white")
    axes.set(xlabel="Hours", ylabel="Links")
    tick_numbers(axes.xaxis)
    tick_numbers(axes.yaxis)
    return axes
