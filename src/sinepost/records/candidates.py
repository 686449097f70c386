"""Which predictors an ambulance extract can supply: those known before the decision to convey."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sinepost.readers.labels import folded
from sinepost.records.emergency_layouts import usual_names
from sinepost.records.problems import Problems
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import PredictorKind, Predictors, matching

AGE = "age_years"
PREVIOUS_CONTACT = "previous_contact_24h"
NEXT = "_next"

Recipe = Literal["field", "first_set", "next_set", "items", "age", "previous_contact"]

AFTER_DECISION = "is filled in after the decision to convey"
ID_OR_TIME = "is an id, a time or a label of the record, not a finding about the patient"
FROM_EMERGENCY = "comes from the emergency department's record"
BARRED_ROLES = {
    **dict.fromkeys(["record", "person", "incident", "time", "time_of_day"], ID_OR_TIME),
    **dict.fromkeys(["observation_type", "observation_time"], ID_OR_TIME),
    **dict.fromkeys(["conveyed", "destination", "department"], AFTER_DECISION),
    **dict.fromkeys(["left_scene", "reached_hospital"], AFTER_DECISION),
}


@dataclass(frozen=True)
class Candidate:
    name: str
    kind: PredictorKind
    recipe: Recipe
    column: str
    """What it is made from."""


def choose_candidates(
    predictors: Predictors,
    extract: AmbulanceExtract,
    columns: Collection[str],
    role_names: Mapping[str, list[str]],
    emergency_columns: Collection[str],
    problems: Problems,
) -> list[Candidate]:
    """Resolve the study's predictors. A barred one is refused by name, and passed by a pattern."""
    barred = barred_columns(extract, columns, role_names, emergency_columns)
    offered = _offered(extract, [column for column in columns if column not in barred], role_names)
    chosen = {}
    # A column that both files have may have been copied across, so it must be named in full.
    shared = set(map(folded, emergency_columns)) - fitting(role_names["sex"], columns)
    own = [name for name, (_, column) in offered.items() if column not in shared]
    for given, kind in predictors.kinds(own).items():
        name = folded(given)
        if name in offered:
            chosen[name] = Candidate(name, kind, *offered[name])
        elif name in barred:
            problems.add(f"{given!r} cannot be a predictor: it {barred[name]}. Remove it.")
        elif fits := matching(name, sorted(barred)):
            problems.add(
                f"{given!r} matches no column that can be a predictor: "
                f"{fits[0]!r} {barred[fits[0]]}. Remove it."
            )
        else:
            problems.add(
                f"The ambulance extract has no column for the predictor {given!r}. Correct its "
                "name, or add the table that holds it to extracts.ambulance.children."
            )
    return [
        candidate
        for name, candidate in sorted(chosen.items())
        if candidate.recipe != "age" or name == AGE or AGE not in chosen
    ]


def fitting(patterns: Iterable[str], columns: Collection[str]) -> set[str]:
    return {column for pattern in patterns for column in matching(folded(pattern), columns)}


def barred_columns(
    extract: AmbulanceExtract,
    columns: Collection[str],
    role_names: Mapping[str, list[str]],
    emergency_columns: Collection[str],
) -> dict[str, str]:
    """Return why each column that cannot be a predictor cannot."""
    # An ambulance file may have had emergency columns joined to it already. Names such as `sex`
    # and `code` are no sign of that.
    joined = [
        name.replace("#", "*")
        for role, names in usual_names().items()
        if role not in ("sex", "child_codes")
        for name in names
    ]
    own = fitting(role_names["age"], columns)
    emergency = (set(map(folded, emergency_columns)) - set(columns)) | fitting(joined, columns)
    late = fitting(KNOWN.after_decision, columns) - {*KNOWN.impressions}
    ids = [*KNOWN.ids_and_times, *extract.timed_by.values()]
    ids += [child.record for child in extract.children if child.record]

    barred = dict.fromkeys(emergency - own, FROM_EMERGENCY)
    barred |= dict.fromkeys(fitting(ids, columns), ID_OR_TIME)
    barred |= dict.fromkeys(late | fitting(extract.after_decision, columns), AFTER_DECISION)
    for role, why in BARRED_ROLES.items():
        barred |= dict.fromkeys(
            fitting([*role_names[role], *KNOWN.roles.get(role, [])], columns), why
        )
    return barred | dict.fromkeys(["outcome", "non_urgent", "non_urgent_reason"], "is the outcome")


def _offered(
    extract: AmbulanceExtract, columns: list[str], role_names: Mapping[str, list[str]]
) -> dict[str, tuple[Recipe, str]]:
    """Return how each possible predictor is made, and from what. A real column comes first."""
    observations = fitting(extract.observations, columns)
    offered: dict[str, tuple[Recipe, str]] = {PREVIOUS_CONTACT: ("previous_contact", "")}
    offered |= {c + NEXT: ("next_set", c) for c in observations if not c.endswith(NEXT)}
    offered |= {column: ("field", column) for column in columns}
    offered |= {column: ("first_set", column) for column in observations}
    offered |= {column: ("items", column) for column in fitting(extract.items, columns)}
    if ages := fitting(role_names["age"], columns):
        offered |= dict.fromkeys([AGE, *ages], ("age", ""))
    return offered
