"""The cohort stage's outputs, whichever way the cohort was made."""

from sinepost.records.cohort import Cohort
from sinepost.workflow.job import Job


def write_cohort(job: Job, cohort: Cohort) -> str:
    """Write its tables, and return a line that sums them up."""
    for name, table in vars(cohort).items():
        job.write(name, table)
    events, hospitals = cohort.rows["outcome"].sum(), cohort.rows["cluster"].nunique()
    return f"{len(cohort.rows):,} records, {events:,} events, {hospitals:,} hospitals"
