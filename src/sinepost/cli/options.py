"""What several commands' arguments have in common."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from sinepost.errors import InputError


def _study_file(path: Path) -> Path:
    return path / "study.yaml" if path.is_dir() else path


StudyFile = Annotated[
    Path,
    typer.Argument(callback=_study_file, help="The study file, or the folder of a study.yaml."),
]


def _csv_file(path: Path) -> Path:
    if path.suffix.lower() != ".csv":
        raise InputError(f"The output is CSV, so end its name in .csv: {path.name} does not.")
    return path


OutFile = Annotated[
    Path, typer.Option(metavar="CSV", callback=_csv_file, help="The file to write.")
]


def settings_option(examples: str) -> Any:
    return typer.Option("--set", metavar="NAME=VALUE", help=f"{examples} May be repeated.")


def all_cores() -> int:
    if sys.platform == "linux":  # where a session may be confined to a few of them
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, under any of its names."""
    existing = [path for path in inputs if path.exists()]
    for path in outputs:
        if path.exists() and any(map(path.samefile, existing)):
            raise InputError(f"{path} is an input. Give --out another name, so that it is kept.")


def nested_settings(changes: list[str]) -> dict[str, Any]:
    """Turn `a.b=c` into settings. A name may start with its section's, as messages give it."""
    settings: dict[str, Any] = {}
    for change in changes:
        name, equals, value = change.partition("=")
        name = name.strip().removeprefix("outcome.").removeprefix("extracts.emergency.")
        parent, _, child = name.partition(".")
        if not equals or not isinstance(settings.get(parent, {}), dict):
            raise InputError(f"--set {change}: give each setting once, as NAME=VALUE.")
        items = [item.strip() for item in value.split(",")]
        entry = items if len(items) > 1 else items[0]
        settings[parent] = settings.get(parent, {}) | {child: entry} if child else entry
    return settings
