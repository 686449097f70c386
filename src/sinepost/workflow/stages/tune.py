from sinepost.study.tune import Tune
from sinepost.validation.choices import Selection, Shortlist
from sinepost.validation.tune import tune
from sinepost.workflow.fitting import fits_made, open_searches, read_models
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    fitter, searches = open_searches(job)
    selections = read_models(job, "selections", Selection)
    shortlists = read_models(job, "shortlists", Shortlist)
    tuned, scores = tune(fitter, searches, selections, shortlists, job.section("tune", Tune))
    job.write("tuned", [choice.model_dump() for choice in tuned])
    job.write("scores", scores)
    return fits_made(fitter)
