from sinepost.study.folds import Folds
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.folds import Search
from sinepost.validation.hold_out import predict_held_out
from sinepost.validation.trial import Fitter
from sinepost.workflow.fitting import read_models, searching
from sinepost.workflow.job import Job


@searching
def run(job: Job, fitter: Fitter, searches: list[Search]) -> None:
    selections, tuned = read_models(job, "selections", Selection), read_models(job, "tuned", Tuned)
    folds = job.section("folds", Folds)
    risk, choices = predict_held_out(fitter, searches, selections, tuned, folds)
    job.write("risks", job.read("rows", ["key"]).assign(risk=risk))
    job.write("choices", choices)
