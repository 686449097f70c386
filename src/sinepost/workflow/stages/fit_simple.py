from sinepost.analyses.main_model import SimpleModel
from sinepost.study.folds import Folds
from sinepost.study.points import Points
from sinepost.validation.folds import plan_searches
from sinepost.workflow.fitting import open_cohort, open_workers
from sinepost.workflow.held_out import write_held_out
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    cohort, workers = open_cohort(job), open_workers(job, SimpleModel.__module__)
    searches = plan_searches(cohort, job.section("folds", Folds))
    predictors = job.read("predictors", [variable.name for variable in cohort.variables])
    points = Points.model_validate(job.settings["points"] or {})
    main = SimpleModel.tuned(job.settings["model"], cohort, predictors, workers, searches, points)
    write_held_out(job, main, cohort, workers, searches)
    return f"{workers.fits:,} new fits"
