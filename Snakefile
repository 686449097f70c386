# The SINEPOST study: `snakemake --cores 2`, or add `--configfile STUDY` for your own.
# The rules only wire stages together. They are in src/sinepost/workflow/rules/.

import os
import sys

from sinepost.errors import InputError
from sinepost.workflow.plan import RULES, RUN_STAGE, STUDY_VARIABLE, plan_study, resources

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

THREADS = max(workflow.cores // plan.shards, 1)
READING = resources(memory_per_input=40, minutes=60)
TABLES = resources(memory_per_input=100, minutes=30)
FITTING = resources(memory_per_input=150, minutes=720)


rule all:
    input:
        result("report.html"),
        [list(plan.receipts(stage).values()) for stage in plan.stages()],


if "synth" in plan.stages():

    include: RULES / "synthetic.smk"


include: RULES / ("records.smk" if plan.study.extracts else "ready_cohort.smk")
include: RULES / "modelling.smk"
include: RULES / "results.smk"
include: RULES / "shards.smk"
