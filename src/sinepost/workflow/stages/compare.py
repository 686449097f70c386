from functools import partial

from sinepost.analyses.compare.comparison import compare_learners, plan_comparison
from sinepost.analyses.compare.populations import Population, score_kinds, vary
from sinepost.features.encoding import Variable
from sinepost.study.compare import Compare
from sinepost.study.folds import Folds
from sinepost.study.learner import Learner
from sinepost.validation.workers import ShardFinished
from sinepost.workflow.columns import further_columns
from sinepost.workflow.fitting import open_workers
from sinepost.workflow.job import Job

FITTING_MODULES = ("sinepost.validation.developing", "sinepost.models.learners.catalogue")


def run(job: Job) -> str:
    settings, further = job.section("compare", Compare), further_columns(job)
    variables = job.read_models("variables", Variable)
    scores = further.read(score_kinds(settings))
    main = Population(further.rows, further.predictors, variables, scores, job.settings["possible"])
    workers = open_workers(job, *FITTING_MODULES)
    plans = plan_comparison(
        main,
        partial(vary, main, further),
        settings,
        folds=job.section("folds", Folds),
        boosting=job.section("learner", Learner),
        seed=job.settings["seed"],
        workers=workers,
    )
    main_risk = job.read("main")["risk"].to_numpy(float) if "main" in job.inputs else None
    try:
        found = compare_learners(plans, settings, workers, main_risk)
    except ShardFinished:
        return f"{workers.fits:,} new fits"
    for name, table in vars(found).items():
        job.write(name, table)
    c = found.comparison["c"]
    return f"{workers.fits:,} new fits; C from {c.min():.3f} to {c.max():.3f}"
