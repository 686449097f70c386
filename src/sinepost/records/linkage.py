"""One-to-one links from ambulance records to emergency department attendances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.labels import folded
from sinepost.records.clock import lacks_time_of_day
from sinepost.records.flow import Flow
from sinepost.records.identifiers import translated
from sinepost.records.matching import by_incident, by_person, by_table, gaps_in_seconds
from sinepost.records.roles import no_column
from sinepost.study.linkage import Linkage
from sinepost.study.predictors import matching


@dataclass(frozen=True)
class Linked:
    links: pd.DataFrame
    """A row for each record that was conveyed to an emergency department: its position `record`,
    its `attendance` (-1 if unlinked), `gap_minutes`, the `site` that the department recorded and
    the `destination_site` that the crew did."""
    flow: pd.DataFrame


def link(
    records: pd.DataFrame, attendances: pd.DataFrame, record_ids: pd.DataFrame, settings: Linkage
) -> Linked:
    """Link the tables of `Ingested`."""
    _require_columns(records, attendances, settings)
    flow = Flow("ambulance", len(records))
    if "conveyed" in records:
        flow.exclude("Not conveyed", records["conveyed"] == 0)
        flow.exclude("Not known to have been conveyed", records["conveyed"].isna())
    if "department" in records:
        named = records["department"].dropna().unique()
        emergency = [
            n for pattern in settings.departments for n in matching(folded(pattern), named)
        ]
        elsewhere = records["department"].notna() & ~records["department"].isin(emergency)
        flow.exclude("Taken to another department", elsewhere)
    conveyed = np.flatnonzero(flow.kept)
    ours = records.take(conveyed).reset_index(drop=True)

    theirs = Flow("emergency", len(attendances))
    other_flows = []
    if settings.table:
        pairs = by_table(ours, record_ids, settings.table)
        other_flows.append(_flow_of_table(pairs))
        pairs = pairs[(pairs["record"] >= 0) & (pairs["attendance"] >= 0)]
        unmatched = "No attendance in the link table"
    else:
        flow.exclude(f"No {settings.by} id", records[settings.by].isna())
        flow.exclude("No incident time", records["time"].isna())
        theirs.exclude(f"The attendance has no {settings.by} id", attendances[settings.by].isna())
        theirs.exclude("No arrival time", attendances["time"].isna())
        pairs = (by_person if settings.by == "person" else by_incident)(ours, attendances, settings)
        unmatched = f"No attendance within {settings.window_hours:g} hours"
    chosen = pairs[pairs["chosen"]]
    if chosen.empty:
        raise InputError(_nothing_linked(len(ours), settings))
    everyone = np.arange(len(records))
    flow.exclude(unmatched, ~np.isin(everyone, conveyed[pairs["record"]]))
    contested = (
        "The attendance is nearer to another record"
        if settings.by == "person"
        else "Could not be matched to one attendance alone"
    )
    flow.exclude(contested, ~np.isin(everyone, conveyed[chosen["record"]]))

    theirs.exclude(
        "No ambulance record", ~np.isin(np.arange(len(attendances)), chosen["attendance"])
    )
    flows = pd.concat([flow.table(), theirs.table(), *other_flows], ignore_index=True)
    return Linked(_links(ours, attendances, chosen).assign(record=conveyed), flows)


def _require_columns(records: pd.DataFrame, attendances: pd.DataFrame, settings: Linkage) -> None:
    needs = [("emergency", attendances, "record")]
    if settings.by != "table":
        needs = [("ambulance", records, settings.by), ("emergency", attendances, settings.by)]
    absent = [
        (extract, role)
        for extract, table, role in needs
        if role not in table or (len(table) and not table[role].count())
    ]
    if settings.by != "table":
        clocks = [("ambulance", records, "time_of_day"), ("emergency", attendances, "arrival_time")]
        absent += [(name, role) for name, table, role in clocks if lacks_time_of_day(table["time"])]
    if absent:
        advice = " Or choose another linkage.by."
        raise InputError(*(no_column(f"The {e} extract", e, role) + advice for e, role in absent))


def _nothing_linked(conveyed: int, settings: Linkage) -> str:
    if not conveyed:
        return (
            "No ambulance record was conveyed to an emergency department. Check the `conveyed` "
            "column, and that linkage.departments lists what crews call that department."
        )
    return (
        f"None of {conveyed:,} conveyed records links by {settings.by}. Check that the files hold "
        "the same kind of id, with the same letter case and leading zeros, and the same dates. "
        "To match on other columns, name them under `columns` in each extract."
    )


def _flow_of_table(pairs: pd.DataFrame) -> pd.DataFrame:
    flow = Flow("link table", len(pairs), start="Pairs read")
    flow.exclude("No such record conveyed to an emergency department", pairs["record"] < 0)
    flow.exclude("No such attendance", pairs["attendance"] < 0)
    flow.exclude("Repeated, or not one to one", ~pairs["chosen"])
    return flow.table()


def _links(records: pd.DataFrame, attendances: pd.DataFrame, chosen: pd.DataFrame) -> pd.DataFrame:
    gaps = gaps_in_seconds(records, attendances, chosen) / 60
    if lacks_time_of_day(records["time"]) or lacks_time_of_day(attendances["time"]):
        gaps *= np.nan
    found = chosen.assign(gap_minutes=gaps).set_index("record").reindex(records.index)
    attendance = found["attendance"].fillna(-1).astype("int64")
    site = pd.Series(attendances["site"].array.take(attendance.to_numpy(), allow_fill=True))
    learnt = translated(records["destination"], _usual_sites(records["destination"], site))
    return pd.DataFrame(
        {
            "record": records.index,
            "attendance": attendance,
            "gap_minutes": found["gap_minutes"],
            "site": site,
            "destination_site": records["named_site"].fillna(learnt),
        }
    )


def _usual_sites(destination: pd.Series, site: pd.Series) -> pd.Series:
    """Return the site that each destination stands for, where nine in ten of its links agree."""
    counts = pd.DataFrame({"destination": destination, "site": site}).value_counts()
    usual = counts[counts >= 0.9 * counts.groupby(level="destination").transform("sum")]
    return usual.reset_index().set_index("destination")["site"]
