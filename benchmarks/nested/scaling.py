"""How nested validation's cost moves with cores, with size, and when nothing has changed.

python -m benchmarks.nested.scaling cores
python -m benchmarks.nested.scaling size
"""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarks.nested.cohorts import synthetic
from benchmarks.nested.running import rerun, run_sinepost


def cores(folder):
    runs = {}
    for count in (1, 2):
        (folder / str(count)).mkdir()
        runs[count] = run_sinepost(synthetic(1), folder / str(count), 1, count, until="pool")
        print(f"{count} cores: {runs[count].seconds:.1f} s, {runs[count].peak_gb:.2f} GB")
    print(f"Two cores are {runs[1].seconds / runs[2].seconds:.2f} times as fast as one.")
    rerun(folder / "2", 2)
    again, dry = rerun(folder / "2", 2), rerun(folder / "2", 2, "--dry-run")
    print(f"Nothing changed: {again.seconds:.1f} s, against {dry.seconds:.1f} s for a dry run.")


def size(folder):
    for rows, hospitals in ((100_000, 16), (1_000_000, 140)):
        (folder / str(rows)).mkdir()
        run = run_sinepost(synthetic(1, rows, hospitals), folder / str(rows), 1, 2, until="pool")
        print(f"{rows:,} rows, {hospitals} hospitals: {run.seconds:.0f} s, {run.peak_gb:.2f} GB")
        print(*re.findall(r"^\w+ +[\d.]+ (?:s|min|h) .*", run.said, re.M), sep="\n", flush=True)


if __name__ == "__main__":
    measures = {"cores": cores, "size": size}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    with tempfile.TemporaryDirectory() as scratch:
        measures[parser.parse_args().measure](Path(scratch))
