"""What the rules need to know about a study. Imports nothing numerical, so it loads quickly."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sinepost.errors import InputError
from sinepost.study.account import account
from sinepost.study.loading import load_study
from sinepost.study.method import ANALYSES
from sinepost.study.study import Study
from sinepost.workflow.fingerprint import fingerprint, library_versions

WORKFLOW = Path(__file__).parent
RULES = WORKFLOW / "rules"
STUDY_VARIABLE = "SINEPOST_STUDY"
"""How `sinepost run` names the study. Snakemake would parse a `--configfile`, as UTF-8 only."""

_FITTING = ("seed", "folds", "learner")
_SOURCE = ("cohort", "extracts", "predictors")
"""For a stage that reads further columns from the study's own files."""
_CALCULATOR = ("calculator", "eligibility", "cohort", "predictors", "variables")

# Every stage, in order, with the only settings that it sees. Each has a rule and a folder of its
# name. The report's settings are its words about the study.
SECTIONS = {
    "synth": ("synthetic",),
    "ingest": ("extracts", "predictors"),
    "link": ("linkage",),
    "outcome": ("outcome",),
    "cohort": ("eligibility",),
    "missingness": ("missingness",),
    "eliminate": ("eliminate", *_FITTING),
    "narrow": ("narrow", *_FITTING),
    "tune": ("tune", *_FITTING),
    "fit": ("decision", *_FITTING),
    "score": ("external", *_SOURCE),
    "describe": ("groups", "sample_size", "variables", *_SOURCE),
    "evaluate": (),
    "pool": (),
    "model": ("name", "variables", "seed", "folds", "cohort", "extracts", "eligibility"),
    "calculator": _CALCULATOR,
    "compare": ("compare", "variables", *_FITTING, *_SOURCE),
    "points": ("points", "seed", "folds", "extracts", *_CALCULATOR),
    "update": ("update", "seed", *_SOURCE, *_CALCULATOR),
    "triage": ("triage", "seed"),
    "report": (),
    "disclosure": ("release",),
    "keep": (),
}
_MAIN_MODEL = {"main_model": lambda study: study.main_model}
DERIVED: dict[str, dict[str, Callable[[Study], Any]]] = {
    "cohort": {"possible": Study.possible_ranges},
    "describe": {"further_names": Study.names_beyond_data, **_MAIN_MODEL},
    "compare": {"possible": Study.possible_ranges, **_MAIN_MODEL},
    "points": _MAIN_MODEL,
    "model": {"optimistic": lambda study: study.optimistic},
    "triage": {"danger": lambda study: account(study)["danger"]},
    "report": {"account": account},
    "disclosure": {"account": account},
}
"""What a stage sees of the rest of the study."""
OTHER_WRAPPERS = {
    "ready_cohort": ("cohort", "predictors"),
    "fit_simple": ("model", "points", "decision", "seed", "folds"),
}
DATA_FOLDERS = {
    "outcome": ("records/lists",),
    "score": ("models/published",),
    "calculator": ("calculator/templates",),
    "points": ("calculator/templates",),
    "update": ("calculator/templates", "models/published"),
    "report": ("report/templates",),
    "disclosure": ("report/templates",),
}


