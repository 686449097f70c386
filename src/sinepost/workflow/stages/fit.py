from sinepost.validation.boosted import Boosted
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.folds import Search
from sinepost.validation.trial import Fitter
from sinepost.workflow.fitting import searching
from sinepost.workflow.held_out import write_held_out
from sinepost.workflow.job import Job


@searching
def run(job: Job, fitter: Fitter, searches: list[Search]) -> None:
    selections, tuned = job.read_models("selections", Selection), job.read_models("tuned", Tuned)
    main = Boosted(fitter, searches, selections, tuned)
    write_held_out(job, main, fitter.cohort, fitter.workers, searches)
