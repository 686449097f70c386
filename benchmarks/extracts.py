"""Two raw extracts to the cohort, beside pyarrow reading the same files in full.

python benchmarks/extracts.py [--records 330000] [--scale 10] [--folder DIR]

Each side runs in a process of its own, on one thread, and is timed by CPU, with and without the
kernel's share: first use of memory in a virtual machine can treble pyarrow's total. The pipeline's
side includes its evidence tables, and the files by which one stage hands on to the next.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import apart, peak_gb

import sinepost
from sinepost.records.ingest import Ingested, ingest
from sinepost.records.linkage_quality import linkage_gaps, linkage_rates, linked_against_unlinked
from sinepost.records.linked_outcomes import outcomes_by_hospital
from sinepost.records.preparation import after_ingest
from sinepost.records.problems import Problems
from sinepost.study.loading import load_study
from sinepost.workflow.artifacts import read_artifact, write_artifact


def read_in_full(study_file):
    for path in load_study(study_file).extracts.files():
        pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="|" if path.suffix == ".txt" else ","),
        )


def handed_on(study_file, name):
    return study_file.with_name(f"{name}.{'arrow' if name == 'predictors' else 'parquet'}")


def ingest_stage(study_file):
    study = load_study(study_file)
    for name, table in vars(ingest(study.extracts, study.predictors)).items():
        write_artifact(handed_on(study_file, name), table)


def later_stages(study_file):
    study = load_study(study_file)
    names = Ingested.__dataclass_fields__
    got = Ingested(*(read_artifact(handed_on(study_file, name)) for name in names))
    made = after_ingest(got, study, problems := Problems())
    problems.raise_any()
    linkage_rates(got.records, made.links)
    linkage_gaps(made.links)
    linked_against_unlinked(got.records, made.links)
    outcomes_by_hospital(made.linked)
    for name, table in vars(made.cohort).items():
        write_artifact(study_file.with_name(f"cohort_{name}.parquet"), table)


def user_and_total(job, study_file):
    """Return the job's user and total CPU seconds, and the process's peak memory in GB."""
    pa.set_cpu_count(1)
    started = os.times()[:2]
    job(study_file)
    return np.cumsum(np.subtract(os.times()[:2], started)), peak_gb()


def measure(records, folder):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        study_file = apart(sinepost.synth, scratch, records=records)
        peer, _ = apart(user_and_total, read_in_full, study_file)
        stages = [
            apart(user_and_total, stage, study_file) for stage in (ingest_stage, later_stages)
        ]
    seconds, memory = sum(stage[0] for stage in stages), max(stage[1] for stage in stages)
    print(f"{records:,} records, in {memory:.2f} GB")
    for kind, theirs, ours in zip(("user", "total"), peer, seconds, strict=True):
        print(
            f"  {kind} CPU: pyarrow {theirs:.1f} s, ours {ours:.1f} s ({ours / theirs:.2f} times)"
        )
    return seconds[-1], memory


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=330_000)
    parser.add_argument("--scale", type=int, help="run again with this many times the records")
    parser.add_argument("--folder", type=Path, help="where to put the files: 1.2 kB a record")
    options = parser.parse_args()
    seconds, memory = measure(options.records, options.folder)
    if options.scale:
        more_seconds, more_memory = measure(options.records * options.scale, options.folder)
        print(f"Time grew {more_seconds / seconds:.1f} times, memory {more_memory / memory:.1f}")


if __name__ == "__main__":
    main()
