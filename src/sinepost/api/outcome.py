"""The non-urgent outcome for an emergency department extract alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.table import Table, table_of_frame
from sinepost.records.adjustments import Adjustments
from sinepost.records.emergency_table import CODE_FIELDS, read_roles
from sinepost.records.outcome import Outcomes, code_outcomes
from sinepost.study.extracts import EmergencyExtract
from sinepost.study.files import TableFormat
from sinepost.study.loading import check_settings
from sinepost.study.outcome import Outcome

ADDED = {"outcome": "non_urgent", "reason": "non_urgent_reason"}


def outcome(
    attendances: pd.DataFrame, *, columns: Mapping[str, str] | None = None, **settings: Any
) -> pd.DataFrame:
    """Return the attendances with `non_urgent` (1, 0 or missing) and `non_urgent_reason` added.

    `columns` names the column of any role that is not recognised. `settings` are those of a
    study's `outcome` section, such as `preset="study"`, or for reading, such as `date_order`.
    """
    reading = {name: settings.pop(name) for name in TableFormat.model_fields if name in settings}
    given = reading | {"file": "attendances", "columns": columns or {}}
    extract = check_settings(EmergencyExtract, given, source="outcome")
    table = table_of_frame(attendances, "attendances", extract)
    outcomes = code_table(table, extract, check_settings(Outcome, settings, source="outcome"))
    return with_outcomes(attendances, outcomes)


def code_table(table: Table, extract: EmergencyExtract, settings: Outcome) -> Outcomes:
    """Code each row, duplicates and all, from the outcome's own columns."""
    if taken := [name for name in ADDED.values() if table.find(name)]:
        raise InputError(f"{table.name} already has a column {taken[0]!r}. Rename or remove it.")
    # These show which hospitals did not submit codes, and when.
    places = ("site", "trust", "arrival") if settings.min_recorded_share else ()
    rows = read_roles(table, extract, Adjustments("emergency"), wanted=[*CODE_FIELDS, *places])
    return code_outcomes(rows, settings)


def with_outcomes(attendances: pd.DataFrame, outcomes: Outcomes) -> pd.DataFrame:
    rows = outcomes.rows.astype({"outcome": "Int8"})
    return attendances.assign(**{name: rows[column].array for column, name in ADDED.items()})
