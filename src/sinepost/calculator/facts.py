"""What the calculator says about its model."""

from collections.abc import Sequence
from typing import Any

from sinepost.calculator.questions import Condition, Question, capitalised, in_full
from sinepost.models.model_file import ModelFile
from sinepost.study.calculator import Calculator

_KINDS = {"trees": "Boosted trees", "linear": "Logistic regression", "points": "Points score"}
_MEASURES = {"c": "C statistic", "oe": "observed to expected", "slope": "calibration slope"}
_FLAGS = {
    "below": "under {}",
    "at_most": "{} or less",
    "at_least": "{} or more",
    "above": "over {}",
}
_ALLOWED = {"below": _FLAGS["at_least"], "above": _FLAGS["at_most"]}


def facts_about(
    model: ModelFile, questions: Sequence[Question], settings: Calculator
) -> dict[str, str]:
    changes = {"recalibrated": model.recalibration, "updated": model.update or model.learning}
    kind = ", ".join([_KINDS[model.score.kind], *(word for word in changes if changes[word])])
    flags = [_words(q, condition, _FLAGS) for q in questions for condition in q.red_flags]
    return {
        "Model": ". ".join(filter(None, [model.title or model.name, kind])),
        **({"Source": str(model.provenance["source"])} if "source" in model.provenance else {}),
        "Version": model.id,
        "For": population_of(questions) or "No limits were set",
        "Data": _data(model, settings),
        "Validation": _validation(model.validation) or "None is recorded in the model",
        "Red flags": "; ".join(flags) or "None were set, so nothing overrides the score",
        "Review date": str(settings.review_date or "Not set"),
    }


def population_of(questions: Sequence[Question]) -> str:
    limits = [_words(q, condition, _ALLOWED) for q in questions for condition in q.exclusions]
    return "; ".join(dict.fromkeys(limits))


def _words(question: Question, condition: Condition, limits: dict[str, str]) -> str:
    if condition.limit is not None:
        limit = f"{in_full(condition.limit)} {question.unit}".replace(" %", "%").strip()
        return f"{question.label} {limits[condition.test].format(limit)}"
    labels = {level.value: level.label for level in question.levels}
    named = [labels.get(x, x if isinstance(x, str) else in_full(x)) for x in condition.levels]
    return f"{question.label}: {' or '.join(named)}" if question.name else "; ".join(named)


def _data(model: ModelFile, settings: Calculator) -> str:
    records, clusters, period = map(model.provenance.get, ("records", "clusters", "period"))
    parts = []
    if isinstance(records, int):
        parts.append(f"about {records:,} records")
    if isinstance(clusters, int):
        parts.append(f"{clusters:,} hospital{'s' * (clusters != 1)}")
    if isinstance(period, list):
        period = " to ".join(map(str, period))
    parts.append(str(settings.data_period or period or "dates not recorded"))
    if model.learning and model.learning.learnt_through:
        parts.append(f"updated with data to {model.learning.learnt_through}")
    return capitalised(", ".join(parts))


def _validation(rows: Sequence[dict[str, Any]]) -> str:
    by_measure = {str(row.get("measure")): row for row in rows}
    parts = []
    for measure, name in _MEASURES.items():
        row = by_measure.get(measure, {})
        estimate, lower, upper = map(_figure, map(row.get, ("estimate", "lower", "upper")))
        if estimate:
            interval = f" (95% CI {lower} to {upper})" if lower and upper else ""
            note = f" ({row['note']})" if row.get("note") else ""
            parts.append(f"{name} {estimate}{interval}{note}")
    return "; ".join(parts)


def _figure(value: Any) -> str:
    return f"{value:.2f}" if isinstance(value, int | float) else ""
