"""Timing sinepost as a user runs it."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.timing import measure
from sinepost.features.encoding import Variable
from sinepost.study.folds import Folds
from sinepost.validation.encoded import encode_cohort


@dataclass(frozen=True)
class Run:
    results: Path
    seconds: float
    peak_gb: float
    """Of all its processes together."""
    said: str


def run_sinepost(cohort, folder, seed, cores, until="model", **settings):
    roles = [name for name in ("outcome", "hospital", "patient") if name in cohort.frame]
    cohort.frame[roles + cohort.numeric + cohort.categorical].to_parquet(folder / "cohort.parquet")
    (folder / "study.yaml").write_text(yaml.safe_dump(cohort.study(seed, **settings)))
    return rerun(folder, cores, *(["--until", until] if until else []))


def rerun(folder, cores, *snakemake_arguments):
    command = [sys.executable, "-m", "sinepost", "run", "study.yaml", "--cores", str(cores)]
    log = folder / "said.txt"
    usage = measure([*command, "--", *snakemake_arguments], folder, log)
    if usage.status:
        sys.exit(log.read_text())
    return Run(folder / "results" / "benchmark", usage.wall_seconds, usage.peak_gb, log.read_text())


def encoded_cohort(results, seed):
    variables = json.loads((results / "missingness" / "variables.json").read_bytes())
    rows, predictors = (
        pd.read_parquet(results / "cohort" / f"{name}.parquet") for name in ("rows", "predictors")
    )
    return encode_cohort(
        rows, predictors, [Variable(**entry) for entry in variables], seed, Folds()
    )
