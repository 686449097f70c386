"""Hospitals, and months of them, that did not submit a field.

Blank investigations there do not mean that none was done. Nor can the attendances that other
fields show to be urgent be kept: the hospital would seem to have no others. A hospital
with a handful of attendances is spared that, as its blanks could be chance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.records.clock import months
from sinepost.records.coded_fields import Field, Mask
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.study.outcome import Outcome

# In a spell of months with fewer attendances, blanks throughout could be chance.
MIN_ATTENDANCES_A_SPELL = 10


class Unsubmitted(NamedTuple):
    silent: dict[str, Mask]
    """For each field, the attendances of hospitals or months that did not submit it."""
    doubtful: dict[str, Mask]
    """The same, in hospitals too small to tell: the attendances whose field is blank."""
    months: pd.DataFrame


def find_unsubmitted(
    attendances: pd.DataFrame, fields: dict[str, Field], settings: Outcome
) -> Unsubmitted:
    """Judge each hospital on its own rows alone, in the departments that the definition covers."""
    covered = np.ones(len(attendances), dtype=bool)
    if settings.departments == "type_1":
        covered = fields["department"].has("type_1")
    needed = [*CODE_LISTS, "status", "category"]
    if "destination" in fields and settings.destinations != "any":
        needed.append("destination")

    grouped = _places(attendances).groupby(["hospital", "month"], dropna=False)
    cell, cells = grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False)
    hospital = pd.factorize(cells["hospital"], use_na_sentinel=False)[0]
    silent, doubtful, tables = {}, {}, []
    for name in needed:
        expected = fields[name].expected
        total = np.bincount(cell[covered & expected], minlength=len(cells))
        few = np.bincount(hospital, total)[hospital] < MIN_ATTENDANCES_A_SPELL
        informative = covered & expected & fields[name].informative
        recorded = np.bincount(cell[informative], minlength=len(cells))
        surplus = recorded - settings.min_recorded_share * total
        spell = np.cumsum(np.diff(2 * hospital + (surplus < 0), prepend=-1) != 0)  # months in a row
        stopped = (surplus < 0) & (np.bincount(spell, total)[spell] >= MIN_ATTENDANCES_A_SPELL)
        # The other months are judged together, so that a hospital's good ones still count.
        never = np.bincount(hospital, surplus * ~stopped)[hospital] < 0
        empty = (stopped | never) & (total > 0)
        silent[name] = (empty & ~few)[cell] & expected
        doubtful[name] = (empty & few)[cell] & expected & fields[name].blank
        tables.append(cells.assign(field=name, attendances=total, recorded=recorded)[empty & ~few])
    return Unsubmitted(silent, doubtful, pd.concat(tables, ignore_index=True))


def _places(attendances: pd.DataFrame) -> pd.DataFrame:
    """Return each attendance's month, and its site or, failing that, its trust."""
    types = {"site": "str", "trust": "str", "time": "datetime64[us]"}
    known = attendances.reindex(columns=list(types)).astype(types)
    return pd.DataFrame(
        {"hospital": known["site"].fillna(known["trust"]), "month": months(known["time"])}
    )
