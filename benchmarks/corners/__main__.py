"""Time every command, Python call and optional section, on seven sizes and shapes of input.

python -m benchmarks.corners FOLDER                        all that FOLDER has no time for yet
python -m benchmarks.corners FOLDER --jobs run "api.*"     these again; --inputs does likewise

FOLDER keeps the inputs, each job's output, and every measurement in timings.jsonl. The exit status
is 1 if any job failed: a refusal, or a job stopped at the cap, is a result.
"""

import argparse
import json
import shutil
import sys
from dataclasses import asdict
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from benchmarks.corners.inputs import SHAPES, write_inputs
from benchmarks.corners.jobs import not_timed, table_of_jobs
from benchmarks.corners.table import MEASURES, markdown
from benchmarks.timing import measure

# Stopping a job that others need would leave all their cells blank.
NEEDED_JOB_CAPS = 3


def main():
    options = _options()
    every_job = _jobs("usual", options.cores)
    if missing := not_timed(every_job):
        sys.exit(f"Add a job to jobs.py for each of: {', '.join(missing)}")
    names = [job.name for job in every_job]
    if unknown := [p for p in options.jobs or [] if not any(fnmatch(name, p) for name in names)]:
        sys.exit(f"No job matches {unknown[0]}. The jobs are: {', '.join(names)}")

    record = options.folder / "timings.jsonl"
    options.folder.mkdir(parents=True, exist_ok=True)
    record.touch()
    lines = map(json.loads, record.read_text().splitlines())
    timings = {(timing["job"], timing["input"]): timing for timing in lines}
    for name in [] if options.show else options.inputs or SHAPES:
        for timing in _time_input(name, timings, options):
            timings[timing["job"], name] = timing
            with record.open("a") as file:
                print(json.dumps(timing), file=file)
            _announce(timing)

    rows = table_of_jobs(SHAPES["usual"], options.cores)
    print(markdown(rows, timings, MEASURES[options.show or "wall"]))
    if failed := [timing["log"] for timing in timings.values() if timing["ending"] == "failed"]:
        sys.exit("\n".join(["Some jobs failed. See:", *failed]))


def _options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", nargs="+", help="names, in which * stands for any text")
    parser.add_argument("--inputs", nargs="+", choices=SHAPES)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--cap", type=float, default=90, help="the most seconds for a job")
    parser.add_argument("--show", choices=MEASURES, help="time nothing, and print this measure")
    return parser.parse_args()


def _jobs(name, cores):
    return list(chain(*table_of_jobs(SHAPES[name], cores).values()))


def _time_input(name, timings, options):
    """Yield a timing for each job that is wanted, and for any untimed one that it needs."""
    jobs = _jobs(name, options.cores)
    untimed = {job.name for job in jobs if (job.name, name) not in timings}
    if options.jobs or options.inputs:
        chosen = [job for job in jobs if any(fnmatch(job.name, p) for p in options.jobs or ["*"])]
        wanted = {job.name for job in chosen} | {n for job in chosen for n in job.needs} & untimed
    else:
        wanted = untimed
    folder = options.folder.resolve() / name
    if wanted:
        write_inputs(SHAPES[name], folder)
    needed = {need for job in jobs for need in job.needs}
    for job in jobs:
        if job.name in wanted and all(timings[n, name]["ending"] == "done" for n in job.needs):
            cap_seconds = options.cap * (NEEDED_JOB_CAPS if job.name in needed else 1)
            yield {"job": job.name, "input": name} | _time_job(job, folder, cap_seconds)


def _time_job(job, folder, cap_seconds):
    # A run that was stopped at the cap leaves Snakemake's locks behind.
    for path in [*(folder / name for name in job.clears), *folder.glob("**/.snakemake/locks")]:
        shutil.rmtree(path, ignore_errors=True)
    if job.copies:
        shutil.copytree(*(folder / name for name in job.copies))
    log = folder / f"{job.name}.log"
    usage = measure(job.command, folder, log, cap_seconds)
    ending = {None: "stopped", 0: "done", 2: "refused"}.get(usage.status, "failed")
    # A command line that the parser rejects also ends with status 2.
    if ending == "refused" and b"usage:" in log.read_bytes().lower():
        ending = "failed"
    return {"ending": ending, **asdict(usage), "log": str(log)}


def _announce(timing):
    line = "{input:<10}{job:<24}{wall_seconds:7.1f} s{cpu_seconds:7.1f} CPU s{peak_gb:6.2f} GB"
    line += "" if timing["ending"] == "done" else "  {ending}: see {log}"
    print(line.format(**timing), file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