@dataclass(frozen=True)
class Plan:
    study: Study
    shards: int = 1
    """How many jobs each modelling stage is scattered into. No result depends on it."""

    def stages(self) -> list[str]:
        """The stages that this study runs, in order."""
        study = self.study
        needed = {
            "synth": study.supplied_files() != study.input_files(),
            **dict.fromkeys(["ingest", "link", "outcome"], study.extracts),
            "missingness": study.learns_from_predictors,
            **dict.fromkeys(["eliminate", "narrow", "tune"], study.main_model == "xgboost"),
            **dict.fromkeys(["fit", "model", "calculator"], study.fits_main_model),
            "score": study.external,
            **dict.fromkeys(["evaluate", "pool"], study.main_model),
            **{name: getattr(study, name) for name in ANALYSES},
        }
        return [stage for stage in SECTIONS if needed.get(stage, True)]

    def wrapper(self, stage: str) -> str:
        """The name of a stage's module in `stages/`."""
        if stage == "cohort":
            return "ready_cohort" if self.study.cohort else "linked_cohort"
        return "fit_simple" if stage == "fit" and self.study.model != "xgboost" else stage

    def result(self, path: str) -> str:
        return f"results/{self.study.name}/{path}"

    def table(self, stem: str) -> list[str]:
        """A table that a later stage reads: exact in Parquet, and again in CSV for people."""
        return [self.result(f"{stem}.parquet"), self.result(f"{stem}.csv")]

    def cohort_outputs(self) -> dict[str, Any]:
        return {
            "rows": self.result("cohort/rows.parquet"),
            "predictors": self.result("cohort/predictors.parquet"),
            "background": self.result("cohort/background.parquet"),
            "flow": self.table("cohort/flow"),
            "adjustments": self.table("cohort/adjustments"),
            **self.receipts("cohort"),
        }

    def receipts(self, stage: str) -> dict[str, str]:
        """The outputs that every stage has: its manifest, and an empty file named for its recipe.

        Its absence shows changes that Snakemake would miss: an input replaced by an older file,
        or any change once results have travelled without Snakemake's own records.
        """
        stamps = [
            (stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, self.supplied_files(stage))
        ]
        name = hashlib.sha256(json.dumps([self.recipe(stage), stamps]).encode()).hexdigest()[:12]
        return {
            "manifest": self.result(f"{stage}/manifest.json"),
            "marker": self.result(f"{stage}/.recipe-{name}"),
        }

    def recipe(self, stage: str) -> dict[str, Any]:
        """All that re-runs a stage when it changes, besides the files that it reads."""
        wrapper = self.wrapper(stage)
        sections = OTHER_WRAPPERS.get(wrapper, SECTIONS[stage])
        settings = self.study.model_dump(mode="json", include=set(sections))
        settings |= {name: find(self.study) for name, find in DERIVED.get(stage, {}).items()}
        module = f"sinepost.workflow.stages.{wrapper}"
        return {
            "stage": stage,
            "module": module,
            "settings": settings,
            "code": fingerprint(module, *DATA_FOLDERS.get(stage, ())),
            "libraries": library_versions(module),
        }

    def supplied_files(self, stage: str) -> list[Path]:
        """The user's own files that a stage reads."""
        study = self.study
        read = {
            "ingest": study.extracts.files() if study.extracts else [],
            "link": study.linkage.files(),
            "outcome": study.outcome.files(),
            "cohort": study.cohort.files() if study.cohort else [],
            "score": study.external.files() if study.external else [],
            "update": study.update.files() if study.update else [],
            **dict.fromkeys(["report", "disclosure"], study.report.files()),
        }
        sources = study.source_files() if set(_SOURCE) <= set(SECTIONS[stage]) else []
        return [path for path in read.get(stage, []) + sources if path in study.supplied_files()]


def resources(*, memory_per_input: int, minutes: int) -> dict[str, int | Callable[..., int]]:
    """What a cluster should set aside for a job. Each retry asks for as much again."""
    return {
        "mem_mb": lambda wildcards, input, attempt: int(
            attempt * (1500 + memory_per_input * input.size_mb)
        ),
        "runtime": lambda wildcards, attempt: attempt * minutes,
    }


def plan_study(study_files: Sequence[str | Path], config: dict[str, Any]) -> Plan:
    """Load a study, with its paths made relative to the working folder, so that it can move.

    `config` is what Snakemake's `--config` gave: `shards`, and changes to the study.
    """
    if len(study_files) > 1:
        raise InputError("A study is one file. Put any targets before --configfile.")
    changes = dict(config)
    shards = str(changes.pop("shards", 1))
    if not (shards.isdecimal() and 1 <= int(shards) <= 1000):
        raise InputError("shards should be a whole number from 1 to 1,000.")
    study = load_study(Path(os.path.relpath(study_files[0])), changes)
    require_files(study, Path())
    return Plan(study, int(shards))


def require_files(study: Study, folder: Path) -> None:
    """`folder` is where results/ goes."""
    results = (folder / Plan(study).result("")).resolve()
    for path in study.supplied_files():
        # Snakemake deletes a job's outputs before it starts, even one that is its input too.
        within = path.resolve().is_relative_to
        if within(results) and not within(results / "runs"):
            raise InputError(
                f"{path} is in this study's own results, which a run replaces. Copy it out first."
            )
    # Snakemake works in `folder`, so the path down to there may have any name.
    seen = [p.relative_to(folder) if p.is_relative_to(folder) else p for p in study.input_files()]
    if braced := [path for path in seen if {"{", "}"} & set(str(path))]:
        raise InputError(
            f"Snakemake cannot take the braces in {braced[0]}. Rename it or, if they are in a "
            "folder's name, put the study file in that folder."
        )
    if missing := [path for path in study.supplied_files() if not path.is_file()]:
        raise InputError(
            *(f"There is no file {path}. Paths are relative to the study file." for path in missing)
        )
