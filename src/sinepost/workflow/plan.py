"""What the rules need to know about a study. Imports nothing numerical, so it loads quickly."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sinepost.errors import InputError
from sinepost.study.account import departures, notes
from sinepost.study.loading import load_study
from sinepost.study.study import Study
from sinepost.workflow.fingerprint import fingerprint, library_versions

WORKFLOW = Path(__file__).parent
RULES = WORKFLOW / "rules"
RUN_STAGE = str(WORKFLOW / "scripts" / "run_stage.py")


@dataclass(frozen=True)
class Plan:
    study: Study

    def result(self, path: str) -> str:
        return f"results/{self.study.name}/{path}"

    def table(self, stem: str) -> list[str]:
        """A table that a later stage reads: exact in Parquet, and again in CSV for people."""
        return [self.result(f"{stem}.parquet"), self.result(f"{stem}.csv")]

    def cohort_outputs(self) -> dict[str, Any]:
        return {
            "rows": self.result("cohort/rows.parquet"),
            "predictors": self.result("cohort/predictors.parquet"),
            "flow": self.table("cohort/flow"),
            "manifest": self.result("cohort/manifest.json"),
        }

    def stages(self) -> list[str]:
        """The stages that this study runs, in order. Each has a rule and a folder of its name."""
        synthetic = ["synth"] if self.study.supplied_files() != self.study.input_files() else []
        records = ["ingest", "link", "outcome"] if self.study.extracts else []
        search = ["eliminate", "narrow", "tune", "fit"]
        results = ["evaluate", "pool", "model", "report"]
        return [*synthetic, *records, "cohort", "missingness", *search, *results]

    def recipe(
        self, stage: str, *sections: str, wrapper: str = "", data: Sequence[str] = ()
    ) -> dict[str, Any]:
        """All that re-runs a stage when it changes, besides the files that it reads.

        `sections` are the only settings that the stage will see. `wrapper` is its module in
        `stages/`, if not of the same name. `data` names the package's folders of code lists or
        templates that it uses.
        """
        module = f"sinepost.workflow.stages.{wrapper or stage}"
        return {
            "stage": stage,
            "module": module,
            "settings": self.study.model_dump(mode="json", include=set(sections)),
            "code": fingerprint(module, *data),
            "libraries": library_versions(module),
        }

    def account(self) -> dict[str, Any]:
        """The report's settings are its words about the study: only a change to them redraws."""
        return {
            "title": self.study.title or self.study.name,
            "optimistic": self.study.optimistic,
            "departures": departures(self.study),
            "notes": notes(self.study),
        }

    def stamps(self, paths: Sequence[Path]) -> list[str]:
        """Snakemake misses an input replaced by an older file, unless these are in its params."""
        supplied = self.study.supplied_files()
        found = [path.stat() for path in paths if path in supplied]
        return [f"{stat.st_size} bytes at {stat.st_mtime_ns}" for stat in found]


def plan_study(study_files: Sequence[str | Path], overrides: dict[str, Any] | None = None) -> Plan:
    """Load a study, with its paths made relative to the working folder, so that it can move."""
    if len(study_files) > 1:
        raise InputError("A study is one file. Put any targets before --configfile.")
    study = load_study(Path(os.path.relpath(study_files[0])), overrides)
    require_files(study)
    return Plan(study)


def require_files(study: Study) -> None:
    if missing := [path for path in study.supplied_files() if not path.is_file()]:
        raise InputError(
            *(f"There is no file {path}. Paths are relative to the study file." for path in missing)
        )
