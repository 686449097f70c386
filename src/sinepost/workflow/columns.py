"""Further columns of the cohort, for a stage whose rule takes `**SOURCE`."""

from sinepost.records.further_columns import FurtherColumns
from sinepost.study.cohort import ReadyCohort
from sinepost.study.extracts import Extracts
from sinepost.study.predictors import Predictors
from sinepost.workflow.job import Job


def further_columns(job: Job) -> FurtherColumns:
    source = (
        job.section("cohort", ReadyCohort)
        if job.settings["cohort"]
        else job.section("extracts", Extracts)
    )
    predictors = job.section("predictors", Predictors)
    rows, values, background = map(job.read, ["rows", "predictors", "background"])
    return FurtherColumns(source, predictors, rows, values, background)
