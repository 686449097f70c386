"""The script of every rule. Snakemake defines `snakemake` before it runs this."""

from sinepost.workflow.job import run_job

run_job(globals()["snakemake"])
