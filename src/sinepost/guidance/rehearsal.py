"""Every stage short of fitting, in memory, going as far as each problem allows."""

from dataclasses import dataclass

import pandas as pd

from sinepost.features.encoding import Variable
from sinepost.features.missingness import screen_predictors
from sinepost.guidance.sections import try_sections
from sinepost.records.cohort import Cohort
from sinepost.records.preparation import Prepared, prepare
from sinepost.records.problems import Problems
from sinepost.study.study import Study
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.folds import plan_searches


@dataclass
class Rehearsal(Prepared):
    variables: list[Variable] | None = None
    decisions: pd.DataFrame | None = None


def rehearse(study: Study, problems: Problems) -> Rehearsal:
    made = Rehearsal(**vars(prepare(study, problems)))
    if made.cohort is None:
        return made

    if study.learns_from_predictors:
        _try_modelling(study, made.cohort, made, problems)
    try_sections(study, made.cohort, made.variables or [], problems)
    return made


def _try_modelling(study: Study, cohort: Cohort, made: Rehearsal, problems: Problems) -> None:
    rows = cohort.rows
    with problems.gathering():
        made.variables, made.decisions = screen_predictors(cohort.predictors, study.missingness)
    with problems.gathering():
        # Folds depend on no predictor, so they can be tried even if none is usable.
        stand_in = [Variable(name="outcome", kind="number")]
        plan_searches(encode_cohort(rows, rows, stand_in, study.seed, study.folds), study.folds)
