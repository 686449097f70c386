"""Writing a file whole or not at all, and checking that it is unchanged."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sinepost.errors import InputError

PROBLEMS = "problems.txt"
"""Where a job leaves a user's mistake, for `sinepost run` to show without Snakemake's noise."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling, file or folder, that takes `path`'s place if all goes well."""
    partial = path.with_name(f".partial-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove(partial)  # left by a run that was killed
        try:
            yield partial
            partial.replace(path)
        finally:
            _remove(partial)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
