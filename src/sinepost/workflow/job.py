"""One run of one stage: all that its wrapper may see, and the manifest that records it."""

import importlib
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from sinepost.errors import InputError
from sinepost.progress import duration
from sinepost.workflow.artifacts import read_artifact, write_artifact
from sinepost.workflow.files import PROBLEMS, checksum, replacing

MANIFEST_FORMAT = 1

Settings = TypeVar("Settings", bound=BaseModel)


@dataclass(frozen=True)
class Job:
    """Inputs and outputs go by the names that the stage's rule gives them."""

    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    recipe: dict[str, Any]
    """From `Plan.recipe`: the stage's name, settings, code fingerprint and library versions."""
    threads: int

    @property
    def results(self) -> Path:
        """The study's folder of results."""
        return self.outputs["manifest"][0].parents[1]

    @property
    def settings(self) -> dict[str, Any]:
        return self.recipe["settings"]

    def section(self, name: str, model: type[Settings]) -> Settings:
        return model.model_validate(self.settings[name])

    def read(self, name: str, columns: list[str] | None = None) -> Any:
        return read_artifact(self.inputs[name][0], columns)

    def write(self, name: str, content: Any) -> None:
        """Write an output. One with several paths is written in the format of each."""
        for path in self.outputs[name]:
            write_artifact(path, content)


def run_job(snakemake: Any) -> None:
    """Run the stage that Snakemake asks for. A user's mistake ends it without a traceback."""
    job = Job(
        _paths(snakemake.input),
        _paths(snakemake.output),
        snakemake.params.recipe,
        snakemake.threads,
    )
    stage = job.recipe["stage"]
    started = time.monotonic()
    try:
        summary = importlib.import_module(job.recipe["module"]).run(job)
        _write_manifest(job)
    except InputError as error:
        print(error, file=sys.stderr)
        with replacing(job.results / PROBLEMS) as partial:
            partial.write_text(str(error), encoding="utf-8")
        sys.exit(2)
    print(f"{stage:<12}{duration(time.monotonic() - started):>7}  {summary or ''}", flush=True)


def _paths(files: Any) -> dict[str, list[Path]]:
    return {
        name: [Path(path) for path in ([paths] if isinstance(paths, str) else paths)]
        for name, paths in files.items()
    }


def _write_manifest(job: Job) -> None:
    [path] = job.outputs["manifest"]

    def checksums(files: dict[str, list[Path]]) -> dict[str, str]:
        found = sorted({file for paths in files.values() for file in paths} - {path})
        return {file.as_posix(): checksum(file) for file in found}

    manifest = {
        "format": MANIFEST_FORMAT,
        **job.recipe,
        "inputs": checksums(job.inputs),
        "outputs": checksums(job.outputs),
    }
    with replacing(path) as partial:
        partial.write_bytes(json.dumps(manifest, indent=2).encode() + b"\n")
