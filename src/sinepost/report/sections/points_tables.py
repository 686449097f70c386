"""The tables that set out a points score."""

import math

import pandas as pd

from sinepost.report import wording as w
from sinepost.report.blocks import Table
from sinepost.report.errors import ACCURACIES
from sinepost.report.sources import Sources
from sinepost.study.points import Points


def points(sources: Sources, settings: Points) -> Table | None:
    if (table := sources.get("points/points")) is None:
        return None
    names = table["variable"].map(sources.label).mask(table["variable"].duplicated(), "")
    ratios = w.estimates(table.rename(columns={"odds_ratio": "estimate"}), "estimate", 2)
    notes = zip(table["note"], ratios, strict=True)
    return Table(
        "points-card",
        "The final score",
        {
            "Item": w.texts(names),
            "Answer": w.texts(table["level"]),
            "Points": w.numbers(table["points"], 0),
            "Coefficient": w.numbers(table["coefficient"], 2),
            "Odds ratio (95% CI)": [
                "Reference" if w.text(note) == "reference" else cell for note, cell in notes
            ],
        },
        note=f"A point is {settings.unit:g} on the log odds, so it multiplies the odds by about "
        f"{math.exp(settings.unit):.2f}. An answer too rare to have a coefficient "
        "of its own scores as the commonest. The intervals ignore how the items and bands were "
        f"chosen, and that patients share {sources.unit}s, so they are too narrow.",
        words=["Answer"],
    )


def bands(sources: Sources) -> Table | None:
    if (table := sources.get("points/bands")) is None:
        return None
    return Table(
        "points-bands",
        "Held-out patients by band of risk",
        {
            "Band": w.texts(table["band"]),
            "Total": list(map(_totals, table["lowest"], table["highest"])),
            "Patients": w.counts(table["n"]),
            "Mean risk": w.percents(table["mean_risk"]),
            "Observed (95% CI)": w.estimates(table, "observed", 1, shares=True),
        },
        note="Totals are the final card’s. Each patient’s risk came from a card that was derived "
        "without them.",
    )


def cut_offs(sources: Sources) -> Table | None:
    if (table := sources.get("points/cut_offs")) is None:
        return None
    return Table(
        "points-cut-offs",
        "Flagging patients at a total or more",
        {
            "Total": w.numbers(table["score"], 0),
            "Risk": w.percents(table["risk"]),
            **{
                label: w.estimates(table, rate, 1, shares=True)
                for rate, label in ACCURACIES.items()
            },
        },
        note="Among held-out patients, with 95% intervals. Their own cards were cut at the same "
        "risk. A cut-off that is picked from this table needs testing on new patients.",
        folded=True,
    )


def stability(sources: Sources) -> Table | None:
    if (table := sources.get("points/stability")) is None:
        return None
    chosen = zip(table["chosen"], table["hold_outs"], strict=True)
    return Table(
        "points-stability",
        "How often each item was chosen",
        {
            "Item": [sources.label(name) for name in table["variable"]],
            "Held-out cards": [f"{w.whole(some)} of {w.whole(cards)}" for some, cards in chosen],
            "Final card": ["Yes" if on_card else "No" for on_card in table["on_card"]],
        },
        folded=True,
    )


def _totals(lowest: float, highest: float) -> str:
    if pd.isna(lowest):
        return w.BLANK if pd.isna(highest) else f"{w.number(highest, 0)} or less"
    if pd.isna(highest):
        return f"{w.number(lowest, 0)} or more"
    return w.number(lowest, 0) if lowest == highest else w.span(lowest, highest, 0)
