"""An emergency department extract, in any layout, as one column for each role."""

from collections.abc import Collection, Sequence
from typing import get_args

import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.table import Kind, Table, open_table
from sinepost.records.adjustments import Adjustments
from sinepost.records.clock import instants
from sinepost.records.codes import first_damaged, first_grouped, join_columns, join_rows
from sinepost.records.emergency_layouts import LAYOUTS, recognise, usual_names
from sinepost.records.hospitals import one_spelling
from sinepost.records.identifiers import positions
from sinepost.records.problems import Problems
from sinepost.records.roles import (
    Names,
    columns_named,
    find_roles,
    header_hints,
    no_column,
    with_given,
)
from sinepost.study.extracts import CodeListRole, CodeTable, EmergencyExtract, OutcomeRole

CODE_LISTS: tuple[str, ...] = get_args(CodeListRole)
CODE_FIELDS: tuple[str, ...] = get_args(OutcomeRole)
KINDS: dict[str, Kind] = {
    "record": "text",
    "person": "text",
    "lasting_person": "text",
    "incident": "code",
    "site": "text",
    "trust": "text",
    "arrival": "instant",
    "arrival_time": "time",
    "age": "number",
    "sex": "category",
    "duplicate": "flag",
    **dict.fromkeys(CODE_FIELDS, "text"),
}
ROUNDED = (
    "a spreadsheet has rounded this code, and the lost digits cannot be restored. Go back to the "
    "extract as it was supplied, and do not save it from a spreadsheet."
)
NO_ID = "NO RECORD ID"
"""Stands, as a malformed code, for codes that cannot be looked up. A blank would mean none."""
GROUPED = "this code has its digits in groups of three, like a number. Export the codes as text."


def open_emergency(extract: EmergencyExtract) -> Table:
    hints = header_hints([*usual_names().values(), list(extract.columns.values())])
    return open_table(extract, hints)


def read_roles(
    table: Table,
    extract: EmergencyExtract,
    adjustments: Adjustments,
    *,
    wanted: Collection[str],
    required: Collection[str] = (),
) -> pd.DataFrame:
    """Return, row for row, a column for each wanted role that the table has.

    Investigations and treatments become comma-separated lists, whatever their shape. The arrival
    becomes the three columns of `clock.instants`.
    """
    layout = recognise(table)
    names = with_given(usual_names(layout), extract.columns)
    children: dict[str, CodeTable] = {
        field: child for field in CODE_LISTS if (child := getattr(extract, field))
    }
    needed = {*required, "status", *CODE_LISTS, *(["record"] if children else [])} - {*children}
    roles = [role for role in KINDS if role in {*wanted, *needed} - {*children}]
    columns = find_roles(table, {role: names[role] for role in roles})
    spares = {
        field: _second_form(table, [n for n in LAYOUTS[layout].get(field, []) if n in names[field]])
        for field in CODE_LISTS
        if field in columns
    }

    problems = Problems()
    for role in roles:
        if role not in columns and (role in needed or role in extract.columns):
            problems.add(no_column(table.name, "emergency", role, names[role]))
    rows = pd.DataFrame()
    with problems.gathering():
        rows = _read(table, columns, spares, problems)
    for role in rows.columns.intersection(["site", "trust"]):
        rows[role] = one_spelling(rows[role], adjustments)
    if children and {"record", "site"} <= {*rows} and _reuses_ids(rows):
        problems.add(
            f"{table.name} has one record id at several sites, so the rows of its child tables "
            "cannot be told apart. Give each attendance an id of its own."
        )
    for field, child in children.items():
        with problems.gathering():
            codes = _read_child(child, field, names, problems)
            if "record" in rows:
                rows[field] = _attach(codes, field, rows["record"], adjustments)
    problems.raise_any()
    return rows


def _second_form(table: Table, names: Sequence[str]) -> list[str]:
    """An extract may hold a list in two forms, as HES does treatments, and fill in only one."""
    forms = [columns for name in names if (columns := columns_named(name, table))]
    return forms[1] if len(forms) > 1 else []


def _read(table: Table, columns: Names, spares: Names, problems: Problems) -> pd.DataFrame:
    """A role's `spares` fill the rows on which all of its `columns` are blank."""
    sources = {role: [*names, *spares.get(role, [])] for role, names in columns.items()}
    cells = table.read({name: KINDS[role] for role, names in sources.items() for name in names})
    rows = {role: join_columns([cells[name] for name in names]) for role, names in columns.items()}
    for role, names in spares.items():
        if names:
            rows[role] = rows[role].fillna(join_columns([cells[name] for name in names]))
    for field in (role for role in rows if role in CODE_FIELDS):
        if (row := first_damaged(rows[field])) is not None:
            column = next(c for c in sources[field] if first_damaged(cells[c].iloc[[row]]) == 0)
            problems.add(f"{table.locate(row)}, column {column!r}: {ROUNDED}")
        if field not in CODE_LISTS and (row := first_grouped(rows[field])) is not None:
            problems.add(f"{table.locate(row)}, column {columns[field][0]!r}: {GROUPED}")
    rows.pop("arrival_time", None)
    if rows.pop("arrival", None) is not None:
        rows |= instants(cells, columns["arrival"][0], *columns.get("arrival_time", []))
    return pd.DataFrame(rows, index=cells.index, copy=False)


def _reuses_ids(rows: pd.DataFrame) -> bool:
    return bool(rows[["record", "site"]].dropna().drop_duplicates()["record"].duplicated().any())


def _read_child(child: CodeTable, field: str, main: Names, problems: Problems) -> pd.DataFrame:
    names = {
        "record": [child.record] if child.record else main["record"],
        field: [child.codes] if child.codes else [*main[field], *main["child_codes"]],
    }
    table = open_table(child, header_hints(names.values()))
    columns = find_roles(table, names)
    if absent := [
        f"{table.name} has no column of {what} (looked for {', '.join(names[role])}). "
        f"Name it with the setting extracts.emergency.{field}.{setting}."
        for role, what, setting in [("record", "record ids", "record"), (field, "codes", "codes")]
        if role not in columns
    ]:
        raise InputError(*absent)
    return _read(table, columns, {}, problems)


def _attach(child: pd.DataFrame, field: str, ids: pd.Series, adjustments: Adjustments) -> pd.Series:
    """Return each attendance's list of codes from a child table."""
    number, distinct = pd.factorize(ids)
    owner = positions(child["record"], pd.Series(distinct))
    if len(child) and (owner < 0).all():
        raise InputError(
            f"No row of extracts.emergency.{field} has a record id of the main table. "
            "Check that the files belong together, and that both name the same kind of id."
        )
    adjustments.note(field, "child rows of no attendance, so left out", (owner < 0).sum())
    lists = join_rows(child[field], owner, len(distinct))
    return pd.Series(lists.array.take(number, allow_fill=True, fill_value=NO_ID), index=ids.index)
