"""What the modelling stages' wrappers have in common."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from sinepost.features.encoding import Variable
from sinepost.study.folds import Folds
from sinepost.study.learner import Learner
from sinepost.validation.cache import Cache
from sinepost.validation.encoded import EncodedCohort, encode_cohort
from sinepost.validation.folds import Search, plan_searches
from sinepost.validation.trial import Fitter
from sinepost.validation.workers import ShardFinished, Workers
from sinepost.workflow.fingerprint import fingerprint, library_versions
from sinepost.workflow.job import Job


def open_cohort(job: Job) -> EncodedCohort:
    variables = job.read_models("variables", Variable)
    predictors = job.read("predictors", [variable.name for variable in variables])
    folds = job.section("folds", Folds)
    return encode_cohort(job.read("rows"), predictors, variables, job.settings["seed"], folds)


def open_workers(job: Job, *modules: str) -> Workers:
    """`modules` do the fitting. The cache is good for as long as they stay the same."""
    code = " ".join(f"{fingerprint(module)} {library_versions(module)}" for module in modules)
    cache = Cache(job.results / "cache", hashlib.sha256(code.encode()).hexdigest()[:12])
    return Workers(job.threads, cache, job.shard)


def open_fitter(job: Job) -> Fitter:
    workers = open_workers(job, Fitter.__module__)
    return Fitter(open_cohort(job), job.section("learner", Learner), workers)


def searching(stage: Callable[[Job, Fitter, list[Search]], None]) -> Callable[[Job], str]:
    """Give a modelling stage its fitter and inner folds, and sum it up by the fits that it made."""

    def run(job: Job) -> str:
        fitter = open_fitter(job)
        with suppress(ShardFinished):
            stage(job, fitter, plan_searches(fitter.cohort, job.section("folds", Folds)))
        return f"{fitter.workers.fits:,} new fits"

    return run
