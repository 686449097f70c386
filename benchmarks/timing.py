"""How the benchmarks measure time and memory."""

import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.1


def timed(function, *arguments, **keywords):
    """Return the function's answer, and the CPU seconds that it took."""
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started


def apart(function, *arguments, **keywords):
    """Call a function in a new process, so that its peak memory is its own."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments, keywords)


def peak_gb():
    """Return the most memory that this process has held."""
    import resource  # Windows has none, and can still use the rest of this module.

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


@dataclass(frozen=True)
class Usage:
    status: int | None
    """None if it was stopped at the cap."""
    wall_seconds: float
    cpu_seconds: float
    peak_gb: float
    """Of all its processes together."""


def measure(command, folder, log, cap_seconds=float("inf")):
    """Run a command in a folder, with all that it prints going to the file `log`."""
    cpu_seconds, peak = {}, 0
    started, cpu_before = time.perf_counter(), _children_cpu_seconds()
    with log.open("wb") as said:
        run = psutil.Popen(command, cwd=folder, stdout=said, stderr=subprocess.STDOUT)
    try:
        while run.poll() is None and time.perf_counter() - started < cap_seconds:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [run, *run.children(recursive=True)]
                cpu_seconds |= {process: sum(process.cpu_times()[:2]) for process in family}
                peak = max(peak, sum(process.memory_info().rss for process in family))
                run.communicate(timeout=SAMPLE_SECONDS)
        status, wall_seconds = run.poll(), time.perf_counter() - started
    finally:
        for process in [run, *cpu_seconds]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        run.wait()
    # Samples miss each process's last moments, and the system's total misses any orphan.
    cpu = max(sum(cpu_seconds.values()), _children_cpu_seconds() - cpu_before)
    return Usage(status, wall_seconds, cpu, peak / 1e9)


def _children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system
