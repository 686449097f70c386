"""The processes that run Snakemake's jobs. Imports nothing numerical, so Snakemake starts quickly.

A new process spends a second on imports, which is more than most stages take. So one that has
finished a job is given the next.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

import psutil
from snakemake.exceptions import WorkflowError

MOST_IDLE_BYTES = 600e6
"""A runner that still holds more after its job is ended, to give the memory back."""

_idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()


def run_job(inputs: Any, outputs: Any, params: Any, wildcards: Any, threads: int) -> None:
    """The body of every rule."""
    shard = wildcards.get("shard")
    share = slice(int(shard), None, params.shards) if shard else None
    try:
        runner = _idle.get_nowait()
    except Empty:
        runner = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
    try:
        job = (_paths(inputs), _paths(outputs), params.recipe, threads, share)
        problem, memory = runner.submit(_work, *job).result()
    except BrokenProcessPool:
        raise WorkflowError(
            f"{params.recipe['stage']} was stopped from outside, perhaps for want of memory."
        ) from None
    if memory > MOST_IDLE_BYTES:
        runner.shutdown(wait=False)
    else:
        _idle.put(runner)
    if problem:
        raise WorkflowError(problem)


def _paths(files: Any) -> dict[str, list[Path]]:
    return {
        name: [Path(path) for path in ([paths] if isinstance(paths, str) else paths)]
        for name, paths in files.items()
    }


def _prepare() -> None:
    # A stage shares its cores among its own workers, so the libraries get one thread each.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # XGBoost imports scikit-learn if it can, which takes a second, and no stage needs it.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    # Every write is atomic, so Ctrl-C need wait for nothing.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_snakemake, daemon=True).start()


def _end_with_snakemake() -> None:
    """If Snakemake is killed, leave nothing behind to write over the next run."""
    if snakemake := multiprocessing.parent_process():
        snakemake.join()
        os._exit(1)


def _work(*job: Any) -> tuple[str | None, int]:
    from sinepost.workflow.job import complete_job

    try:
        problem = complete_job(*job)
    except Exception:
        problem = traceback.format_exc()  # Snakemake would show only its own side's frames
    return problem, psutil.Process().memory_info().rss
