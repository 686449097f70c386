"""A model's calculator, in the study's words, for any stage that finishes a model."""

from sinepost.calculator.page import render_calculator
from sinepost.models.model_file import ModelFile
from sinepost.records.candidates import AGE
from sinepost.study.calculator import PROTOCOL_SENTENCE, Calculator, neutral_sentence
from sinepost.study.cohort import Criterion, ReadyCohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.predictors import Predictors
from sinepost.study.variables import VariableDetails
from sinepost.workflow.job import Job


def calculator_for(job: Job, model: ModelFile) -> str:
    return render_calculator(model, *wording_for(job))


def wording_for(job: Job) -> tuple[Calculator, dict[str, VariableDetails], list[Criterion]]:
    """Return the settings with the study's defaults, its variables' details, and its population."""
    if job.settings["cohort"]:
        cohort = job.section("cohort", ReadyCohort)
        sentence = neutral_sentence(cohort.outcome)
        population = cohort.include
    else:
        youngest = job.section("eligibility", Eligibility).min_age_years
        sentence = PROTOCOL_SENTENCE
        population = [Criterion(column=AGE, min=youngest)] if youngest else []
    settings = job.section("calculator", Calculator)
    order = settings.order + job.section("predictors", Predictors).names
    settings = settings.model_copy(
        update={"sentence": settings.sentence or sentence, "order": order}
    )
    details = job.sections("variables", VariableDetails)
    return settings, details, population
