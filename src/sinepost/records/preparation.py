"""A study's data as far as its cohort, in memory: the workflow's first stages, in their order."""

from dataclasses import dataclass

import pandas as pd

from sinepost.errors import InputError
from sinepost.records.cohort import Cohort
from sinepost.records.eligibility import select_cohort
from sinepost.records.emergency import read_emergency
from sinepost.records.emergency_table import open_emergency
from sinepost.records.ingest import Ingested, ingest
from sinepost.records.linkage import link
from sinepost.records.linked_outcomes import linked_outcomes
from sinepost.records.outcome import Outcomes, code_outcomes
from sinepost.records.problems import Problems
from sinepost.records.ready import open_ready_cohort, ready_cohort
from sinepost.study.extracts import EmergencyExtract
from sinepost.study.outcome import Outcome
from sinepost.study.study import Study


@dataclass
class Prepared:
    """What each stage made. It is None where the stage does not apply, or could not run."""

    flow: pd.DataFrame | None = None
    ingested: Ingested | None = None
    links: pd.DataFrame | None = None
    outcomes: Outcomes | None = None
    linked: pd.DataFrame | None = None
    cohort: Cohort | None = None


def prepare(study: Study, problems: Problems) -> Prepared:
    """Go as far as each problem allows."""
    with problems.gathering():
        if study.extracts:
            return after_ingest(ingest(study.extracts, study.predictors), study, problems)
        assert study.cohort
        table = open_ready_cohort(study.cohort, study.predictors)
        cohort = ready_cohort(table, study.cohort, study.predictors, study.possible_ranges())
        return Prepared(cohort.flow, cohort=cohort)
    if study.extracts:
        with problems.gathering():
            _try_outcome_alone(study.extracts.emergency, study.outcome)
    return Prepared()


def after_ingest(read: Ingested, study: Study, problems: Problems) -> Prepared:
    made = Prepared(read.flow, read)
    with problems.gathering():
        linked = link(read.records, read.attendances, read.record_ids, study.linkage)
        made.links, made.flow = linked.links, pd.concat([read.flow, linked.flow])
    with problems.gathering():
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
                study.possible_ranges(),
            )
            made.flow = made.cohort.flow
    return made


def _try_outcome_alone(extract: EmergencyExtract, settings: Outcome) -> None:
    """The outcome needs nothing from the ambulance extract, so need not wait for it."""
    try:
        emergency = read_emergency(open_emergency(extract), extract)
    except InputError:
        return  # Ingesting has reported it.
    code_outcomes(emergency.attendances, settings)
