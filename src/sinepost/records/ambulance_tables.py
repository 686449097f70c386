"""An ambulance extract's tables, each read once for all that is wanted from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from sinepost.readers.labels import folded
from sinepost.readers.table import Kind, Marks, Table, open_table
from sinepost.records.candidates import NEXT, Candidate, choose_candidates, fitting
from sinepost.records.problems import Problems
from sinepost.records.roles import ambulance_names, find_roles, header_hints, no_column
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import Predictors

KINDS: dict[str, Kind] = {
    "record": "text",
    "person": "text",
    "incident": "code",
    "time": "instant",
    "time_of_day": "time",
    "age": "text",
    "age_unit": "code",
    "sex": "category",
    "ethnicity": "category",
    "conveyed": "flag",
    "destination": "category",
    "department": "category",
    "left_scene": "instant",
    "reached_hospital": "instant",
    "observation_type": "category",
    "observation_time": "instant",
}
DEPARTURE_ROLES = ("left_scene", "reached_hospital")
FOR_LINKAGE = ("incident", "conveyed", "destination", "department", "ethnicity")
"""A record that is being scored need not have these."""
OF_EACH_TABLE = ("record", "observation_type", "observation_time")


@dataclass(frozen=True)
class Scoring:
    """A reading for a finished model, in which a bad cell affects only its own record."""

    flags: Collection[str]
    """The numeric columns that hold a yes or no, which no other column may."""


@dataclass(frozen=True)
class Part:
    """The main table or a child table. Columns go by their names in lower case."""

    table: Table
    roles: dict[str, str]
    """The column for each role. Most roles belong to the first table that has them."""
    timed_by: dict[str, str]
    """For a column, the one that says when each of its values was recorded."""
    cells: pd.DataFrame
    unreadable: Marks | None
    """When scoring: for a column, the rows that were left blank as they cannot be read."""


def read_parts(
    extract: AmbulanceExtract,
    predictors: Predictors,
    emergency_columns: Collection[str],
    tables: Sequence[Table] = (),
    scoring: Scoring | None = None,
) -> tuple[list[Part], list[Candidate]]:
    """Return the tables, with the main one first, and the predictors to make from them."""
    names = ambulance_names(extract)
    sources = [extract, *extract.children]
    ids = [
        names["record"],
        *([c.record] if c.record else names["record"] for c in extract.children),
    ]
    hints = header_hints([*names.values(), *ids, predictors.names])

    problems = Problems()
    if not tables:
        tables = []
        for source in sources:
            with problems.gathering():
                tables.append(open_table(source, hints))
        problems.raise_any()

    roles = _find_roles(tables, names, ids, extract, problems)
    columns = sorted({folded(column) for table in tables for column in table.columns})
    candidates = choose_candidates(predictors, extract, columns, names, emergency_columns, problems)
    _check_settings(extract, columns, problems)
    if extract.timed_by and not any(role in found for found in roles for role in DEPARTURE_ROLES):
        problems.add(
            no_column(tables[0].name, "ambulance", "left_scene")
            + " Without it, extracts.ambulance.timed_by cannot leave out the journey's values."
        )
    parts = []
    for table, found in zip(tables, roles, strict=True):
        with problems.gathering():
            parts.append(_read(table, found, candidates, extract, scoring))
    problems.raise_any()
    return parts, candidates


def _find_roles(
    tables: Sequence[Table],
    names: Mapping[str, list[str]],
    ids: Sequence[list[str]],
    extract: AmbulanceExtract,
    problems: Problems,
) -> list[dict[str, str]]:
    found: list[dict[str, str]] = []
    taken: set[str] = set()
    for table, record in zip(tables, ids, strict=True):
        free = {role: names[role] for role in names if role in OF_EACH_TABLE or role not in taken}
        roles = find_roles(table, free | {"record": record})
        if found and "record" not in roles:
            problems.add(
                f"{table.name} has no column of record ids (looked for {', '.join(record)}). "
                "Name it as `record` in its entry under extracts.ambulance.children."
            )
        found.append({role: folded(columns[0]) for role, columns in roles.items()})
        taken |= roles.keys()
    absent = ({"record", "time"} - found[0].keys()) | (extract.columns.keys() - taken)
    for role in sorted(absent):
        problems.add(no_column(tables[0].name, "ambulance", role, names[role]))
    return found


def _check_settings(extract: AmbulanceExtract, columns: list[str], problems: Problems) -> None:
    """A misspelt name would quietly switch off a range or a guard against late values."""
    for setting, patterns in [
        ("ranges", [*extract.ranges]),
        ("timed_by", [*extract.timed_by, *extract.timed_by.values()]),
        ("after_decision", extract.after_decision),
    ]:
        for pattern in patterns:
            if not fitting([pattern], columns):
                problems.add(
                    f"extracts.ambulance.{setting} names {pattern!r}, which is not a column of the "
                    "ambulance extract. Correct it or remove it."
                )


def _read(
    table: Table,
    roles: dict[str, str],
    candidates: Sequence[Candidate],
    extract: AmbulanceExtract,
    scoring: Scoring | None,
) -> Part:
    if scoring:
        roles = {role: column for role, column in roles.items() if role not in FOR_LINKAGE}
    columns = {folded(column) for column in table.columns}
    kinds: dict[str, Kind] = {}
    for candidate in candidates:
        if candidate.column in columns:
            numeric = candidate.kind == "number" and candidate.recipe != "items"
            if candidate.kind in ("multiple", "icd10"):
                kinds[candidate.column] = candidate.kind
            elif numeric or candidate.column not in kinds:
                kinds[candidate.column] = "coded_number" if numeric else "category"

    timers = dict(KNOWN.timed_by)
    if "observation_time" in roles:
        timers |= dict.fromkeys(extract.observations, roles["observation_time"])
    timed_by = {
        column: folded(timer)
        for pattern, timer in (timers | extract.timed_by).items()
        for column in fitting([pattern], kinds)
        if folded(timer) in columns
    }
    # A file with a column for each set may have a time for each, too.
    timed_by |= {
        column: timer + NEXT
        for column, timer in timed_by.items()
        if column.endswith(NEXT) and timer + NEXT in columns
    }
    helpers: dict[str, Kind] = dict.fromkeys(timed_by.values(), "instant")
    helpers |= {
        KNOWN.not_above[column]: "coded_number" for column in kinds if column in KNOWN.not_above
    }
    helpers |= {marker: "category" for marker, _ in KNOWN.at_hospital.values()}
    helpers |= {column: KINDS[role] for role, column in roles.items()}
    kinds = {column: kind for column, kind in helpers.items() if column in columns} | kinds
    if not scoring:
        return Part(table, roles, timed_by, table.read(kinds), None)
    kinds |= {c: "flag" for c in scoring.flags if kinds.get(c) == "coded_number"}
    marks: Marks = {}
    return Part(table, roles, timed_by, table.read(kinds, marks), marks)
