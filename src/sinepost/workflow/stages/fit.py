from sinepost.study.folds import Folds
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.hold_out import predict_held_out
from sinepost.workflow.fitting import fits_made, open_searches, read_models
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    fitter, searches = open_searches(job)
    selections, tuned = read_models(job, "selections", Selection), read_models(job, "tuned", Tuned)
    folds = job.section("folds", Folds)
    risk, choices = predict_held_out(fitter, searches, selections, tuned, folds)
    job.write("risks", job.read("rows", ["key"]).assign(risk=risk))
    job.write("choices", choices)
    return fits_made(fitter)
