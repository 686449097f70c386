from sinepost.study.eliminate import Eliminate
from sinepost.study.folds import Folds
from sinepost.validation.eliminate import eliminate
from sinepost.validation.folds import describe_folds
from sinepost.workflow.fitting import fits_made, open_searches
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    fitter, searches = open_searches(job)
    settings, folds = job.section("eliminate", Eliminate), job.section("folds", Folds)
    selections, curve = eliminate(fitter, searches, settings, folds)
    job.write("selections", [selection.model_dump() for selection in selections])
    job.write("curve", curve)
    job.write("folds", describe_folds(searches))
    return fits_made(fitter)
