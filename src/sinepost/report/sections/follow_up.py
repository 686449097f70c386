"""An outcome that was found in linked records, and the faults in those records."""

import pandas as pd

from sinepost.report.blocks import Section, Table
from sinepost.report.sources import Sources
from sinepost.report.wording import BLANK, capital, counts, listed, texts


def section(sources: Sources) -> Section | None:
    if (events := sources.get("cohort/events")) is None:
        return None
    quality, unsent = sources.get("cohort/record_quality"), sources.get("cohort/unsent_months")
    concerns = []
    if unsent is not None:
        concerns.append(
            f"Linked records seem not to have been sent for some months at "
            f"{listed(unsent['cluster'].unique())}. Those episodes’ outcomes are unknown."
        )
    method = (
        "The outcome was found in each patient’s dated records, by code lists that name their "
        "system. It was unknown, whether or not an event was seen, if the records did not cover "
        f"the whole window or were not sent for that {sources.unit} and month."
    )
    blocks = [
        _events(events),
        None if quality is None else _quality(quality),
        None if unsent is None else _unsent(unsent, sources),
    ]
    return Section(
        "follow-up", "Outcome from linked records", blocks, {}, concerns, {"Follow-up": method}
    )


def _events(events: pd.DataFrame) -> Table:
    if len(events) == 2:  # The outcome is its one event.
        events = events[:1]
    columns = {
        "Event": [
            capital(name.replace("_", " ")) or "Any of these" for name in texts(events["event"])
        ],
        "System": [name or BLANK for name in texts(events["system"])],
        "Codes": [codes or BLANK for codes in texts(events["codes"])],
        "Episodes": counts(events["primary"]),
        "More by a secondary diagnosis": counts(events["only_secondary"]),
    }
    note = "The last column counts in the outcome only with 'position: any'."
    caption = "Episodes with an event in their window"
    return Table("follow-up-events", caption, columns, note, words=["System", "Codes"])


def _quality(quality: pd.DataFrame) -> Table:
    columns = {
        "Check": texts(quality["check"]),
        "File": texts(quality["source"]),
        "Records": counts(quality["records"]),
    }
    return Table("follow-up-quality", "Checks on the linked records", columns, words=["File"])


def _unsent(unsent: pd.DataFrame, sources: Sources) -> Table:
    places = unsent.groupby(["cluster", "source"])["month"].agg(listed).reset_index()
    columns = {
        capital(sources.unit): texts(places["cluster"]),
        "File": texts(places["source"]),
        "Months": texts(places["month"]),
    }
    caption = "Months with far too few linked records"
    return Table("follow-up-unsent", caption, columns, words=["File", "Months"])
