"""Emergency department attendances, each once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.readers.table import Table
from sinepost.records.adjustments import Adjustments
from sinepost.records.clock import TWO_READINGS, lacks_time_of_day, two_readings
from sinepost.records.codes import split_lists
from sinepost.records.emergency_table import CODE_LISTS, KINDS, read_roles
from sinepost.records.flow import Flow
from sinepost.records.identifiers import (
    PLACEHOLDER_BLANKED,
    ranks,
    translated,
    without_placeholders,
)
from sinepost.records.roles import no_column
from sinepost.study.extracts import EmergencyExtract

INFANT_AGE_CODES = (7001, 7007)
MAX_AGE_YEARS = 120


@dataclass(frozen=True)
class Emergency:
    attendances: pd.DataFrame
    """A column for each role that the extract has, in an order that its own has no say in."""
    record_ids: pd.DataFrame
    """The `attendance` (a position) that each `record` id stands for, duplicates' included."""
    aliases: pd.Series
    """For a person with several ids, the one that replaces each of the others."""
    flow: pd.DataFrame
    adjustments: pd.DataFrame


def read_emergency(table: Table, extract: EmergencyExtract) -> Emergency:
    adjustments = Adjustments("emergency")
    rows = read_roles(table, extract, adjustments, wanted=KINDS, required=["arrival", "site"])
    if lacks_time_of_day(rows["time"]):
        raise InputError(no_column(table.name, "emergency", "arrival_time"))
    for role in ("person", "lasting_person", "incident"):
        if role in rows:
            rows[role], blanked = without_placeholders(rows[role])
            adjustments.note(role, PLACEHOLDER_BLANKED, blanked)
    if "age" in rows:
        age = rows.pop("age")
        age = age.mask(age.between(*INFANT_AGE_CODES), 0)
        rows["age_years"] = age.where(age.between(0, MAX_AGE_YEARS))
        blanked = age.count() - rows["age_years"].count()
        adjustments.note("age", f"outside 0 to {MAX_AGE_YEARS}, so blanked", blanked)

    aliases = _aliases(rows)
    if len(aliases):
        adjustments.note("person", "a further id of one person, so replaced", len(aliases))
        rows["person"] = translated(rows["person"], aliases).fillna(rows["person"])

    flow = Flow("emergency", len(rows), start="Rows read")
    flagged = rows.pop("duplicate").eq(1) if "duplicate" in rows else np.zeros(len(rows), bool)
    rows = rows.drop(columns="lasting_person", errors="ignore")
    flow.exclude("Flagged as a duplicate", flagged)
    best = _best_copies(rows, np.asarray(flagged))
    flow.exclude("A duplicate of another attendance", best != np.arange(len(rows)))

    order = _in_order(rows)
    kept = order[flow.kept[order]]
    attendances = rows.take(kept).reset_index(drop=True)
    adjustments.note("arrival", TWO_READINGS, two_readings(attendances))
    place = np.full(len(rows), -1)
    place[kept] = np.arange(len(kept))
    ids = pd.DataFrame({"record": _column(rows, "record"), "attendance": place[best]})
    ids = ids[ids["record"].notna() & (ids["attendance"] >= 0)].drop_duplicates()
    ids = ids.sort_values(["attendance", "record"], ignore_index=True)
    return Emergency(attendances, ids, aliases, flow.table(), adjustments.table())


def _column(rows: pd.DataFrame, role: str) -> pd.Series:
    return rows[role] if role in rows else pd.Series(index=rows.index, dtype="str")


def _groups(*keys: pd.Series) -> NDArray[np.intp]:
    """Number the rows that agree on every key. A row with a blank key is a group of its own."""
    number = (
        pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys))), sort=False).ngroup()
    )
    return np.where(number.isna(), len(number) + np.arange(len(number)), number).astype(np.intp)


def _lowest_in_reach(values: NDArray[np.intp], *groupings: NDArray[np.intp]) -> NDArray[np.intp]:
    """Give each row the lowest value among those it can reach through groups that it shares."""
    while True:
        before = values
        for group in groupings:
            lowest = np.full(2 * len(values), len(values))
            np.minimum.at(lowest, group, values)
            values = lowest[group]
        if np.array_equal(values, before):
            return values


def _aliases(rows: pd.DataFrame) -> pd.Series:
    """Find the ids that share a lasting id or an attendance, and so are one person's.

    A study's ids are given by the ambulance service, which does not always know a patient again.
    """
    rows = rows[_column(rows, "person").notna()]
    person, ids = pd.factorize(_column(rows, "person"), sort=True)
    lowest = _lowest_in_reach(
        person,
        _groups(_column(rows, "lasting_person")),
        _groups(_column(rows, "record"), rows["time"]),
        person,
    )
    changed = lowest != person
    aliases = pd.Series(ids[lowest[changed]], index=ids[person[changed]], dtype="str")
    return aliases[~aliases.index.duplicated()]


def _best_copies(rows: pd.DataFrame, flagged: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return, for each row, the position of the copy of its attendance that is kept.

    Rows are copies if they share a person and an arrival minute, or a record id and an arrival,
    or if they have an id and agree in everything. The most complete is kept.
    """
    person, record = _column(rows, "person"), _column(rows, "record")
    time = rows["earliest"].fillna(pd.Timestamp(0))
    groupings = [_groups(person, rows["earliest"].dt.floor("min")), _groups(record, time)]
    if "incident" in rows:
        alike = rows[person.isna() & record.isna() & rows["incident"].notna()]
        content = _content(alike).astype("str").reindex(rows.index)
        groupings.append(_groups(content))
    copied = np.flatnonzero(np.any([np.bincount(group)[group] > 1 for group in groupings], axis=0))
    copies = rows.take(copied)
    recorded = copies.notna().sum(axis="columns").to_numpy()
    recorded = recorded + sum(split_lists(copies[f]).count(len(copies)) for f in CODE_LISTS)
    best_first = np.lexsort(
        (_content(copies), ranks(record.take(copied)), -recorded, flagged[copied])
    )
    winner = _lowest_in_reach(
        np.argsort(best_first), *(pd.factorize(group[copied])[0] for group in groupings)
    )
    best = np.arange(len(rows))
    best[copied] = copied[best_first[winner]]
    return best


def _content(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows, index=False)


def _in_order(rows: pd.DataFrame) -> NDArray[np.intp]:
    """Return the rows' order by arrival. What was done to a patient settles only the last ties."""
    first = ["earliest", *(column for column in KINDS if column in rows)]
    keys = dict.fromkeys([*first, *rows.columns])
    table = pa.Table.from_pandas(rows, preserve_index=False)
    return pc.sort_indices(table, [(key, "ascending") for key in keys]).to_numpy().astype(np.intp)
