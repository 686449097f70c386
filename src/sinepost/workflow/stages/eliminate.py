from sinepost.study.eliminate import Eliminate
from sinepost.study.folds import Folds
from sinepost.validation.eliminate import eliminate
from sinepost.validation.folds import Search, describe_folds
from sinepost.validation.trial import Fitter
from sinepost.workflow.fitting import searching
from sinepost.workflow.job import Job


@searching
def run(job: Job, fitter: Fitter, searches: list[Search]) -> None:
    settings, folds = job.section("eliminate", Eliminate), job.section("folds", Folds)
    selections, curve = eliminate(fitter, searches, settings, folds)
    job.write("selections", [selection.model_dump() for selection in selections])
    job.write("curve", curve)
    job.write("folds", describe_folds(searches))
