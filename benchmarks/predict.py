"""`sinepost predict` beside its floor: pyarrow reading, XGBoost predicting, pyarrow writing.

python benchmarks/predict.py [--rows 1000000] [--folder DIR]

Each side runs in a process of its own, on one thread, and is timed by CPU once its libraries are
imported. The floor checks nothing, and is not charged for encoding its rows. Memory is measured
again on a file twice as long.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xgboost
from scipy import sparse
from scipy.special import expit
from timing import apart, peak_gb

import sinepost
from sinepost.api.scorer import Scorer
from sinepost.features.encoding import encode
from sinepost.features.missingness import screen_predictors
from sinepost.models.conversion import trees_of
from sinepost.models.description import describe_model
from sinepost.models.model_file import ModelFile
from sinepost.readers.table import table_of_frame
from sinepost.study.missingness import Missingness

VITALS = {"age": (60, 15), "pulse": (85, 15), "sbp": (135, 20), "dbp": (80, 12), "rr": (18, 3)}
VITALS |= {"spo2": (92, 1.5), "temp": (37, 0.6), "glucose": (8, 1.4)}
LEVELS = {"sex": 2, "mobility": 4, "residence": 6, "impression": 60}
FLAGS = [f"finding_{number}" for number in range(8)]
KINDS = dict.fromkeys([*VITALS, *FLAGS], "number") | dict.fromkeys(LEVELS, "category")
NUMERICAL = {"numpy", "pandas", "pyarrow", "scipy", "xgboost"}


def invent(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": np.arange(rows) + 10**8})
    for name, (mean, spread) in VITALS.items():
        values = random.normal(mean, spread, rows).round(1 if name in ("temp", "glucose") else 0)
        frame[name] = np.where(random.random(rows) < 0.1, np.nan, values)
    for name in FLAGS:
        frame[name] = (random.random(rows) < 0.15).astype(int)
    for name, count in LEVELS.items():
        levels = [f"{name} {number}" for number in range(count)]
        frame[name] = pd.Categorical.from_codes(random.integers(count, size=rows), levels)
    return frame


def prepare(folder, rows):
    """Fit 100 trees of depth 4, and write the files to score."""
    predictors = table_of_frame(invent(20_000, 0), "training").read(KINDS)
    variables, _ = screen_predictors(predictors, Missingness())
    matrix, random = encode(predictors, variables), np.random.default_rng(0)
    effect = matrix @ (random.normal(size=matrix.shape[1]) / matrix.max(axis=0).toarray()[0])
    outcome = random.random(len(effect)) < expit(effect - effect.mean() - 2)
    settings = {"objective": "binary:logistic", "max_depth": 4, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(matrix, outcome), 100)
    booster.save_model(folder / "xgboost.json")
    model = ModelFile.of(trees_of(booster, variables, range(matrix.shape[1])), variables)
    model = describe_model(model, pd.DataFrame({"outcome": outcome, "cluster": "A"}), predictors)
    (folder / "model.json").write_bytes(model.to_bytes())

    frame = invent(rows, 1)
    sparse.save_npz(folder / "encoded.npz", encode(frame, variables), compressed=False)
    table, plain = pa.table(frame), pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(table, folder / "patients.csv", plain)
    pyarrow.csv.write_csv(pa.concat_tables([table] * 2), folder / "longer.csv", plain)


def floor(folder):
    matrix = sparse.load_npz(folder / "encoded.npz")
    started = time.process_time()
    booster = xgboost.Booster({"nthread": 1}, model_file=folder / "xgboost.json")
    table = pyarrow.csv.read_csv(
        folder / "patients.csv", pyarrow.csv.ReadOptions(use_threads=False)
    )
    risk = booster.inplace_predict(matrix)
    pyarrow.csv.write_csv(table.append_column("risk", pa.array(risk)), folder / "floor.csv")
    return time.process_time() - started


def ours(folder, name):
    started = time.process_time()
    scorer = Scorer(sinepost.load_model(folder / "model.json"))
    scorer.write(scorer.open(folder / f"{name}.csv"), folder / f"{name}_scored.csv")
    return time.process_time() - started, peak_gb()


def difference(folder):
    only_risk = pyarrow.csv.ConvertOptions(include_columns=["risk"])
    theirs, mine = (
        pyarrow.csv.read_csv(folder / name, convert_options=only_risk)["risk"].to_numpy()
        for name in ("floor.csv", "patients_scored.csv")
    )
    return np.nanmax(np.abs(theirs - mine)), np.isnan(mine).sum()


def one_patient(folder):
    """Return the median milliseconds for a mapping, and for a data frame of one row."""
    model, frame = sinepost.load_model(folder / "model.json"), invent(300, 2)
    frame = frame.astype(dict.fromkeys(LEVELS, "str"))

    def median(patients):
        times = []
        for patient in patients:
            started = time.process_time()
            sinepost.predict(model, patient)
            times.append(time.process_time() - started)
        return 1000 * statistics.median(times)

    return median(frame.to_dict("records")), median([frame[n : n + 1] for n in range(len(frame))])


def imported_for_help():
    command = [sys.executable, "-X", "importtime", "-m", "sinepost", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return sorted(NUMERICAL & {line.rpartition("|")[2].strip() for line in lines})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        apart(prepare, folder, options.rows)
        least = apart(floor, folder)
        (seconds, memory), (_, more) = (apart(ours, folder, n) for n in ("patients", "longer"))
        gap, refused = difference(folder)
        mapping, row = one_patient(folder)
    print(f"{options.rows:,} rows of {len(KINDS)} inputs, 100 trees of depth 4")
    print(f"floor {least:.2f} s, sinepost {seconds:.2f} s: {seconds / least:.2f} times")
    print(f"largest difference in risk {gap:.1e}; {refused:,} rows refused")
    print(f"peak memory {memory:.2f} GB, and {more:.2f} GB for twice the rows")
    print(f"one patient {mapping:.2f} ms as a mapping, {row:.2f} ms as a data frame")
    print(f"numerical libraries that --help imports: {', '.join(imported_for_help()) or 'none'}")


if __name__ == "__main__":
    main()
