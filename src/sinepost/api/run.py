"""A whole study, through the workflow."""

from pathlib import Path

from sinepost.api.results import Validation
from sinepost.models.model_file import ModelFile
from sinepost.workflow.artifacts import read_artifact
from sinepost.workflow.launch import run_study


def run(study: str | Path, *, cores: int = 1) -> Validation:
    """Bring a study file's results up to date, as `sinepost run` does, and return them."""
    results = run_study(Path(study), cores)
    return Validation(
        performance=read_artifact(results / "evaluate/performance.parquet"),
        pooled=read_artifact(results / "pool/pooled.parquet"),
        flow=read_artifact(results / "cohort/flow.parquet"),
        predictions=read_artifact(results / "evaluate/predictions.parquet"),
        choices=read_artifact(results / "fit/choices.parquet"),
        model=ModelFile.model_validate(read_artifact(results / "model/model.json")),
        apparent=read_artifact(results / "model/apparent.parquet"),
    )
