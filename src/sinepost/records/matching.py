"""The three ways of pairing ambulance records with attendances.

Each returns pairs of positions, `record` and `attendance`, and marks those that are `chosen`.
No two chosen pairs share either.
"""

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.table import open_table
from sinepost.records.clock import on_one_line, seconds
from sinepost.records.identifiers import positions, shared_numbers
from sinepost.study.linkage import Linkage, LinkTable

HOUR_SECONDS = 3600
MAX_CANDIDATES = 200


def by_person(records: pd.DataFrame, attendances: pd.DataFrame, settings: Linkage) -> pd.DataFrame:
    """Each record takes its nearest arrival. Of two that take the same one, the nearer keeps it.

    The other stays unlinked, as in the SINEPOST study. Ties go by the order of the two tables.
    """
    pairs = _within_window(records["person"], attendances["person"], records, attendances, settings)
    nearest = pairs.drop_duplicates("record").drop_duplicates("attendance")
    return pairs.assign(chosen=pairs.index.isin(nearest.index))


def by_incident(
    records: pd.DataFrame, attendances: pd.DataFrame, settings: Linkage
) -> pd.DataFrame:
    """Pair on the incident number, within the window because numbers are used again.

    An incident may have several patients. Where the person's id, the age and the hospital cannot
    tell them apart, none is linked: a guess could give one patient another's outcome.
    """
    numbers = [_as_typed(table["incident"]) for table in (records, attendances)]
    pairs = _within_window(numbers[0], numbers[1], records, attendances, settings)
    ours = records.reindex(columns=["person", "age_years", "named_site"]).take(pairs["record"])
    theirs = attendances.reindex(columns=["person", "age_years", "site"]).take(pairs["attendance"])
    ours, theirs = ours.set_axis(pairs.index), theirs.set_axis(pairs.index)

    same_person = ours["person"] == theirs["person"].astype("str")
    age_gap = (ours["age_years"] - theirs["age_years"]).abs()
    strangers = ours["person"].notna() & theirs["person"].notna() & ~same_person
    # If the ids seldom agree, each extract has its own pseudonyms, and they tell us nothing.
    strangers &= same_person.sum() > strangers.sum()
    left = pairs[same_person | ~(strangers | (age_gap > settings.max_age_gap_years))]
    # One patient's later arrival, after a transfer, is no rival to the first.
    visitor = theirs["person"].loc[left.index]
    left = left[visitor.isna() | ~left.assign(visitor=visitor).duplicated(["record", "visitor"])]
    for agrees in (same_person, ours["named_site"] == theirs["site"]):
        sure = left[agrees.loc[left.index]]
        beaten = left["record"].isin(sure["record"]) | left["attendance"].isin(sure["attendance"])
        left = left[agrees.loc[left.index] | ~beaten]
    return pairs.assign(chosen=pairs.index.isin(_unrivalled(left).index))


def by_table(records: pd.DataFrame, record_ids: pd.DataFrame, source: LinkTable) -> pd.DataFrame:
    """Take another's links. A pair whose record or attendance is not here has -1 for it."""
    columns = [source.ambulance, source.emergency]
    given = open_table(source, columns).read(dict.fromkeys(columns, "text"))
    given = pd.DataFrame({"key": given[source.ambulance], "id": given[source.emergency]})
    found = given.merge(record_ids.rename(columns={"record": "id"}), on="id", how="left")
    pairs = pd.DataFrame(
        {
            "record": positions(found["key"], records["key"]),
            "attendance": found["attendance"].fillna(-1).astype("int64"),
        }
    )
    whole = pairs[(pairs >= 0).all(axis="columns")].drop_duplicates()
    return pairs.assign(chosen=pairs.index.isin(_unrivalled(whole).index))


def _unrivalled(pairs: pd.DataFrame) -> pd.DataFrame:
    rivalled = pairs.duplicated("record", keep=False) | pairs.duplicated("attendance", keep=False)
    return pairs[~rivalled]


def _as_typed(incidents: pd.Series) -> pd.Series:
    """Receptionists type the number by hand, with or without its punctuation and zeros."""
    plain = incidents.str.replace(r"[^0-9A-Z]", "", regex=True).str.lstrip("0")
    return plain.mask(plain == "")


def gaps_in_seconds(
    records: pd.DataFrame, attendances: pd.DataFrame, pairs: pd.DataFrame
) -> pd.Series:
    """Return the time from incident to arrival. Of two readings, the shortest over 0 is taken."""
    readings = ("earliest", "latest")
    starts = [seconds(records[reading])[pairs["record"]] for reading in readings]
    ends = [seconds(attendances[reading])[pairs["attendance"]] for reading in readings]
    gaps = np.array([end - start for start in starts for end in ends])
    shortest = np.where(gaps > 0, gaps, np.inf).min(axis=0)
    return pd.Series(np.where(np.isinf(shortest), gaps.max(axis=0), shortest), index=pairs.index)


def _within_window(
    our_ids: pd.Series,
    their_ids: pd.Series,
    records: pd.DataFrame,
    attendances: pd.DataFrame,
    settings: Linkage,
) -> pd.DataFrame:
    """Return every pair with one id and an arrival in the window, nearest first."""
    window = settings.window_hours * HOUR_SECONDS
    ours, theirs = shared_numbers(our_ids, their_ids)
    start, end = seconds(records["earliest"]), seconds(attendances["earliest"])
    asking = np.flatnonzero((ours >= 0) & ~np.isnan(start))
    offered = np.flatnonzero((theirs >= 0) & ~np.isnan(end))

    line = on_one_line(theirs[offered], end[offered])
    order = np.argsort(line)
    line, place = line[order], on_one_line(ours[asking], start[asking])
    # The search reaches an hour further each way, for the times that have two readings.
    first = np.searchsorted(line, place - HOUR_SECONDS)
    counts = np.searchsorted(line, place + int(window) + HOUR_SECONDS, "right") - first
    if counts.max(initial=0) > MAX_CANDIDATES:
        raise InputError(
            f"One {settings.by} id has {counts.max():,} arrivals within hours of each other, and "
            f"the limit is {MAX_CANDIDATES}. If it stands for 'not known', list it under "
            "extracts.emergency.missing_in."
        )
    nth = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    pairs = pd.DataFrame(
        {
            "record": np.repeat(asking, counts),
            "attendance": offered[order[np.repeat(first, counts) + nth]],
        }
    )
    gap = gaps_in_seconds(records, attendances, pairs)
    pairs = pairs.assign(gap=gap)[(gap > 0) & (gap < window)]
    return pairs.sort_values(["gap", "record", "attendance"], ignore_index=True).drop(columns="gap")
