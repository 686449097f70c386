"""The trauma preset: a registry's exclusions, outcome, predictors and bands."""

from typing import Any

from pydantic import ValidationError

from sinepost.study.section import Section

MOST_MINOR_ISS = 15


class Trauma(Section):
    """The registry's columns. Vital signs are the first recorded at the scene."""

    age: str = "age"
    """Age in years."""
    sbp: str = "sbp"
    """Systolic blood pressure."""
    rr: str = "rr"
    """Breaths a minute."""
    gcs: str = "gcs"
    """The Glasgow Coma Scale's total."""
    iss: str = "iss"
    """The Injury Severity Score. Over 15 is major trauma. Not read if the cohort has an outcome."""

    def bands(self) -> dict[str, list[float]]:
        """Those of the Revised Trauma Score (Champion and others 1989), and age from 57."""
        return {
            self.age: [57],
            self.sbp: [50, 76, 90],
            self.rr: [1, 6, 10, 30],
            self.gcs: [4, 6, 9, 13],
        }

    def criteria(self) -> list[dict[str, Any]]:
        """A pressure of 0 may be a failed reading or an arrest, so it is left out."""
        return [
            {"column": self.age, "min": 16},
            {"column": self.sbp, "min": 1, "max": 300},
            {"column": self.rr, "min": 0, "max": 67},
            {"column": self.gcs, "min": 3, "max": 15},
        ]


def with_trauma_preset(study: Any) -> Any:
    """Spell out `triage.trauma` in a study's unchecked settings. What the study says is kept."""
    triage = study.get("triage") if isinstance(study, dict) else None
    if not (isinstance(triage, dict) and "trauma" in triage):
        return study
    try:
        columns = Trauma.model_validate(triage["trauma"] or {})
    except ValidationError:
        return study  # The study's own check will say where the mistake is.
    if "cohort" not in study:
        raise ValueError("triage.trauma reads a registry: give its file under 'cohort'")
    parts = {name: study.get(name) or {} for name in ("cohort", "predictors", "decision", "report")}
    if not all(isinstance(part, dict) for part in [*parts.values(), triage.get("bands", {})]):
        return study
    cohort, predictors, criteria = parts["cohort"], parts["predictors"], columns.criteria()
    if not {"outcome", "follow_up"} & set(cohort):
        cohort = {"outcome": columns.iss, "outcome_over": MOST_MINOR_ISS} | cohort
        criteria.append({"column": columns.iss, "min": 0, "max": 75})
        parts["report"] = {"outcome": "major trauma"} | parts["report"]
    numeric = _items(predictors.get("numeric"))
    listed = {str(name).casefold() for name in numeric}
    unlisted = [name for name in columns.bands() if name.casefold() not in listed]
    return study | {
        "cohort": cohort | {"include": _items(cohort.get("include")) + criteria},
        "predictors": predictors | {"numeric": numeric + unlisted},
        "decision": {"danger": "false_negative"} | parts["decision"],
        "report": parts["report"],
        "triage": {"predictors": list(columns.bands()), "complete_only": True}
        | triage
        | {"trauma": columns, "bands": columns.bands() | triage.get("bands", {})},
    }


def _items(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
