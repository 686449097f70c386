"""Writing a file whole or not at all, and checking that it is unchanged."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sinepost.errors import InputError

PROBLEMS = "problems.txt"
"""Where a job leaves a user's mistake, for `sinepost run` to show without Snakemake's noise."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling, file or folder, that takes `path`'s place if all goes well."""
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
