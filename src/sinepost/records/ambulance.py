"""Ambulance records, one row each, in the order of their ids."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.readers.table import Marks, Table
from sinepost.records.adjustments import Adjustments
from sinepost.records.ages import AGE_RANGE, ages_in_years
from sinepost.records.ambulance_tables import DEPARTURE_ROLES, Part, Scoring, read_parts
from sinepost.records.candidates import AGE, PREVIOUS_CONTACT
from sinepost.records.clock import TWO_READINGS, instants, lacks_time_of_day, seconds, two_readings
from sinepost.records.contacts import previous_contact
from sinepost.records.findings import HIGHEST_TAKEN, Findings
from sinepost.records.flow import Flow
from sinepost.records.identifiers import PLACEHOLDER_BLANKED, positions, without_placeholders
from sinepost.records.roles import no_column
from sinepost.records.values import Values
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import Predictors

CATEGORY_ROLES = ("sex", "ethnicity", "destination", "department")


@dataclass(frozen=True)
class Ambulance:
    records: pd.DataFrame
    """`key`, `person`, `time`, `earliest`, `latest` and `previous_contact`; then `incident`,
    `age_years`, `conveyed` and the `CATEGORY_ROLES` if the extract has them."""
    predictors: pd.DataFrame
    """Row for row with `records`. An item's indicator is Boolean, to save room."""
    flow: pd.DataFrame
    adjustments: pd.DataFrame
    record_of_row: NDArray[np.intp]
    """For each row of the main table, or -1 if it is part of none."""
    mistimed: NDArray[np.intp]
    """The records that had a date or time which could not be read. Only when scoring."""
    blanked: Marks
    """For a predictor, the records that had a value outside its range."""
    unreadable: Marks
    """For a column, the records that had a cell which could not be read. Only when scoring."""


def read_ambulance(
    extract: AmbulanceExtract,
    predictors: Predictors,
    emergency_columns: Collection[str] = (),
    *,
    tables: Sequence[Table] = (),
    scoring: Scoring | None = None,
) -> Ambulance:
    """`emergency_columns` are the other extract's, which are kept out of the predictors.

    `tables` are the extract's own, if they are open already.
    """
    parts, candidates = read_parts(extract, predictors, emergency_columns, tables, scoring)
    adjustments = Adjustments("ambulance")
    main = parts[0]
    number, keys = pd.factorize(main.cells[main.roles["record"]], sort=True)
    owners = [number, *(_owners(part, pd.Series(keys), adjustments) for part in parts[1:])]

    rows = Flow("ambulance", len(number), start="Rows read")
    rows.exclude("No record id", number < 0)
    rows.exclude("A further row of the same record", pd.Series(number).duplicated())
    records, torn = _one_row_each(parts, owners, keys, adjustments)
    if lacks_time_of_day(records["time"]):
        records["previous_contact"] = np.nan
        if any(candidate.recipe == "previous_contact" for candidate in candidates):
            raise InputError(
                no_column(main.table.name, "ambulance", "time_of_day")
                + f" {PREVIOUS_CONTACT} cannot be made from dates alone."
            )
    flow = Flow("ambulance", len(keys))
    flow.exclude("The record's rows differ in person or time", torn)

    # The spare place at the end keeps -1 as -1.
    renumbered = np.append(np.where(flow.kept, np.cumsum(flow.kept) - 1, -1), -1)
    records = records[flow.kept].reset_index(drop=True)
    adjustments.note(main.roles["time"], TWO_READINGS, two_readings(records))
    owners = [renumbered[owner] for owner in owners]
    left_scene = _left_scene(parts, owners, seconds(records["earliest"]))
    unreadable = _unreadable(parts, owners)
    clocks = {column for part in parts for column in part.cells.select_dtypes(["M", "m"])}
    mistimed = [unreadable[column] for column in clocks & unreadable.keys()]
    findings = Findings(parts, owners, records, left_scene, extract, adjustments)
    return Ambulance(
        records,
        findings.predictors(candidates),
        pd.concat([rows.table(), flow.table()], ignore_index=True),
        adjustments.table(),
        owners[0],
        np.concatenate([owners[0][:0], *mistimed]),
        findings.blanked,
        unreadable,
    )


