"""What is timed. Each job is a process, run in its input's folder after the jobs that it needs."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from typer.main import get_command

import sinepost
from benchmarks.corners.inputs import ANALYSES, CATEGORICAL, EQUATION, NUMERIC, ROLES, SEED
from sinepost.cli.main import app
from sinepost.study import method
from sinepost.study.study import Study

SNAKEFILE = Path(__file__).resolve().parents[2] / "Snakefile"
MODEL, RELEASE = "results/study/model/model.json", "results/study/release"
AMBULANCE, EMERGENCY = "extracts/synthetic_ambulance.csv", "extracts/synthetic_ed.txt"
EXTRACTS_STUDY = "extracts/synthetic_study.yaml"
_SCRIPT = """
import sys, sinepost
{imports}
try:
    sinepost.{call}
except sinepost.InputError as error:
    print(error)
    sys.exit(2)
"""


@dataclass(frozen=True)
class Job:
    name: str
    label: str
    command: tuple[str, ...]
    needs: tuple[str, ...] = ()
    clears: tuple[str, ...] = ()
    """Folders to delete first, so that it does the same work each time."""
    copies: tuple[str, str] | None = None
    """A folder to copy first, and where to."""


def command(name, arguments="", about="", **options):
    """Time `sinepost NAME`. What follows a dot in the name only tells its jobs apart."""
    word = name.partition(".")[0]
    return Job(name, f"`{word}`{about}", _sinepost(f"{word} {arguments}"), **options)


def call(name, arguments, about="", **options):
    function = name.partition(".")[0]
    imports = "import pandas as pd" if "pd." in arguments else ""
    script = _SCRIPT.format(imports=imports, call=f"{function}({arguments})")
    return Job(f"api.{name}", f"`{function}`{about}", (sys.executable, "-c", script), **options)


def _sinepost(arguments):
    return (sys.executable, "-m", "sinepost", *arguments.split())


def table_of_jobs(shape, cores):
    """Return the jobs for one input, under the headings of the table."""
    return {
        "Commands": _commands(shape, cores),
        "Sections of a study": _sections(cores),
        "In Python": _calls(shape, cores),
        "On extracts": _on_extracts(shape, cores) if shape.records else [],
    }


def _commands(shape, cores):
    run, after_run = f"study.yaml --cores {cores}", {"needs": ("run",)}
    roles = "--outcome outcome --cluster hospital"
    predict = f"{MODEL} cohort.csv --out risks.csv"
    return [
        command("init", f"proposed cohort.csv {roles}", clears=("proposed",)),
        command("check", run),
        command("run", run, clears=("results/study",)),
        command("run.again", run, ", with nothing changed", **after_run),
        command("run.stage", f"{run} --stage pool", ", with `--stage pool`", **after_run),
        command("status", "study.yaml", **after_run),
        command("verify", "study.yaml", **after_run),
        command("cache", "study.yaml", **after_run),
        command("report", f"{RELEASE} --out rebuilt", **after_run),
        command("predict", predict, **after_run),
        command("predict.why", f"{predict} --contributors 3", ", with contributors", **after_run),
        command("evaluate", f"cohort.csv {roles} --risk true_risk --out evaluated"),
        command("samplesize", f"--parameters 200 --prevalence {shape.prevalence} --c-statistic .8"),
    ]


def _sections(cores):
    def section(name, study, stage, about="", **options):
        arguments = f"run {study}.yaml --cores {cores} -- --until {stage}"
        options.setdefault("clears", (f"results/{study}",))
        return Job(name, f"`{name}`{about}", _sinepost(arguments), **options)

    def analysis(name, about=""):
        made = (f"results/analyses/{name}", "results/analyses/cache")
        return section(name, "analyses", name, about, clears=made)

    snakemake = (sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE))
    return [
        analysis("compare", ", of three learners on one set, with a forest of 20 trees"),
        analysis("points"),
        analysis("update"),
        analysis("triage", f", for {ANALYSES['triage']['repeats']} repeats of its 1,000"),
        Job(
            "api.run",
            "The report and release of those four, by `sinepost.run`",
            call("run", f"'analyses.yaml', cores={cores}").command,
            needs=tuple(ANALYSES),
            clears=("results/analyses/report", "results/analyses/disclosure"),
        ),
        section(
            "decision",
            "decision",
            "pool",
            ", added to a finished study",
            needs=("run",),
            copies=("results/study/cache", "results/decision/cache"),
        ),
        section("groups", "groups", "pool", ", for an existing model", needs=("run",)),
        section("follow_up", "follow_up", "cohort"),
        Job(
            "external",
            "`external`, to the report, by plain `snakemake`",
            (*snakemake, "--cores", str(cores), "--configfile", "external.yaml"),
            needs=("run",),
            clears=("results/external",),
        ),
    ]


def _calls(shape, cores):
    frame, after_run = "pd.read_csv('cohort.csv')", {"needs": ("run",)}
    predictors = {"numeric": NUMERIC, "categorical": CATEGORICAL}
    study = f"{frame}, cores={cores}, **{ROLES | predictors}"
    roles = "outcome='outcome', cluster='hospital'"
    split = f"{study}, folds=dict(hold_out='time')"
    return [
        call("init", f"'proposed', 'cohort.csv', {roles}", clears=("proposed",)),
        call("check", "'study.yaml'"),
        call("validate", split, ", on one test set"),
        *(
            call(f"validate.{model}", f"{study}, model='{model}'", f", with `model: {model}`")
            for model in ("logistic", "lasso", "points")
        ),
        call("compare", f"{split}, learners=['splines']", ", of `splines`, on one test set"),
        call("points", f"{split}, selection='lasso'", ", by the lasso, on one test set"),
        call(
            "update",
            f"{frame}, equation={EQUATION}, bootstraps=200, **{ROLES}",
            ", with 200 bootstraps",
        ),
        call("triage", f"{study}, repeats=2", ", for 2 repeats"),
        call("evaluate", f"{frame}, {roles}, risk='true_risk'"),
        call("load_model", f"'{MODEL}'", **after_run),
        call("predict", f"'{MODEL}', {frame}", **after_run),
        call("rebuild_report", f"'{RELEASE}', 'rebuilt'", **after_run),
        call("sample_size", f"parameters=200, prevalence={shape.prevalence}, c_statistic=0.8"),
    ]


def _on_extracts(shape, cores):
    size = {"records": shape.records, "hospitals": shape.hospitals, "seed": SEED}
    options = " ".join(f"--{name} {value}" for name, value in size.items())
    untidy = size | {"ambulance_layout": "sections", "ed_layout": "ncdr", "faults": True}
    after_synth, run = {"needs": ("synth",)}, f"{EXTRACTS_STUDY} --cores {cores}"
    return [
        command("synth", f"--out extracts {options}"),
        command(
            "init.extracts", f"found {AMBULANCE} {EMERGENCY}", clears=("found",), **after_synth
        ),
        command("check.extracts", run, **after_synth),
        command("outcome", f"{EMERGENCY} --out coded.csv", **after_synth),
        command(
            "run.extracts",
            f"{run} -- --until cohort",
            ", as far as the cohort",
            clears=("extracts/results",),
            **after_synth,
        ),
        call("synth", f"'untidy', **{untidy}", " in Python, with faults and child tables"),
        call(
            "outcome",
            f"pd.read_csv('{EMERGENCY}', sep='|', dtype=str)",
            " in Python",
            **after_synth,
        ),
    ]


def not_timed(jobs):
    """Name each command, function, analysis and kind of model that has no job."""
    kinds = set(get_args(Study.model_fields["model"].annotation)) - {"xgboost", "none"}
    wanted = {
        *get_command(app).commands,
        *(f"api.{name}" for name in sinepost.__all__ if name.islower()),
        *(f"api.validate.{kind}" for kind in kinds),
        *method.ANALYSES,
    }
    return sorted(wanted - {job.name for job in jobs})
