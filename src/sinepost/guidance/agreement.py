"""How well the two extracts link, and whether linked records tell the same story."""

import pandas as pd

from sinepost.guidance.concerns import Concerns
from sinepost.records.ingest import Ingested
from sinepost.records.linkage_quality import NOT_RECORDED

MOST_UNLINKED = 0.2
MOST_UNLINKED_OVER_USUAL = 0.1
MOST_DISAGREEING = 0.05
NOTABLE_DIFFERENCE = 0.1
_FEWEST_TO_COMPARE = 400  # with fewer, chance alone gives a standardised difference of 0.1
# The NHS codes 1 and 2. Any other value, such as unknown, disagrees with nothing.
_SEXES = dict.fromkeys(["1", "m", "male"], "male") | dict.fromkeys(["2", "f", "female"], "female")
COMPARED = {"age": "ages", "sex": "sexes", "site": "hospitals"}


def agreement(ingested: Ingested, links: pd.DataFrame, max_age_gap_years: float) -> pd.DataFrame:
    """Count, by the department's site, the links that can be compared and those that differ."""
    links = links[links["attendance"] >= 0].reset_index(drop=True)
    crew, department = (
        table.reindex(columns=["age_years", "sex"]).take(rows).reset_index(drop=True)
        for table, rows in [
            (ingested.records, links["record"]),
            (ingested.attendances, links["attendance"]),
        ]
    )
    pairs = {
        "age": (crew["age_years"], department["age_years"]),
        "sex": tuple(side["sex"].astype("str").map(_SEXES) for side in (crew, department)),
        "site": (links["destination_site"], links["site"]),
    }
    counts = {"cluster": links["site"].fillna(links["destination_site"]).fillna(NOT_RECORDED)}
    for name, (ours, theirs) in pairs.items():
        differ = (ours - theirs).abs() > max_age_gap_years if name == "age" else ours != theirs
        counts[f"{name}_compared"] = ours.notna() & theirs.notna()
        counts[f"{name}_differs"] = counts[f"{name}_compared"] & differ
    return pd.DataFrame(counts).groupby("cluster", as_index=False).sum()


def note_disagreement(table: pd.DataFrame, concerns: Concerns) -> None:
    counts = table.set_index("cluster")
    for name, plural in COMPARED.items():
        concerns.where_common(
            f"Linked records give different {plural}",
            counts[f"{name}_differs"],
            counts[f"{name}_compared"],
            MOST_DISAGREEING,
            "Some links may join different patients. Check the ids and the columns' mapping.",
        )


def note_unlinked(rates: pd.DataFrame, compared: pd.DataFrame, concerns: Concerns) -> None:
    """`rates` are by hospital and month; `compared` sets the linked against the unlinked."""
    counts = rates.groupby("cluster")[["conveyed", "linked"]].sum()
    unlinked = counts["conveyed"] - counts["linked"]
    usual = unlinked.sum() / counts["conveyed"].sum()
    concerns.where_common(
        f"Far more conveyed patients are unlinked than the {usual:.0%} overall",
        unlinked,
        counts["conveyed"],
        usual + MOST_UNLINKED_OVER_USUAL,
        "Check that the emergency extract covers these hospitals and dates.",
    )
    if usual > MOST_UNLINKED:
        concerns.lines.append(
            f"Only {1 - usual:.0%} of the patients conveyed to an emergency department are linked. "
            "The flow of records gives the reasons."
        )
    enough = compared[["linked_n", "unlinked_n"]].min(axis="columns") >= _FEWEST_TO_COMPARE
    unlike = compared[enough & (compared["standardised_difference"].abs() > NOTABLE_DIFFERENCE)]
    concerns.add(
        "Linked and unlinked patients differ, by a standardised difference",
        [
            f"{row.characteristic} ({row.standardised_difference:.2f})"
            for row in unlike.itertuples()
        ],
        "The model may suit the unlinked less well.",
    )
