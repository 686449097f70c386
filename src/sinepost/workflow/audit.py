"""Checking results against their manifests, whose paths start from the folder above results/."""

import json
import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from sinepost.study.loading import load_study
from sinepost.workflow.files import checksum
from sinepost.workflow.kept import kept_files, run_id
from sinepost.workflow.manifest import Checksums, Manifest, by_path, with_neighbours
from sinepost.workflow.plan import Plan


@dataclass(frozen=True)
class StageStatus:
    stage: str
    state: Literal["done", "stale", "not run"]
    reasons: list[str]


@contextmanager
def beside_results(study_file: Path) -> Iterator[Plan]:
    """Work in the folder that holds a study's results.

    That is the study's own, where `sinepost run` puts them, unless only the working folder has
    any, as after plain `snakemake`.
    """
    results = Plan(load_study(study_file)).result("")
    if Path(results).is_dir() and not (study_file.parent / results).is_dir():
        yield Plan(load_study(Path(os.path.relpath(study_file))))
    else:
        with chdir(study_file.parent):
            yield Plan(load_study(Path(study_file.name)))


def read_manifest(plan: Plan, stage: str) -> Manifest | None:
    return Manifest.read(Path(plan.result(f"{stage}/manifest.json")))


def outdated_stages(plan: Plan) -> list[str]:
    """Return those whose manifest shows other settings, code or libraries than they now have."""
    return [
        stage
        for stage in plan.stages()
        if (manifest := read_manifest(plan, stage)) and manifest.changes(plan.recipe(stage))
    ]


def altered_stages(plan: Plan, folder: Path) -> list[str]:
    """Return those with a result in `folder` that is no longer the one that they wrote."""
    altered = []
    for stage in plan.stages():
        path = folder / plan.result(f"{stage}/manifest.json")
        # Synthetic extracts are too large to read on every run.
        if stage != "synth" and path.exists():
            manifest = Manifest.read(path)
            written = by_path(manifest.outputs) if manifest else {}
            changed = any(_Files().fault(folder / p, written[p]) for p in written)
            if not manifest or changed:
                altered.append(stage)
    return altered or ["keep"] * len(_lost_run(plan, folder))


def status(plan: Plan) -> list[StageStatus]:
    """Judge each stage by content alone, so that results copied from elsewhere can be judged."""
    files = _Files()
    statuses: list[StageStatus] = []
    for stage in plan.stages():
        manifest = read_manifest(plan, stage)
        if manifest is None:
            statuses.append(StageStatus(stage, "not run", []))
            continue
        makers = {_maker(plan, path) for path in by_path(manifest.inputs)}
        waiting = [s.stage for s in statuses if s.state != "done" and s.stage in makers]
        reasons = manifest.changes(plan.recipe(stage)) + files.faults(manifest.outputs)
        reasons += [f"follows {waiting[-1]}"] if waiting else files.faults(manifest.inputs)
        statuses.append(StageStatus(stage, "stale" if reasons else "done", reasons))
    return statuses


def verify(plan: Plan) -> tuple[int, list[str]]:
    """Return how many files were checked, and every one that is changed or missing."""
    files, faults = _Files(), []
    for stage in plan.stages():
        if manifest := read_manifest(plan, stage):
            found = files.faults(manifest.inputs) + files.faults(manifest.outputs)
            faults += [f"{stage}: {fault}" for fault in found + _strays(manifest)]
        else:
            faults.append(f"{stage}: its manifest is missing or damaged")
    faults += [f"keep: {fault}" for fault in _lost_run(plan, Path())]
    for run in sorted(Path(plan.result("runs")).glob("[!.]*")):
        faults += [f"kept run {run.name}: {fault}" for fault in _kept_faults(run, files)]
    return files.checked, faults


class _Files:
    def __init__(self) -> None:
        self._checksum = cache(checksum)

    @property
    def checked(self) -> int:
        return self._checksum.cache_info().currsize

    def faults(self, checksums: Checksums) -> list[str]:
        return [fault for entry in by_path(checksums).items() if (fault := self.fault(*entry))]

    def fault(self, path: Path, expected: str) -> str | None:
        if not path.is_file():
            return f"{path.as_posix()} is missing"
        return None if self._checksum(path) == expected else f"{path.as_posix()} has changed"


def _maker(plan: Plan, path: Path) -> str | None:
    """Return the stage that writes a file, if any does."""
    if path.is_relative_to(plan.result("")):
        return path.parent.name
    return None if path in plan.study.supplied_files() else "synth"


def _strays(manifest: Manifest) -> list[str]:
    """Name the files in a stage's own folders, such as release/, that it did not write."""
    written = {name: list(map(Path, paths)) for name, paths in manifest.outputs.items()}
    return [
        f"{path.as_posix()} was added"
        for name, paths in with_neighbours(written).items()
        for path in paths
        if path not in written[name]
    ]


def _lost_run(plan: Plan, folder: Path) -> list[str]:
    results = folder / plan.result("")
    try:
        latest = json.loads((results / "keep" / "latest.json").read_bytes())["id"]
    except (OSError, ValueError, LookupError):
        return []  # its own checksum shows that
    return [] if (results / "runs" / latest).is_dir() else [f"the kept run {latest} is missing"]


def _kept_faults(run: Path, files: _Files) -> list[str]:
    # release/ has a manifest of another kind. A damaged one drops out too, which changes the id.
    manifests = {
        path: read for path in run.glob("*/manifest.json") if (read := Manifest.read(path))
    }
    if run_id(manifests) != run.name:
        return ["its manifests are not the ones that it was kept with"]
    return [
        fault
        for manifest in manifests.values()
        for path, expected in kept_files(manifest).items()
        if (fault := files.fault(run / path, expected))
    ]
