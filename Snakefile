# The SINEPOST study: `snakemake --cores 2`, or add `--configfile STUDY` for your own.
# The rules only wire stages together. They are in src/sinepost/workflow/rules/.

import os
import sys
from pathlib import Path

from sinepost.errors import InputError
from sinepost.workflow.lock import lock_until_exit
from sinepost.workflow.plan import RULES, STUDY_VARIABLE, plan_study, resources
from sinepost.workflow.runners import run_job

# The study is read from its file, not from `config`, so that the example's settings cannot leak
# into it, and YAML cannot turn a code into a number.
example = f"{workflow.basedir}/config/config.yaml"
study_files = workflow.overwrite_configfiles or [os.environ.get(STUDY_VARIABLE, example)]
try:
    plan = plan_study(study_files, workflow.config_settings.config)
except InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
result = plan.result

# A dry run or a graph needs no --cores.
THREADS = max((workflow.resource_settings.cores or 1) // plan.shards, 1)
READING = resources(memory_per_input=40, minutes=60)
TABLES = resources(memory_per_input=100, minutes=30)
FITTING = resources(memory_per_input=150, minutes=720)

# The cohort, and what a stage needs to read further columns of it.
COHORT = {
    "rows": result("cohort/rows.parquet"),
    "predictors": result("cohort/predictors.parquet"),
    "variables": result("missingness/variables.json"),
}
SOURCE = {
    "rows": COHORT["rows"],
    "predictors": COHORT["predictors"],
    "background": result("cohort/background.parquet"),
    "source": plan.study.source_files(),
}
RISKS = result(f"{'score' if plan.study.external else 'fit'}/risks.parquet")

REPORTED = ["cohort/flow", "cohort/adjustments"]
SHARDED = {}


def reported(stem):
    """Name an output as an aggregate table that the report is drawn from."""
    REPORTED.append(stem)
    return plan.table(stem)


def sharded(stage, **inputs):
    """Return the inputs of a stage whose fits a cluster can share out."""
    SHARDED[stage] = inputs
    shards = range(plan.shards) if plan.shards > 1 else []
    return inputs | {"shards": [result(f"shards/{stage}-{n}") for n in shards]}


onstart:
    try:
        lock_until_exit(Path(result("")))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


rule all:
    input:
        result("report.html"),
        [list(plan.receipts(stage).values()) for stage in plan.stages()],


for stage in plan.stages():

    include: RULES / f"{stage}.smk"


include: RULES / "shards.smk"
