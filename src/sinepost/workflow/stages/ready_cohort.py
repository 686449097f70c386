from sinepost.records.ready import open_ready_cohort, read_ready
from sinepost.study.cohort import ReadyCohort
from sinepost.study.predictors import Predictors
from sinepost.workflow.cohort import write_cohort
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    source, predictors = job.section("cohort", ReadyCohort), job.section("predictors", Predictors)
    table = open_ready_cohort(source, predictors)
    cohort, followed, _ = read_ready(table, source, predictors, job.settings["possible"])
    if followed:
        job.write("events", followed.events)
        job.write("record_quality", followed.quality)
        job.write("unsent_months", followed.unsent)
    return write_cohort(job, cohort)
