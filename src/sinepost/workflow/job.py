"""One run of one stage: all that its wrapper may see."""

import importlib
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from sinepost.errors import InputError
from sinepost.progress import duration
from sinepost.workflow.artifacts import read_artifact, write_artifact, write_folder
from sinepost.workflow.files import PROBLEMS, checksum
from sinepost.workflow.manifest import FOLDER, Checksums, Manifest, with_neighbours

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Job:
    """Inputs and outputs go by the names that the stage's rule gives them."""

    results: Path
    """The study's folder of results."""
    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    recipe: dict[str, Any]
    """From `Plan.recipe`: the stage's name, settings, code fingerprint and library versions."""
    threads: int
    shard: slice | None = None
    """Set for a job that only puts its share of a stage's fits in the cache."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.recipe["settings"]

    def section(self, name: str, model: type[Model]) -> Model:
        return model.model_validate(self.settings[name])

    def sections(self, name: str, model: type[Model]) -> dict[str, Model]:
        """For a setting that is a mapping of like sections, such as `variables`."""
        return {key: model.model_validate(given) for key, given in self.settings[name].items()}

    def read(self, name: str, columns: list[str] | None = None) -> Any:
        return read_artifact(self.inputs[name][0], columns)

    def read_models(self, name: str, model: type[Model]) -> list[Model]:
        return [model.model_validate(entry) for entry in self.read(name)]

    def write(self, name: str, content: Any) -> None:
        """Write an output. One with several paths is written in the format of each.

        One whose name ends `_folder` takes a mapping from file names to contents. Its rule names
        one of those files, since Snakemake would leave a file of its own in a `directory()`.
        """
        for path in self.outputs[name]:
            if name.endswith(FOLDER):
                write_folder(path.parent, content)
            else:
                write_artifact(path, content)

    def run(self) -> str:
        """Return the stage's one-line summary."""
        return importlib.import_module(self.recipe["module"]).run(self)


def complete_job(
    inputs: dict[str, list[Path]],
    outputs: dict[str, list[Path]],
    recipe: dict[str, Any],
    threads: int,
    shard: slice | None,
) -> str | None:
    """Run a stage and write its receipts. Return the user's mistake, if one ends it."""
    inputs.pop("shards", None)
    [marker], manifests = outputs.pop("marker"), outputs.pop("manifest", [])
    job = Job(marker.parents[1], inputs, outputs, recipe, threads, shard)
    started = time.monotonic()
    try:
        for outdated in marker.parent.glob(".recipe-*"):
            outdated.unlink()
        summary = job.run()
        for path in manifests:  # a shard has none
            Manifest(
                **recipe, inputs=_checksums(inputs), outputs=_checksums(with_neighbours(outputs))
            ).write(path)
        marker.touch()
    except InputError as error:
        with suppress(OSError):  # the problem may be a full disk
            (job.results / PROBLEMS).write_text(str(error), encoding="utf-8")
        return str(error)
    print(f"{recipe['stage']:<12}{duration(time.monotonic() - started):>7}  {summary}", flush=True)
    return None


def _checksums(files: dict[str, list[Path]]) -> Checksums:
    return {name: {p.as_posix(): checksum(p) for p in paths} for name, paths in files.items()}
