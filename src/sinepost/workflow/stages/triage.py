from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.repeat import run_repeat
from sinepost.analyses.triage.simulation import simulate
from sinepost.features.encoding import Variable
from sinepost.study.triage import Triage
from sinepost.validation.workers import ShardFinished
from sinepost.workflow.fitting import open_workers
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    settings, seed = job.section("triage", Triage), job.settings["seed"]
    variables = job.read_models("variables", Variable)
    rows, predictors = job.read("rows"), job.read("predictors", [v.name for v in variables])
    prepared = prepare(
        rows, predictors, variables, settings, danger=job.settings["danger"], seed=seed
    )
    workers = open_workers(job, run_repeat.__module__)
    try:
        found = simulate(prepared, settings, seed, workers)
    except ShardFinished:
        return f"{workers.fits:,} new runs"
    for name, table in found.tables.items():
        job.write(name, table)
    skipped = found.sizes["skipped"]
    return f"{workers.fits:,} new runs; {skipped.sum()} of {len(skipped)} sizes skipped"
