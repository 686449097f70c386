"""What every process that sinepost starts has in common."""

import os
import threading
from contextlib import suppress

import psutil

ENVIRONMENT = {
    # The cores are shared among our own workers, so libraries get one each.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    # Or a script in the working folder could be imported in place of a library.
    "PYTHONSAFEPATH": "1",
}


def end_with(parent: int) -> None:
    """If that process is killed, end this one too, or it could write over the next run."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
