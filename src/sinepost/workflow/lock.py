"""One run of a study at a time.

The lock is the operating system's, so it ends with its process and never needs clearing.
Snakemake's own is turned off: it outlives a killed run, and any run in a folder clears them all.
"""

import atexit
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from sinepost.errors import InputError


def locked(results: Path) -> AbstractContextManager[object]:
    """Take a study's folder of results, for a `with` block."""
    try:
        results.mkdir(parents=True, exist_ok=True)
        return FileLock(results / ".lock").acquire(timeout=1)
    except Timeout:
        raise InputError(
            f"Another run of this study is writing to {results}. Wait for it to end, or stop it."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {results}: {error.strerror}. Copy the study to a folder of your own."
        ) from None


def lock_until_exit(results: Path) -> None:
    held = ExitStack()
    held.enter_context(locked(results))
    atexit.register(held.close)
