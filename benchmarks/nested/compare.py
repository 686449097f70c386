"""Nested validation by sinepost and by its rivals, on the same cohort and cores, in one run.

    python -m benchmarks.nested.compare gusto synthetic --seeds 1 2

Every side develops a model for each held-out hospital and a final one. sinepost is timed through
its command line, from reading the cohort to the final model, with Snakemake's overhead. The rivals
are given the encoded matrix, and are not charged for evaluation or pooling. `gusto` and `nhamcs`
need SINEPOST_SHARED.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sinepost
from benchmarks.nested.cohorts import COHORTS
from benchmarks.nested.rivals import RIVALS
from benchmarks.nested.running import encoded_cohort, run_sinepost
from sinepost.study.folds import Folds
from sinepost.validation.folds import FINAL, rows_left_by, rows_of


def run_rival(rival, cohort, cores, our_seconds):
    names = [*cohort.clusters, FINAL]
    budget = our_seconds * cores / len(names)

    def hold_out(name):
        training = rows_left_by(cohort, rows_of(cohort, name), Folds())
        rows = cohort.matrix[training], cohort.outcome[training], cohort.cluster[training]
        predict = rival(*rows, cohort.seed, budget)
        return name != FINAL and predict(cohort.matrix[rows_of(cohort, name)])

    started = time.perf_counter()
    answers = Parallel(cores)(delayed(hold_out)(name) for name in names)
    seconds = time.perf_counter() - started
    risk = np.empty(len(cohort.outcome))
    for name, answer in zip(cohort.clusters, answers, strict=False):
        risk[rows_of(cohort, name)] = answer
    return risk, seconds


def accuracy(cohort, risk):
    frame = pd.DataFrame(
        {"outcome": cohort.outcome.astype(int), "risk": risk, "cluster": cohort.cluster}
    )
    found = sinepost.evaluate(frame, outcome="outcome", risk="risk", cluster="cluster")
    pooled = found.pooled.set_index("measure")["estimate"]
    return {"mean_c": found.performance["c"].mean(), **pooled[["oe", "slope", "brier"]]}


def compare(name, seed, rivals, cores):
    with tempfile.TemporaryDirectory() as folder:
        ours = run_sinepost(COHORTS[name](seed), Path(folder), seed, cores)
        cohort = encoded_cohort(ours.results, seed)
        risk = pd.read_parquet(ours.results / "fit" / "risks.parquet")["risk"].to_numpy()
    seconds = ours.seconds
    for side in ["sinepost", *rivals]:
        if side != "sinepost":
            risk, seconds = run_rival(RIVALS[side], cohort, cores, ours.seconds)
        timing = {"seconds": seconds, "times_ours": seconds / ours.seconds}
        yield {"cohort": name, "seed": seed, "side": side, **timing, **accuracy(cohort, risk)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cohorts", nargs="*", default=list(COHORTS), help=", ".join(COHORTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    options = parser.parse_args()
    rows = []
    for name in options.cohorts:
        for seed in options.seeds:
            for row in compare(name, seed, options.rivals, options.cores):
                print(*row.values(), file=sys.stderr, flush=True)
                rows.append(row)
    means = pd.DataFrame(rows).drop(columns="seed").groupby(["cohort", "side"], sort=False).mean()
    print(means.round(4).to_string())


if __name__ == "__main__":
    main()
