"""One person under several ids, and one attendance on several rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.records.clock import lacks_time_of_day
from sinepost.records.codes import join_rows, split_lists
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.records.identifiers import ranks


def find_aliases(rows: pd.DataFrame) -> pd.Series:
    """Find the ids that share a lasting id or an attendance, and so are one person's.

    A study's ids are given by the ambulance service, which does not always know a patient again.
    """
    rows = rows[_column(rows, "person").notna()]
    person, ids = pd.factorize(_column(rows, "person"), sort=True)
    lowest = _lowest_in_reach(
        person,
        _groups(_column(rows, "lasting_person")),
        _same_record(rows),
        person,
    )
    changed = lowest != person
    aliases = pd.Series(ids[lowest[changed]], index=ids[person[changed]], dtype="str")
    return aliases[~aliases.index.duplicated()]


def best_copies(rows: pd.DataFrame, flagged: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return, for each row, the position of the copy of its attendance that is kept.

    Rows are copies if they share a person and an arrival minute, or a record id, site and arrival,
    or if they have only an incident number and agree in everything. The most complete is kept.
    """
    person, record = _column(rows, "person"), _column(rows, "record")
    groupings = [_same_record(rows)]
    if not lacks_time_of_day(rows["time"]):  # A patient may attend twice in a day.
        groupings.append(_groups(person, rows["earliest"].dt.floor("min")))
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


def differing_codes(codes: pd.Series, best: NDArray[np.intp]) -> pd.Series:
    """Return the list of all its copies' codes, for each kept row whose copies do not agree."""
    copied = np.flatnonzero(np.bincount(best)[best] > 1)
    found = split_lists(codes.take(copied))
    pairs = pd.DataFrame({"kept": best[copied][found.row], "code": found.which}).drop_duplicates()
    pairs = pairs[pairs.duplicated("kept", keep=False)]
    owner, kept = pd.factorize(pairs["kept"])
    spelt = pd.Series(found.distinct, dtype="str").take(pairs["code"])
    return join_rows(spelt, owner, len(kept)).set_axis(kept)


def _same_record(rows: pd.DataFrame) -> NDArray[np.intp]:
    """Hospitals that number their own rows reuse ids, so an id alone does not make a copy."""
    time = rows["earliest"].fillna(pd.Timestamp(0))
    return _groups(_column(rows, "record"), rows["site"].fillna(""), time)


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


def _content(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows, index=False)
