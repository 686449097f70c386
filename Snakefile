# The SINEPOST study: `snakemake --cores 2`, or add `--configfile STUDY` for your own.
# The rules only wire stages together. They are in src/sinepost/workflow/rules/.

import sys

from sinepost.errors import InputError
from sinepost.workflow.plan import RULES, RUN_STAGE, plan_study

# The study is read from its file, not from `config`, so that the example's settings cannot leak
# into it, and YAML cannot turn a code into a number.
study_files = workflow.overwrite_configfiles or [f"{workflow.basedir}/config/config.yaml"]
try:
    plan = plan_study(study_files, workflow.config_settings.config)
except InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
result = plan.result


rule all:
    input:
        result("keep/latest.json"),
        result("report.html"),


if "synth" in plan.stages():

    include: RULES / "synthetic.smk"


include: RULES / ("records.smk" if plan.study.extracts else "ready_cohort.smk")
include: RULES / "modelling.smk"
include: RULES / "results.smk"
