"""Every stage short of fitting, in memory, going as far as each problem allows."""

from dataclasses import dataclass

import pandas as pd

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.features.missingness import screen_predictors
from sinepost.guidance.sections import try_sections
from sinepost.records.cohort import Cohort
from sinepost.records.eligibility import select_cohort
from sinepost.records.emergency import read_emergency
from sinepost.records.emergency_table import open_emergency
from sinepost.records.ingest import Ingested, ingest
from sinepost.records.linkage import link
from sinepost.records.linked_outcomes import linked_outcomes
from sinepost.records.outcome import Outcomes, code_outcomes
from sinepost.records.problems import Problems
from sinepost.records.ready import read_ready_cohort
from sinepost.study.extracts import Extracts
from sinepost.study.study import Study
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.folds import plan_searches


@dataclass
class Rehearsal:
    """What each stage made. It is None where the stage does not apply, or could not run."""

    flow: pd.DataFrame | None = None
    ingested: Ingested | None = None
    links: pd.DataFrame | None = None
    outcomes: Outcomes | None = None
    linked: pd.DataFrame | None = None
    cohort: Cohort | None = None
    variables: list[Variable] | None = None
    decisions: pd.DataFrame | None = None


def rehearse(study: Study, problems: Problems) -> Rehearsal:
    made = Rehearsal()
    with problems.gathering():
        if study.cohort:
            made.cohort = read_ready_cohort(study.cohort, study.predictors)
        elif study.extracts:
            _from_extracts(study, study.extracts, made, problems)
    if made.cohort is None:
        return made

    made.flow = made.cohort.flow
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


def _from_extracts(study: Study, extracts: Extracts, made: Rehearsal, problems: Problems) -> None:
    with problems.gathering():
        made.ingested = ingest(extracts, study.predictors)
    if (read := made.ingested) is None:
        _try_outcome_alone(study, extracts)
        return

    made.flow = read.flow
    with problems.gathering():
        linked = link(read.records, read.attendances, read.record_ids, study.linkage)
        made.links, made.flow = linked.links, pd.concat([read.flow, linked.flow])
    made.outcomes = code_outcomes(read.attendances, study.outcome)
    if made.links is not None:
        made.linked = linked_outcomes(made.outcomes.rows, made.links)
        made.cohort = select_cohort(
            read.records,
            read.predictors,
            read.attendances,
            made.linked,
            made.flow,
            study.eligibility,
        )


def _try_outcome_alone(study: Study, extracts: Extracts) -> None:
    """The outcome needs nothing from the ambulance extract, so need not wait for it."""
    try:
        emergency = read_emergency(open_emergency(extracts.emergency), extracts.emergency)
    except InputError:
        return  # Ingesting has reported it.
    code_outcomes(emergency.attendances, study.outcome)
