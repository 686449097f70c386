from sinepost.records.ready import read_ready_cohort
from sinepost.study.cohort import ReadyCohort
from sinepost.study.predictors import Predictors
from sinepost.workflow.cohort import write_cohort
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    source, predictors = job.section("cohort", ReadyCohort), job.section("predictors", Predictors)
    return write_cohort(job, read_ready_cohort(source, predictors))
