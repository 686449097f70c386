"""Emergency department attendances, each once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.readers.table import Table
from sinepost.records.adjustments import Adjustments
from sinepost.records.ages import AGE_RANGE
from sinepost.records.clock import TWO_READINGS, two_readings
from sinepost.records.duplicates import best_copies, differing_codes, find_aliases
from sinepost.records.emergency_table import KINDS, read_roles
from sinepost.records.flow import Flow
from sinepost.records.identifiers import PLACEHOLDER_BLANKED, translated, without_placeholders
from sinepost.study.extracts import EmergencyExtract

INFANT_AGE_CODES = (7001, 7007)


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
    for role in ("person", "lasting_person", "incident"):
        if role in rows:
            rows[role], blanked = without_placeholders(rows[role])
            adjustments.note(role, PLACEHOLDER_BLANKED, blanked)
    if "sex" in rows:
        rows["sex"] = rows["sex"].astype("str")  # pyarrow cannot sort a table by a categorical
    if "age" in rows:
        age = rows.pop("age")
        age = age.mask(age.between(*INFANT_AGE_CODES), 0)
        rows["age_years"] = age.where(age.between(*AGE_RANGE))
        blanked = age.count() - rows["age_years"].count()
        adjustments.note_outside("age", AGE_RANGE, blanked)

    aliases = find_aliases(rows)
    if len(aliases):
        adjustments.note("person", "a further id of one person, so replaced", len(aliases))
        rows["person"] = translated(rows["person"], aliases).fillna(rows["person"])

    flow = Flow("emergency", len(rows), start="Rows read")
    flagged = rows.pop("duplicate").eq(1) if "duplicate" in rows else np.zeros(len(rows), bool)
    rows = rows.drop(columns="lasting_person", errors="ignore")
    flow.exclude("Flagged as a duplicate", flagged)
    best = best_copies(rows, np.asarray(flagged))
    flow.exclude("A duplicate of another attendance", best != np.arange(len(rows)))
    # A patient who was admitted on any copy must not pass for one who went home.
    for field in rows.columns.intersection(["status", "destination"]):
        joined = differing_codes(rows[field].mask(flagged), best)
        rows.loc[joined.index, field] = joined
        adjustments.note(field, "duplicates differ, so each one's code was kept", len(joined))

    order = _in_order(rows)
    kept = order[flow.kept[order]]
    attendances = rows.take(kept).reset_index(drop=True)
    adjustments.note("arrival", TWO_READINGS, two_readings(attendances))
    place = np.full(len(rows), -1)
    place[kept] = np.arange(len(kept))
    ids = pd.DataFrame({"record": rows.get("record"), "attendance": place[best]})
    ids = ids.astype({"record": "str"})
    ids = ids[ids["record"].notna() & (ids["attendance"] >= 0)].drop_duplicates()
    ids = ids.sort_values(["attendance", "record"], ignore_index=True)
    return Emergency(attendances, ids, aliases, flow.table(), adjustments.table())


def _in_order(rows: pd.DataFrame) -> NDArray[np.intp]:
    """Return the rows' order by arrival. What was done to a patient settles only the last ties."""
    first = ["earliest", *(column for column in KINDS if column in rows)]
    keys = dict.fromkeys([*first, *rows.columns])
    table = pa.Table.from_pandas(rows, preserve_index=False)
    return pc.sort_indices(table, [(key, "ascending") for key in keys]).to_numpy().astype(np.intp)
