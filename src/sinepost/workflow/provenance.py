"""For any stage that finishes a model."""

from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_cohort, with_extract
from sinepost.study.cohort import ReadyCohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import Extracts
from sinepost.workflow.job import Job


def with_source(job: Job, model: ModelFile) -> ModelFile:
    """Add the study's population, and how its cohort or its extract was read."""
    if job.settings["cohort"]:
        return with_cohort(model, job.section("cohort", ReadyCohort))
    extract = job.section("extracts", Extracts).ambulance
    return with_extract(model, extract, job.section("eligibility", Eligibility))
