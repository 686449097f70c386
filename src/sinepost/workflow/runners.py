"""The processes that run Snakemake's jobs. Imports nothing numerical, so Snakemake starts quickly.

A new process spends a second on imports, which is more than most stages take. So one that has
finished a job is given the next.
"""

import multiprocessing
import os
import signal
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

import psutil
from snakemake.exceptions import WorkflowError

from sinepost.children import ENVIRONMENT, end_with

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
        os.environ |= ENVIRONMENT  # a spawned process can only inherit it
        spawn = multiprocessing.get_context("spawn")
        runner = ProcessPoolExecutor(1, spawn, _prepare, (os.getpid(),))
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


def _prepare(snakemake: int) -> None:
    end_with(snakemake)
    # XGBoost imports scikit-learn if it can, which takes a second, and no stage needs it.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    # Every write is atomic, so Ctrl-C need wait for nothing.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _work(*job: Any) -> tuple[str | None, int]:
    from sinepost.workflow.job import complete_job

    try:
        problem = complete_job(*job)
    except Exception:
        problem = traceback.format_exc()  # Snakemake would show only its own side's frames
    return problem, psutil.Process().memory_info().rss
