"""A first study for a table that already has its outcome."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.guidance import names
from sinepost.guidance.columns import ID, UNLISTABLE, Column, survey
from sinepost.guidance.draft import Draft
from sinepost.guidance.leaks import sign_of_leak
from sinepost.guidance.predictor_lists import proposed, write_predictors
from sinepost.guidance.sorting import open_files
from sinepost.guidance.words import NAMES_ON_SCREEN, listed
from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.validation.folds import MAX_CLUSTERS

LEAK = "Likely leaks, since each all but settles the outcome for some or all patients"
LATER = "Named as if known only afterwards"
OF_THE_HOSPITAL = "About the hospital and not the patient, so of no use at a new one"
_ROWS_A_GROUP = 5


def propose_cohort(
    draft: Draft, files: Sequence[Path], given: Mapping[str, str], sheet: str | None
) -> None:
    """`given` holds the `outcome` and the `cluster`, if the user named them."""
    table = open_files(files, sheet, given.values())
    roles = _given_roles(table, given)
    columns = survey(table, table.columns)
    if not any(column.filled.any() for column in columns.values()):
        raise InputError(f"{table.name} has no rows under its header.")
    draft.recognised.append(f"{listed(path.name for path in files)}: a ready cohort")
    draft.line(0, "cohort:")
    draft.files(1, files, sheet)
    _write_roles(draft, columns, roles)
    draft.comment(1, "include: {column: age, min: 18} # to keep only some rows")

    outcome, cluster = (columns.get(roles.get(role, "")) for role in ("outcome", "cluster"))
    flags = outcome.flags if outcome else None
    predictors = []
    for name in table.columns:
        if name in roles.values():
            continue
        if reason := _why_not(columns.get(name), flags, cluster):
            draft.leave_out(name, reason)
        else:
            predictors.append(proposed(name, columns[name], 1 - columns[name].filled.mean()))
    if flags is None:
        draft.to_confirm.append(
            "No leak was looked for, as the outcome is not known. It is best to delete this study "
            "and start again with --outcome and --cluster."
        )
    write_predictors(draft, predictors)


def _given_roles(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    if len(set(map(folded, given.values()))) < len(given):
        raise InputError("The outcome and the cluster must be different columns.")
    # Reading them gives the reader's own account of a missing column or an unreadable outcome.
    table.read({name: "flag" if role == "outcome" else "code" for role, name in given.items()})
    return {role: table.find(name) or name for role, name in given.items()}


def _write_roles(draft: Draft, columns: Mapping[str, Column], roles: dict[str, str]) -> None:
    """Write each role, and add those that are guessed to `roles`."""
    flags = [name for name, column in columns.items() if column.flags is not None]
    groups = [name for name in columns if name not in flags and _groups_rows(columns[name])]
    groups.sort(key=lambda name: -_evenness(columns[name]))
    for role, options, hints, what in [
        ("outcome", flags, names.OUTCOME, "the outcome, as 1 or 0"),
        ("cluster", groups, names.CLUSTER, "the hospital"),
    ]:
        free = [name for name in options if name not in roles.values()]
        if role in roles:
            draft.setting(1, role, roles[role])
        elif guess := names.likeliest(free, hints):
            roles[role] = guess
            draft.guess(1, f"cohort.{role}", guess, f"by its name alone; it must be {what}")
        else:
            could = f"; it could be {listed(free, 2 * NAMES_ON_SCREEN)}" if free else ""
            draft.gap(1, f"cohort.{role}", f"the column that holds {what}{could}")

    others = {name: column for name, column in columns.items() if name not in roles.values()}
    ids = [name for name, column in others.items() if column.reading.remark == ID]
    dates = [name for name, column in others.items() if column.holds_dates]
    numbered = [name for name in ids if names.suggests(name, names.ID)]
    if patient := names.likeliest(numbered, [names.PERSON]):
        roles["patient"] = patient
        draft.guess(1, "cohort.patient", patient, "keeps each person to one side of every split")
    else:
        draft.comment(1, "patient: # the person's id, if anyone can attend twice")
    if time := names.likeliest(dates, names.ATTENDANCE_TIME):
        roles["time"] = time
        draft.guess(1, "cohort.time", time, "when the patient attended")


def _groups_rows(column: Column) -> bool:
    most = min(MAX_CLUSTERS, column.filled.sum() / _ROWS_A_GROUP)
    return bool(2 <= column.level_count <= most and column.filled.mean() > 0.9)


def _evenness(column: Column) -> float:
    """Hospitals are many, and more alike in size than the levels of a finding are."""
    sizes = column.levels.value_counts()
    return sizes.min() / sizes.max() * min(len(sizes) - 2, 8)


def _why_not(column: Column | None, outcome: pd.Series | None, cluster: Column | None) -> str:
    if column is None:
        return UNLISTABLE
    if not column.reading.kind:
        return column.reading.remark
    if outcome is not None:
        known = outcome.notna()
        values = column.numbers if column.reading.kind == "number" else column.levels
        if sign_of_leak(values[known], outcome[known].to_numpy(dtype=bool)):
            return LEAK
    if names.suggests(column.name, names.LATER):
        return LATER
    return OF_THE_HOSPITAL if cluster and _nested(column, cluster) else ""


def _nested(column: Column, cluster: Column) -> bool:
    """Whether each hospital has one value, or each value is one hospital's, beyond chance."""
    both = column.filled & cluster.filled
    value, hospital = (c.levels.cat.codes.to_numpy(np.int64)[both] for c in (column, cluster))
    values, hospitals = len(pd.unique(value)), len(pd.unique(hospital))
    pairs = len(pd.unique(value * cluster.level_count + hospital))
    if min(values, hospitals) < 2 or both.sum() < _ROWS_A_GROUP * pairs:
        return False
    return pairs == max(values, hospitals)
