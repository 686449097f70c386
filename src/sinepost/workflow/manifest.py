"""A stage's manifest: what it was run with, what it read and what it wrote."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from sinepost.workflow.files import replacing

Checksums = dict[str, dict[str, str]]
"""SHA-256 by the rule's name for a file, then by its path from the working folder."""

FOLDER = "_folder"
"""Ends the name of an output that stands for its whole folder."""


class Manifest(BaseModel):
    format: Literal[1] = 1
    stage: str
    module: str
    settings: dict[str, Any]
    code: str
    libraries: dict[str, str]
    inputs: Checksums
    outputs: Checksums

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Return None if it is absent or damaged."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            return None

    def write(self, path: Path) -> None:
        with replacing(path) as partial:
            partial.write_bytes(json.dumps(self.model_dump(), indent=2).encode() + b"\n")

    def changes(self, recipe: dict[str, Any]) -> list[str]:
        """Say how the recipe that the stage would have now differs from the one that it had."""
        settings = ", ".join(_differing(self.settings, recipe["settings"]))
        libraries = ", ".join(_differing(self.libraries, recipe["libraries"]))
        found = {
            f"settings changed: {settings}": settings,
            "its code changed": self.code != recipe["code"],
            f"another version of {libraries}": libraries,
        }
        return [change for change, applies in found.items() if applies]


def with_neighbours(outputs: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """List every file of each folder, after the one that its rule names."""
    return outputs | {
        name: list(
            dict.fromkeys([paths[0], *sorted(filter(Path.is_file, paths[0].parent.rglob("*")))])
        )
        for name, paths in outputs.items()
        if name.endswith(FOLDER)
    }


def by_path(checksums: Checksums) -> dict[Path, str]:
    return {Path(path): found for files in checksums.values() for path, found in files.items()}


def _differing(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{key}.{inner}" for inner in _differing(old, new))
        elif old != new:
            yield key
