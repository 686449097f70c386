import pandas as pd

from sinepost.records.eligibility import select_cohort
from sinepost.study.eligibility import Eligibility
from sinepost.workflow.cohort import write_cohort
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    cohort = select_cohort(
        job.read("records"),
        job.read("predictors"),
        job.read("attendances"),
        job.read("linked"),
        pd.concat([job.read("ingest_flow"), job.read("link_flow")]),
        job.section("eligibility", Eligibility),
        job.settings["possible"],
    )
    return write_cohort(job, cohort)
