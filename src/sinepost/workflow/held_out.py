"""The fit stage's outputs, whatever the main model."""

from collections.abc import Sequence

from sinepost.study.decision import Decision
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import Search
from sinepost.validation.hold_out import MainModel, hold_out
from sinepost.validation.workers import Workers
from sinepost.workflow.job import Job


def write_held_out(
    job: Job, main: MainModel, cohort: EncodedCohort, workers: Workers, searches: Sequence[Search]
) -> None:
    folds, decision = job.section("folds", Folds), job.section("decision", Decision)
    found = hold_out(main, cohort, workers, searches, folds, decision)
    job.write("risks", job.read("rows", ["key"]).join(found.risks))
    job.write("choices", found.choices)
    job.write("chosen", found.variables)
    job.write("fitted", found.model.to_bytes())
