"""A whole study, through the workflow."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from sinepost.errors import InputError
from sinepost.models.loading import load_model
from sinepost.models.model_file import ModelFile
from sinepost.study.loading import load_study
from sinepost.workflow.artifacts import read_artifact
from sinepost.workflow.launch import run_study
from sinepost.workflow.plan import Plan

_MAIN_TABLES = {
    "flow": "cohort/flow",
    "choices": "fit/choices",
    "predictions": "evaluate/predictions",
    "performance": "evaluate/performance",
    "pooled": "pool/pooled",
    "apparent": "model/apparent",
}


@dataclass(frozen=True)
class Results:
    """Has what `validate` returns, as far as the study has it, and any other table by name."""

    folder: Path
    stages: list[str]

    def table(self, name: str) -> pd.DataFrame:
        """Read a table such as `compare/comparison`."""
        return read_artifact(self._path(f"{name}.parquet"))

    @cached_property
    def model(self) -> ModelFile:
        return load_model(self._path("model/model.json"))

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in _MAIN_TABLES:
            raise AttributeError(name)
        return self.table(_MAIN_TABLES[name])

    def _path(self, name: str) -> Path:
        # A stage that the study no longer has may have left its files behind.
        if name.partition("/")[0] not in self.stages or not (self.folder / name).is_file():
            raise InputError(f"This study makes no {name}. Its stages: {', '.join(self.stages)}.")
        return self.folder / name


def run(study: str | Path, *, cores: int = 1) -> Results:
    """Bring a study file's results up to date, as `sinepost run` does, and return them."""
    return Results(run_study(Path(study), cores), Plan(load_study(Path(study))).stages())
