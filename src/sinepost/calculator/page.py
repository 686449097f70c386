"""The calculator: one HTML file that holds its model, and stores and sends nothing."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from sinepost.calculator.facts import facts_about, population_of
from sinepost.calculator.form import plan_form
from sinepost.models.model_file import ModelFile
from sinepost.study.calculator import Calculator, neutral_sentence
from sinepost.study.cohort import Criterion
from sinepost.study.variables import VariableDetails

_SCRIPTS = ("score.js", "numbers.js", "rules.js", "fields.js", "result.js", "form.js")
_SCORED_WITH = {"inputs", "score", "recalibration", "update", "max_missing"}
_SHOWN = {"threshold", "bands", "average_risk"}

TEMPLATES = Environment(
    loader=PackageLoader("sinepost.calculator"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render_calculator(
    model: ModelFile,
    settings: Calculator | None = None,
    details: Mapping[str, VariableDetails] | None = None,
    population: Sequence[Criterion] = (),
) -> str:
    """Return the page, which scores only those in both `population` and the model's own.

    `details` describe any variables that are asked for but are not among the model's inputs.
    """
    settings = settings or Calculator()
    questions = plan_form(model, settings, details or {}, [*model.population, *population])
    style, *scripts = map(_source, ("calculator.css", *_SCRIPTS))
    return TEMPLATES.get_template("calculator.html").render(
        title=settings.title,
        policy=_policy(style, scripts),
        style=style,
        scripts=scripts,
        questions=questions,
        facts=facts_about(model, questions, settings),
        model=model.model_dump(mode="json", include=_SCORED_WITH | _SHOWN),
        study={
            "questions": [asdict(question) for question in questions],
            "sentence": settings.sentence or neutral_sentence(),
            "population": population_of(questions),
            **settings.model_dump(mode="json", include={"red_flag_advice", "review_date"}),
        },
    )


def _source(name: str) -> str:
    return (resources.files("sinepost.calculator") / "templates" / name).read_text(encoding="utf-8")


def _policy(style: str, scripts: list[str]) -> str:
    """The browser will run these and nothing else, and will load and submit nothing."""

    def allowed(source: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; script-src {' '.join(map(allowed, scripts))}; "
        f"style-src {allowed(style)}; form-action 'none'; base-uri 'none'"
    )
