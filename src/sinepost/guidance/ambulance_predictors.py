"""The predictors to propose from an ambulance extract."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sinepost.guidance import names
from sinepost.guidance.columns import UNLISTABLE, Column, survey
from sinepost.guidance.draft import Draft
from sinepost.guidance.predictor_lists import Proposed, proposed
from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.records.candidates import AGE, NEXT, PREVIOUS_CONTACT, barred_columns, fitting
from sinepost.records.roles import ambulance_names, find_roles
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.extracts import AmbulanceExtract

HELPER = "Used only to make sense of another column"
NAMED_AS_LATE = "Named as if filled in after the decision to convey"


def ambulance_predictors(
    draft: Draft, tables: Sequence[Table], guessed_roles: Mapping[str, str]
) -> list[Proposed]:
    """Return what the records' own rules allow, and note the rest in the draft."""
    extract = AmbulanceExtract.model_validate({"file": tables[0].name, "columns": guessed_roles})
    role_names = ambulance_names(extract)
    every = {folded(column): column for table in tables for column in table.columns}
    barred = barred_columns(extract, every, role_names, ())
    markers = [marker for marker, _ in KNOWN.at_hospital.values()]
    helpers = fitting([*role_names["age_unit"], *markers], every)
    ages = fitting(role_names["age"], every)

    reasons = {c: f"Barred, as each {barred[c]}" for c in every if c in barred}
    reasons |= dict.fromkeys(helpers, HELPER)
    predictors: dict[str, Proposed] = {}
    if ages:
        predictors[AGE] = Proposed(AGE, "number", note="made from the age and its unit")
    if fitting(role_names["person"], every):
        note = "made from the person's id and the time"
        predictors[PREVIOUS_CONTACT] = Proposed(PREVIOUS_CONTACT, "category", note=note)

    records = 0
    for table in tables:
        roles = find_roles(table, role_names)
        wanted = [name for name in table.columns if folded(name) not in {*barred, *helpers, *ages}]
        columns = survey(table, [*wanted, *roles.get("record", [])])
        ids = columns.get(roles.get("record", [""])[0])
        has_sets = bool(roles.keys() & {"observation_type", "observation_time"})
        for name in wanted:
            column, key = columns.get(name), folded(name)
            if column is None or (reason := _why_not(column)):
                reasons[key] = reason if column else UNLISTABLE
                continue
            records = records or _records(ids, np.ones_like(column.filled))
            predictor = proposed(key, column, 1 - _records(ids, column.filled) / max(records, 1))
            predictors |= _as_made(predictor, extract, has_sets)
    for key, name in every.items():
        if key in reasons and key not in predictors:
            draft.leave_out(name, reasons[key])
    return list(predictors.values())


def _why_not(column: Column) -> str:
    if not column.reading.kind:
        return column.reading.remark
    return NAMED_AS_LATE if names.suggests(column.name, names.AFTER_DECISION) else ""


def _records(ids: Column | None, rows: np.ndarray) -> int:
    """Count the records that these rows belong to."""
    return int(np.count_nonzero(np.bincount(ids.cells.codes[rows & ids.filled]) if ids else rows))


def _as_made(predictor: Proposed, extract: AmbulanceExtract, has_sets: bool) -> dict[str, Proposed]:
    """Return the predictors that the records make of a column."""
    name = predictor.name
    if fitting(extract.items, [name]):
        return {name: Proposed(name, "category", note="becomes a yes or no for each item")}
    if name in KNOWN.impressions:
        return {name: replace(predictor, kind="category", doubt="", note="the crew's impression")}
    if name.removesuffix(NEXT) in KNOWN.ranges:
        # Its kind is known, so only a doubt about a number's cells still stands.
        doubt = predictor.doubt if predictor.kind == "number" else ""
        predictor = replace(predictor, kind="number", doubt=doubt, may_be_event_only=False)
    if has_sets and fitting(extract.observations, [name]) and not name.endswith(NEXT):
        later = Proposed(name + NEXT, predictor.kind, note="from the next set of observations")
        return {name: predictor, later.name: later}
    return {name: predictor}
