"""A first study for raw extracts."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from sinepost.guidance import names
from sinepost.guidance.ambulance_predictors import ambulance_predictors
from sinepost.guidance.columns import survey
from sinepost.guidance.draft import Draft
from sinepost.guidance.predictor_lists import write_predictors
from sinepost.guidance.sorting import SortedFiles, open_files
from sinepost.guidance.words import listed, quoted
from sinepost.readers.table import Table
from sinepost.records.emergency_layouts import LAYOUTS, recognise, usual_names
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.records.roles import columns_named, find_roles
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.eligibility import Eligibility

NEEDED_OF_AMBULANCE = {"record": "the record's id", "time": "the incident's date and time"}
NEEDED_OF_EMERGENCY = {
    "site": "the hospital",
    "arrival": "the date and time of arrival",
    "department": "the department's type",
    "category": "the attendance category",
    "arrival_mode": "the mode of arrival",
    "status": "the discharge status or disposal",
    "investigations": "the investigation codes, as test_# if numbered",
    "treatments": "the treatment codes, as treatment_# if numbered",
}
_ROLES_TO_NAME_A_LAYOUT = 5


def propose_extracts(draft: Draft, files: SortedFiles, sheet: str | None) -> None:
    tables = [open_files(paths, sheet) for paths in files.ambulance]
    draft.line(0, "extracts:")
    draft.line(1, "ambulance:")
    crew, guessed = _write_ambulance(draft, files.ambulance, tables, sheet)
    draft.line(1, "emergency:")
    department = _write_emergency(draft, files, sheet)
    if files.assumed:
        guess = f"GUESS {quoted(files.assumed.name)} is the other extract, though not recognised"
        draft.comment(1, guess)
        draft.to_confirm.append(guess)
    if files.unknown:
        unused = listed(path.name for path in files.unknown)
        draft.to_confirm.append(
            f"Not recognised, so not used: {unused}. To use one, give it as --ambulance or "
            "--emergency."
        )
    _write_linkage(draft, files, crew & department if tables and files.emergency else None, sheet)
    draft.line(0)
    draft.comment(0, "outcome: {preset: sinepost} # or nhs_digital, or study")
    draft.comment(
        0,
        f"eligibility: {{min_age_years: {Eligibility().min_age_years:g}, "
        "first_date: 2019-07-01, last_date: 2020-02-29}",
    )
    write_predictors(draft, ambulance_predictors(draft, tables, guessed) if tables else [])


def _write_ambulance(
    draft: Draft, files: Sequence[Sequence[Path]], tables: Sequence[Table], sheet: str | None
) -> tuple[set[str], dict[str, str]]:
    """Return the roles that the extract has, and the columns of those that were guessed."""
    if not tables:
        draft.gap(2, "extracts.ambulance.file", "the ambulance extract")
        return set(), {}
    draft.files(2, files[0], sheet)
    found: dict[str, list[str]] = {}
    for table in tables:
        found = find_roles(table, KNOWN.roles) | found
    _note_recognised(draft, files[0], "ambulance records", found)
    guessed = _guess_roles(tables[0], found, names.AMBULANCE_ROLES, ("time", "time_of_day"))
    _write_columns(draft, "ambulance", found, guessed, NEEDED_OF_AMBULANCE)
    if len(files) > 1:
        draft.line(2, "children:")
    for paths in files[1:]:
        draft.files(3, paths, sheet, lead="- ")
        draft.recognised.append(f"{_named(paths)}: further rows for the ambulance records")
    return found.keys() | guessed.keys(), guessed


def _write_emergency(draft: Draft, files: SortedFiles, sheet: str | None) -> set[str]:
    """Return the roles that the extract has."""
    if not files.emergency:
        draft.gap(2, "extracts.emergency.file", "the emergency department extract")
        return set()
    table = open_files(files.emergency, sheet)
    layout = recognise(table)
    found = find_roles(table, usual_names(layout))
    found.pop("child_codes", None)
    known = len(find_roles(table, LAYOUTS[layout])) >= _ROLES_TO_NAME_A_LAYOUT
    draft.files(2, files.emergency, sheet)
    what = f"attendances, as {layout}" if known else "attendances, in a layout of their own"
    _note_recognised(draft, files.emergency, what, found)
    needed = {role: what for role, what in NEEDED_OF_EMERGENCY.items() if role not in files.codes}
    # A known layout has many look-alikes, so only what it cannot do without is guessed.
    open_roles = {*needed, "person"} if known else names.EMERGENCY_ROLES.keys() - files.codes.keys()
    hints = {role: hint for role, hint in names.EMERGENCY_ROLES.items() if role in open_roles}
    guessed = _guess_roles(table, found, hints, ("arrival", "arrival_time"))
    reasons = {}
    sites = survey(table, found.get("site", [])).values()
    if "trust" in found and "site" not in guessed and not any(c.filled.any() for c in sites):
        guessed["site"] = found["trust"][0]
        reasons["site"] = "no site is recorded, so whole trusts would be held out"
    _write_columns(draft, "emergency", found, guessed, needed, reasons)
    for name, paths in sorted(files.codes.items()):
        draft.line(2, f"{name}:")
        draft.files(3, paths, sheet)
        draft.recognised.append(f"{_named(paths)}: the attendances' {name}")
    return found.keys() | guessed.keys()


def _guess_roles(
    table: Table,
    found: Mapping[str, list[str]],
    hints: Mapping[str, list[str]],
    date_and_clock: tuple[str, str],
) -> dict[str, str]:
    taken = {column for columns in found.values() for column in columns}
    guessed: dict[str, str] = {}
    for role, patterns in hints.items():
        if role in found or (role == date_and_clock[1] and date_and_clock[0] not in guessed):
            continue
        if column := names.likeliest([c for c in table.columns if c not in taken], patterns):
            guessed[role] = re.sub(r"\d+$", "#", column) if role in CODE_LISTS else column
            taken.update(columns_named(guessed[role], table))
    return guessed


def _note_recognised(
    draft: Draft, paths: Sequence[Path], what: str, found: Mapping[str, list[str]]
) -> None:
    draft.recognised.append(f"{_named(paths)}: {what}; {len(found)} fields known by name")
    if found:
        draft.comment(2, f"Recognised: {what}. To change one, name it under `columns`.")
    for role, columns in found.items():
        more = f" and {len(columns) - 1} more like it" if len(columns) > 1 else ""
        draft.line(2, f"#   {role}: {quoted(min(columns))}{more}")


def _write_columns(
    draft: Draft,
    side: str,
    found: Collection[str],
    guessed: Mapping[str, str],
    needed: Mapping[str, str],
    reasons: Mapping[str, str] | None = None,
) -> None:
    absent = [role for role in needed if role not in found and role not in guessed]
    if guessed or absent:
        draft.line(2, "columns:")
    for role, column in guessed.items():
        why = (reasons or {}).get(role, "by its name alone")
        draft.guess(3, f"extracts.{side}.columns.{role}", column, why)
    for role in absent:
        draft.gap(3, f"extracts.{side}.columns.{role}", f"the column that holds {needed[role]}")


def _write_linkage(
    draft: Draft, files: SortedFiles, shared_roles: Collection[str] | None, sheet: str | None
) -> None:
    draft.line(0)
    draft.line(0, "linkage:")
    if files.links:
        draft.setting(1, "by", "table")
        draft.line(1, "table:")
        draft.files(2, files.links, sheet)
        draft.recognised.append(f"{_named(files.links)}: links made elsewhere")
    elif shared_roles is None or "person" in shared_roles:
        draft.line(1, "by: person", "and the time; or incident, or table")
    elif "incident" in shared_roles:
        draft.guess(1, "linkage.by", "incident", "the extracts do not both have a person's id")
    else:
        draft.guess(1, "linkage.by", "person", "name the person's id under `columns` in each")


def _named(paths: Sequence[Path]) -> str:
    return listed([path.name for path in paths], 3)
