"""The time and memory of a command, with every process that it starts."""

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.1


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
