from sinepost.study.tune import Tune
from sinepost.validation.choices import Selection, Shortlist
from sinepost.validation.folds import Search
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.workflow.fitting import searching
from sinepost.workflow.job import Job


@searching
def run(job: Job, fitter: Fitter, searches: list[Search]) -> None:
    selections = job.read_models("selections", Selection)
    shortlists = job.read_models("shortlists", Shortlist)
    tuned, scores = tune(fitter, searches, selections, shortlists, job.section("tune", Tune))
    job.write("tuned", [choice.model_dump() for choice in tuned])
    job.write("scores", scores)