def _unreadable(parts: Sequence[Part], owners: Sequence[NDArray[np.intp]]) -> Marks:
    records: Marks = {}
    for part, owner in zip(parts, owners, strict=True):
        for column, rows in (part.unreadable or {}).items():
            found = owner[rows][owner[rows] >= 0]
            records[column] = np.union1d(records.get(column, found), found)
    return records


def _owners(child: Part, keys: pd.Series, adjustments: Adjustments) -> NDArray[np.intp]:
    owner = positions(child.cells[child.roles["record"]], keys)
    if len(owner) and (owner < 0).all():
        raise InputError(
            f"No row of {child.table.name} has a record id of the main ambulance table. "
            "Check that the files belong together, and that both name the same kind of id."
        )
    adjustments.note(child.table.name, "child rows of no record, so left out", (owner < 0).sum())
    return owner


def _left_scene(
    parts: Sequence[Part], owners: Sequence[NDArray[np.intp]], called: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the earliest that each crew can have left, in seconds, or else reached hospital."""
    called = np.append(called, np.nan)  # The spare place takes the rows of no record.
    left = np.full(len(called), np.nan)
    for part, owner in zip(parts, owners, strict=True):
        for role in part.roles.keys() & DEPARTURE_ROLES:
            times = instants(part.cells, part.roles[role])
            earliest, latest = seconds(times["earliest"]), seconds(times["latest"])
            np.fmin.at(left, owner, np.where(earliest < called[owner], latest, earliest))
    return left[:-1]


def _one_row_each(
    parts: Sequence[Part],
    owners: Sequence[NDArray[np.intp]],
    keys: pd.Index,
    adjustments: Adjustments,
) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """Return the records, and which have rows that cannot all be one patient's one incident."""
    records = {"key": pd.Series(keys), "person": pd.Series(index=range(len(keys)), dtype="str")}
    torn = np.zeros(len(keys), dtype=bool)
    unfiled = pd.DataFrame()
    for part, owner in zip(parts, owners, strict=True):
        columns = _role_columns(part, adjustments)
        if part is parts[0]:
            unfiled = pd.DataFrame(columns, copy=False)[owner < 0]
        for role, column in columns.items():
            values = Values.of(column, owner)
            collapse = values.as_category if role in CATEGORY_ROLES else values.as_highest
            records[role], several = collapse(len(keys))
            if role in ("person", "time"):
                torn[several] = True
            elif role in ("age_years", "conveyed"):
                adjustments.note(role, HIGHEST_TAKEN, len(several))

    frame = pd.DataFrame(records)
    # A contact counts even if its own record cannot be used.
    contacts = pd.concat([frame[["person", "earliest"]], unfiled])
    contact = previous_contact(contacts["person"], contacts["earliest"])
    frame["previous_contact"] = contact[: len(keys)]
    return frame, torn


def _role_columns(part: Part, adjustments: Adjustments) -> dict[str, pd.Series]:
    """Return, row for row, the columns that describe a whole record."""
    cells, roles = part.cells, part.roles
    columns = {role: cells[roles[role]] for role in ("conveyed", *CATEGORY_ROLES) if role in roles}
    for role in ("person", "incident"):
        if role in roles:
            columns[role], blanked = without_placeholders(cells[roles[role]])
            adjustments.note(roles[role], PLACEHOLDER_BLANKED, blanked)
    if "time" in roles:
        columns |= instants(cells, roles["time"], roles.get("time_of_day"))
    if "age" in roles:
        units = cells[roles["age_unit"]] if "age_unit" in roles else None
        locate = part.table.locate if part.unreadable is None else None
        years = ages_in_years(cells[roles["age"]], units, locate)
        if part.unreadable is not None:
            part.unreadable[AGE] = np.flatnonzero(np.isinf(years))
        columns["age_years"] = years.where(years.between(*AGE_RANGE))
        blanked = years.notna() & columns["age_years"].isna()
        affected = cells.loc[blanked, roles["record"]].nunique()
        adjustments.note_outside(roles["age"], AGE_RANGE, affected)
    return columns
