"""Computing one stage again from scratch, beside its results and without the cache."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from sinepost.children import ENVIRONMENT
from sinepost.errors import InputError
from sinepost.workflow.audit import read_manifest
from sinepost.workflow.files import checksum
from sinepost.workflow.job import Job
from sinepost.workflow.manifest import FOLDER, by_path
from sinepost.workflow.plan import Plan


@dataclass(frozen=True)
class Recomputed:
    same: list[Path]
    different: list[Path]
    changes: list[str]
    """How the settings, code or libraries differ from those that made the results."""
    folder: Path
    """Holds the new files, if any differs."""


def recompute(plan: Plan, stage: str, cores: int) -> Recomputed:
    if stage not in plan.stages():
        raise InputError(f"This study has no stage {stage}. It has: {', '.join(plan.stages())}.")
    manifest = read_manifest(plan, stage)
    if manifest is None:
        raise InputError(f"{stage} has no results to compare with. Run the study first.")
    if absent := [path for path in by_path(manifest.inputs) if not path.is_file()]:
        raise InputError(
            *(f"{stage} reads {path.as_posix()}, which is missing." for path in absent)
        )

    folder = Path(plan.result(f"recomputed/{stage}"))
    shutil.rmtree(folder, ignore_errors=True)
    inputs = {name: [Path(path) for path in paths] for name, paths in manifest.inputs.items()}
    beside = {path: folder / _within_results(plan, path) for path in by_path(manifest.outputs)}
    outputs = {
        name: [beside[Path(path)] for path in paths][: 1 if name.endswith(FOLDER) else None]
        for name, paths in manifest.outputs.items()
    }
    recipe = plan.recipe(stage)
    # As in a run, since rounding depends on the number of threads. NumPy has already chosen its.
    os.environ |= ENVIRONMENT
    with threadpool_limits(1):
        Job(folder, inputs, outputs, recipe, cores).run()

    same = [path for path, again in beside.items() if _are_same(path, again)]
    different = [path for path in beside if path not in same]
    if not different:
        shutil.rmtree(folder)
    return Recomputed(same, different, manifest.changes(recipe), folder.resolve())


def _within_results(plan: Plan, path: Path) -> Path:
    """Synthetic extracts lie elsewhere."""
    results = plan.result("")
    return path.relative_to(results) if path.is_relative_to(results) else Path(path.name)


def _are_same(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and checksum(first) == checksum(second)
