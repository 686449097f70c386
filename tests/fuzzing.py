"""Run seeded cases in a child process, under a cap on memory and on time.

A case is a top-level function `case(rng, folder)` of a test module. It makes an input from
`rng`, a `random.Random`, in the empty `folder`, and asserts what must hold. It may raise
`InputError`. Any other exception, a crash, a hang or a blow-up fails, naming the seed.

    SINEPOST_FUZZ_SCALE=100 pytest tests/fuzz      a hundred times the cases
    python tests/fuzzing.py FILE CASE SEED         one case again, keeping its files
"""

import contextlib
import inspect
import math
import os
import random
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from sinepost.errors import InputError

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
MOST_FAULTS = 5


def fuzz(case, cases, *, cpu_seconds=10, megabytes=1000, idle_seconds=60):
    """Run seeds from 0, and return how many were `accepted` and how many `refused`.

    `case` may be a list of one module's cases, which take the seeds in turn and share a child.
    Time is CPU time for one case, so a busy machine fails nothing. A case that waits for ever
    uses none, and is caught by `idle_seconds`.
    """
    stop = math.ceil(cases * float(os.environ.get("SINEPOST_FUZZ_SCALE", "1")))
    turns = case if isinstance(case, list) else [case]
    names = ",".join(turn.__name__ for turn in turns)
    command = [sys.executable, __file__, inspect.getfile(turns[0]), names]
    endings, faults, seed = Counter(), [], 0
    while seed < stop and len(faults) < MOST_FAULTS:
        with tempfile.TemporaryDirectory() as scratch:
            journal, errors = Path(scratch, "journal"), Path(scratch, "errors")
            journal.touch()
            with errors.open("wb") as stream:
                child = psutil.Popen(
                    [*command, str(seed), str(stop), scratch],
                    stdin=subprocess.DEVNULL,
                    stderr=stream,
                    env=os.environ | ONE_THREAD,
                )
                fault = _watch(child, journal, cpu_seconds, megabytes, idle_seconds)
            finished = journal.read_text().split()[1:]
            endings.update(finished)
            seed += len(finished)
            if fault:
                said = errors.read_text(errors="replace")[-2500:]
                faults.append(f"Seed {seed} {fault}: {' '.join(command)} {seed}\n{said}")
                seed += 1
    assert not faults, "\n".join(faults)
    return endings


def _watch(child, journal, cpu_seconds, megabytes, idle_seconds):
    """Wait for the child to end, or end it. Return what went wrong, if anything."""
    written, cpu_at_start, cpu_before, last_busy = 0, 0.0, 0.0, time.monotonic()
    try:
        while child.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                cpu = sum(child.cpu_times()[:2])
                size = journal.stat().st_size
                if size != written or not size:  # a new case, or still importing
                    written, cpu_at_start = size, cpu
                if cpu != cpu_before:
                    cpu_before, last_busy = cpu, time.monotonic()
                if child.memory_info().rss > megabytes * 2**20:
                    return f"took over {megabytes} MB"
                if cpu - cpu_at_start > cpu_seconds:
                    return f"took over {cpu_seconds} s of CPU"
                if time.monotonic() - last_busy > idle_seconds:
                    return f"was idle for {idle_seconds} s"
            time.sleep(0.02)
        return f"ended with status {child.returncode}" if child.returncode else None
    finally:
        if child.poll() is None:
            child.kill()
            child.wait()


def _run_seeds(turns, seeds, scratch):
    with (scratch / "journal").open("a", buffering=1) as journal:
        print("ready", file=journal)
        for seed in seeds:
            folder = scratch / str(seed)
            folder.mkdir()
            try:
                turns[seed % len(turns)](random.Random(seed), folder)
                ending = "accepted"
            except InputError as error:
                assert error.problems and all(error.problems), "an error with no message"
                ending = "refused"
            shutil.rmtree(folder)
            print(ending, file=journal)


if __name__ == "__main__":
    file, names, first, *rest = sys.argv[1:]
    module = runpy.run_path(file)
    chosen = [module[name] for name in names.split(",")]
    if rest:
        _run_seeds(chosen, range(int(first), int(rest[0])), Path(rest[1]))
    else:
        kept = Path(tempfile.mkdtemp())
        print(f"Files are in {kept}")
        chosen[int(first) % len(chosen)](random.Random(int(first)), kept)
