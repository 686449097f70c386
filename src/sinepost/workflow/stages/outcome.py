from sinepost.records.linked_outcomes import (
    linked_outcomes,
    outcomes_by_hospital,
    outcomes_by_reason,
)
from sinepost.records.outcome import code_outcomes
from sinepost.study.outcome import Outcome
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    outcomes = code_outcomes(job.read("attendances"), job.section("outcome", Outcome))
    linked = linked_outcomes(outcomes.rows, job.read("links"))
    job.write("linked", linked)
    job.write("by_hospital", outcomes_by_hospital(linked))
    job.write("by_reason", outcomes_by_reason(linked))
    job.write("unknown_codes", outcomes.unknown_codes)
    job.write("unsubmitted", outcomes.unsubmitted)
    return outcomes.summary(linked["outcome"])
