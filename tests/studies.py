"""Running studies through the real command line."""

import subprocess
import sys
from pathlib import Path

import yaml
from cohorts import PREDICTORS, QUICK, small_cohort

from sinepost.study.method import overlay

CHECKOUT = Path(__file__).parents[1]


def command(program, *arguments):
    return [sys.executable, "-m", program, *map(str, arguments)]


def call(program, *arguments, status=0, **options):
    done = subprocess.run(command(program, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write_study(folder, frame=None, **settings):
    """Write a small ready cohort and its study, and return the study's path."""
    folder.mkdir(parents=True, exist_ok=True)
    (small_cohort() if frame is None else frame).to_csv(folder / "visits.csv", index=False)
    columns = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}
    study = {
        "name": "visits",
        "cohort": {"file": "visits.csv", **columns},
        "predictors": PREDICTORS,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(overlay(study | QUICK, settings)))
    return folder / "study.yaml"


def edit_study(path, **settings):
    path.write_text(yaml.safe_dump(overlay(yaml.safe_load(path.read_text()), settings)))


def artifacts(results):
    """Return the bytes of every result, by path."""
    passed_over = {"cache", "snakemake.log", ".lock"}
    return {
        path.relative_to(results).as_posix(): path.read_bytes()
        for path in results.rglob("*")
        if path.is_file()
        and not path.name.startswith(".recipe")
        and passed_over.isdisjoint(path.relative_to(results).parts)
    }
