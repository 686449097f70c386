from sinepost.analyses.main_model import simple_model
from sinepost.analyses.points.cards import Cards
from sinepost.study.folds import Folds
from sinepost.study.points import Points
from sinepost.validation.folds import plan_searches
from sinepost.workflow.fitting import open_cohort, open_workers
from sinepost.workflow.held_out import write_held_out
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    # The points stage opens the same cache, and finds its cards there.
    fitting = Cards.__module__ if job.settings["model"] == "points" else simple_model.__module__
    cohort, workers = open_cohort(job), open_workers(job, fitting)
    searches = plan_searches(cohort, job.section("folds", Folds))
    predictors = job.read("predictors", [variable.name for variable in cohort.variables])
    points = Points.model_validate(job.settings["points"] or {})
    main = simple_model(job.settings["model"], cohort, predictors, workers, searches, points)
    write_held_out(job, main, cohort, workers, searches)
    return f"{workers.fits:,} new fits"
