"""How far the coded outcome can be trusted."""

import pandas as pd

from sinepost.report.blocks import Block, Section, Table
from sinepost.report.sources import Sources
from sinepost.report.wording import capital, counted, counts, percent, percents, texts, that_apply

MANY_UNKNOWN = 0.05
MANY_ON_BLANKS = 0.1


def section(sources: Sources) -> Section | None:
    blocks: list[Block] = []
    concerns = []
    if (reasons := sources.get("outcome/by_reason")) is not None:
        blocks.append(_reasons(reasons))
    if (hospitals := sources.get("outcome/by_hospital")) is not None:
        blocks.append(_hospitals(hospitals))
        concerns += _doubts(hospitals)
    if (unsubmitted := sources.get("outcome/unsubmitted")) is not None:
        caption = "Fields that a hospital did not submit, which made its outcomes unknown"
        blocks.append(_as_it_is("outcome-unsubmitted", caption, unsubmitted))
        concerns.append(
            f"{counted(unsubmitted['hospital'].nunique(), 'hospital')} did not submit a field that "
            "the outcome needs, for some or all of the time. Those attendances were left out."
        )
    if (codes := sources.get("outcome/unknown_codes")) is not None:
        blocks.append(_as_it_is("outcome-codes", "Codes that were not recognised", codes))
    return (
        Section("outcome", "Quality of the outcome", blocks, concerns=concerns) if blocks else None
    )


def _reasons(reasons: pd.DataFrame) -> Table:
    outcomes = {0: "Urgent", 1: "Non-urgent"}
    columns = {
        "Reason": [capital(reason) for reason in texts(reasons["reason"])],
        "Outcome": [outcomes[code] if pd.notna(code) else "Unknown" for code in reasons["outcome"]],
        "Attendances": counts(reasons["attendances"]),
    }
    caption = "Why each linked attendance was coded as it was, before any was ruled ineligible"
    return Table("outcome-reasons", caption, columns, words=["Outcome"])


def _hospitals(hospitals: pd.DataFrame) -> Table:
    counted_columns = {
        "Linked": "linked",
        "Non-urgent": "non_urgent",
        "Urgent": "urgent",
        "Unknown": "unknown",
    }
    columns = {
        "Hospital": texts(hospitals["cluster"]),
        **{heading: counts(hospitals[name]) for heading, name in counted_columns.items()},
        "Share non-urgent": percents(hospitals["share"]),
        "Without blanks": percents(hospitals["share_without_blanks"]),
    }
    note = (
        "The last column is the share if a blank list of investigations or treatments were read "
        "as unknown, not as none."
    )
    return Table("outcome-by-hospital", "The outcome by hospital", columns, note, folded=True)


def _doubts(hospitals: pd.DataFrame) -> list[str]:
    totals = hospitals[["linked", "unknown", "non_urgent", "rests_on_blank"]].sum()
    unknown = totals["unknown"] / max(totals["linked"], 1)
    on_blanks = totals["rests_on_blank"] / max(totals["non_urgent"], 1)
    return that_apply(
        {
            f"The outcome could not be coded for {percent(unknown, 0)} of linked attendances.": (
                unknown > MANY_UNKNOWN
            ),
            f"{percent(on_blanks, 0)} of non-urgent attendances are so only because a blank field "
            "was read as nothing done. If those fields were simply not filled in, some of these "
            "patients needed the hospital.": on_blanks > MANY_ON_BLANKS,
        }
    )


def _as_it_is(name: str, caption: str, table: pd.DataFrame) -> Table:
    words = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
    columns = {capital(c): (texts if c in words else counts)(table[c]) for c in table}
    return Table(name, caption, columns, words=[capital(c) for c in words[1:]], folded=True)
