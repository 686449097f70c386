from sinepost.study.narrow import Narrow
from sinepost.validation.choices import Selection
from sinepost.validation.folds import Search
from sinepost.validation.narrow import narrow
from sinepost.validation.trial import Fitter
from sinepost.workflow.fitting import searching
from sinepost.workflow.job import Job


@searching
def run(job: Job, fitter: Fitter, searches: list[Search]) -> None:
    selections = job.read_models("selections", Selection)
    shortlists, profiles = narrow(fitter, searches, selections, job.section("narrow", Narrow))
    job.write("shortlists", [shortlist.model_dump() for shortlist in shortlists])
    job.write("profiles", profiles)
