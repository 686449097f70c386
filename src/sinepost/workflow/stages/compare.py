from dataclasses import fields

from sinepost.analyses.compare.comparison import compare_learners
from sinepost.analyses.compare.populations import Population, score_kinds, vary_linked, vary_table
from sinepost.features.encoding import Variable
from sinepost.study.cohort import ReadyCohort
from sinepost.study.compare import Compare, Variation
from sinepost.study.folds import Folds
from sinepost.study.learner import Learner
from sinepost.study.variables import VariableDetails
from sinepost.validation.workers import ShardFinished
from sinepost.workflow.columns import further_columns
from sinepost.workflow.fitting import open_workers
from sinepost.workflow.job import Job

FITTING_MODULES = ("sinepost.validation.developing", "sinepost.models.learners.catalogue")


def run(job: Job) -> str:
    settings, further = job.section("compare", Compare), further_columns(job)
    variables = job.read_models("variables", Variable)
    scores = further.read(score_kinds(settings))
    main = Population(further.rows, further.predictors, variables, scores)

    def vary(change: Variation) -> Population:
        if isinstance(further.source, ReadyCohort):
            return vary_table(main, further.tables[0], further.source, further.declared, change)
        return vary_linked(main, further, change)

    workers = open_workers(job, *FITTING_MODULES)
    try:
        found = compare_learners(
            main,
            vary,
            settings,
            folds=job.section("folds", Folds),
            boosting=job.section("learner", Learner),
            seed=job.settings["seed"],
            workers=workers,
            main_risk=job.read("main")["risk"].to_numpy(float) if "main" in job.inputs else None,
            details=job.sections("variables", VariableDetails),
            # Reading an extract has already blanked and counted, by the extract's own ranges.
            check_ranges=isinstance(further.source, ReadyCohort),
        )
    except ShardFinished:
        return f"{workers.fits:,} new fits"
    for table in fields(found):
        job.write(table.name, getattr(found, table.name))
    c = found.comparison["c"]
    return f"{workers.fits:,} new fits; C from {c.min():.3f} to {c.max():.3f}"
