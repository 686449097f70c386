"""A study taken as far as it can go in a few seconds, in memory, whatever its problems."""

from dataclasses import dataclass, field

import pandas as pd

from sinepost.features.encoding import Variable
from sinepost.features.extracts import read_cohort
from sinepost.features.missingness import screen_predictors
from sinepost.features.reading import InputReader
from sinepost.guidance.analyses import Analyses, developing_seconds
from sinepost.guidance.timing import Estimate, Timer, timed
from sinepost.models.description import require_known_names
from sinepost.models.learners.catalogue import make_learner
from sinepost.models.learners.interface import Inputs
from sinepost.models.loading import load_model
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.preparation import Prepared, prepare
from sinepost.records.problems import Problems
from sinepost.study.external import External
from sinepost.study.study import Study
from sinepost.validation.cost import JOB_SECONDS, estimate_cost
from sinepost.validation.developing import Developer
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.external import score_cohort
from sinepost.validation.folds import distinct_splits, plan_searches
from sinepost.validation.grouping import find_groups
from sinepost.validation.refits import count_hold_outs
from sinepost.validation.workers import Workers


@dataclass
class Rehearsal(Prepared):
    variables: list[Variable] | None = None
    decisions: pd.DataFrame | None = None
    analyses: Analyses | None = None
    timers: dict[str, Timer] = field(default_factory=dict)
    reading_seconds: float = 0


def rehearse(study: Study, problems: Problems) -> Rehearsal:
    prepared, seconds = timed(prepare, study, problems)
    made = Rehearsal(**vars(prepared), reading_seconds=seconds)
    cohort, source = made.cohort, study.cohort or study.extracts
    if cohort is None or source is None:
        return made

    rows = cohort.rows
    if study.learns_from_predictors:
        with problems.gathering():
            made.variables, made.decisions = screen_predictors(cohort.predictors, study.missingness)
    if study.fits_main_model:
        with problems.gathering():
            # Folds depend on no predictor, so they can be tried even if none is usable.
            stand_in = [Variable(name="outcome", kind="number")]
            plan_searches(encode_cohort(rows, rows, stand_in, study.seed, study.folds), study.folds)

    further = FurtherColumns(source, study.predictors, rows, cohort.predictors, cohort.background)
    with problems.gathering():
        find_groups(further, study.groups)
    with problems.gathering():
        require_known_names(study.variables, further.names + study.names_beyond_data())
    if study.external:
        with problems.gathering():
            _try_scoring(study.external, further)
    made.analyses = Analyses(study, further, made.variables or [])
    made.timers = made.analyses.try_each(problems)
    return made


def estimate(study: Study, made: Rehearsal, cores: int) -> Estimate:
    """Time each part of a study that has no problem."""
    assert made.analyses
    seconds, fits, memory_mb = {}, None, None
    if study.main_model == "xgboost":
        cost = estimate_cost(made.analyses.encoded, study, cores)
        seconds["main model"] = cost.seconds - JOB_SECONDS
        fits, memory_mb = cost.fits, cost.memory_mb
    elif study.fits_main_model and study.model != "points":  # `points` times those same cards
        seconds["main model"] = _regression_seconds(study, made.analyses) / cores
    seconds |= {name: timer() / cores for name, timer in made.timers.items()}
    seconds["the rest"] = made.reading_seconds + JOB_SECONDS
    return Estimate(cores, seconds, fits, memory_mb)


def _try_scoring(external: External, further: FurtherColumns) -> None:
    model = load_model(external.model)
    reader = InputReader(model.inputs, model.population, external.columns)
    score_cohort(model, read_cohort(reader, further, model.extract), external.any_population)


def _regression_seconds(study: Study, given: Analyses) -> float:
    cohort = given.encoded
    inputs = Inputs(cohort.variables, given.further.predictors, cohort.matrix)
    developer = Developer(cohort, inputs, make_learner(study.model, study.seed), Workers())
    searches = plan_searches(cohort, study.folds)
    refits = count_hold_outs(cohort, study.folds) + 1
    refits += len(distinct_splits(searches)) if study.decision.is_learnt else 0
    has_choice = sum(map(len, developer.learner.steps())) > 1
    return developing_seconds(developer, searches, refits, tuned=has_choice)
