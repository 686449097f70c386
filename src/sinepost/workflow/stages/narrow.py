from sinepost.study.narrow import Narrow
from sinepost.validation.choices import Selection
from sinepost.validation.narrow import narrow
from sinepost.workflow.fitting import fits_made, open_searches, read_models
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    fitter, searches = open_searches(job)
    selections = read_models(job, "selections", Selection)
    shortlists, profiles = narrow(fitter, searches, selections, job.section("narrow", Narrow))
    job.write("shortlists", [shortlist.model_dump() for shortlist in shortlists])
    job.write("profiles", profiles)
    return fits_made(fitter)
