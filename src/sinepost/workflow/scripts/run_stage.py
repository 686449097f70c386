"""The script of every rule. Snakemake defines `snakemake` before it runs this."""

import sys

from sinepost.workflow.job import run_job

# XGBoost imports scikit-learn if it can, which would double the start-up of a job that needs none.
sys.modules["sklearn"] = None  # type: ignore[assignment]

run_job(globals()["snakemake"])
