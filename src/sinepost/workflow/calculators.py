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
    return render_calculator(model, *wording_for(job), _population(job, model))


def wording_for(job: Job) -> tuple[Calculator, dict[str, VariableDetails]]:
    """Return the settings with the study's defaults, and its variables' details."""
    sentence = PROTOCOL_SENTENCE
    if job.settings["cohort"]:
        sentence = neutral_sentence(job.section("cohort", ReadyCohort).outcome)
    settings = job.section("calculator", Calculator)
    order = settings.order + job.section("predictors", Predictors).names
    settings = settings.model_copy(
        update={"sentence": settings.sentence or sentence, "order": order}
    )
    return settings, job.sections("variables", VariableDetails)


def _population(job: Job, model: ModelFile) -> list[Criterion]:
    """The study's own, which a model that came from elsewhere does not hold."""
    if job.settings["cohort"]:
        return job.section("cohort", ReadyCohort).include
    youngest = job.section("eligibility", Eligibility).min_age_years
    # A model from extracts has its own name for age, and the crew should be asked only once.
    column = model.population[0].column if model.extract and model.population else AGE
    return [Criterion(column=column, min=youngest)] if youngest else []
