"""Derive a points score at START's size, beside a stepwise loop over statsmodels.

    python benchmarks/points.py [--rows 1700000]

The patients are invented: START's variables and four useless ones, with its points as the truth.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.genmod.families import Binomial
from threadpoolctl import threadpool_limits
from timing import peak_gb, timed

import sinepost
from sinepost.analyses.points.score import Derivation
from sinepost.features.missingness import screen_predictors
from sinepost.study.missingness import Missingness
from sinepost.study.points import Points

BANDS = {"age": [20, 40, 60, 80], "hour": [8, 18, 23]}
SETTINGS = {"bands": BANDS, "max_items": 10}
PROBLEMS = [2, -3, 0, 3, -4, 0, -3, -1, -2, -2, -6, -3, -1, 1, 0, -3, -2, 5]
# Each category's shares, and its points.
CATEGORIES = {
    "ambulance": ([2, 1], [0, 4]),
    "triage": ([1, 16, 37, 37, 9], [24, 16, 11, 5, 0]),
    "admitted_30_days": ([93, 7], [0, 3]),
    "problem": (1 / np.arange(3, 21), PROBLEMS),
    "sex": ([1, 1], [0, 0]),
    "indigenous": ([96, 4], [0, 0]),
    "nursing_home": ([98, 2], [0, 0]),
    "visit_7_days": ([91, 9], [0, 0]),
}


def invent(rows):
    random = np.random.default_rng(1)
    age, hour = random.integers(16, 96, rows), random.integers(0, 24, rows)
    total = np.array([0, 1, 3, 6, 9])[np.digitize(age, BANDS["age"])] + ((hour >= 8) & (hour < 18))
    frame = pd.DataFrame({"age": age, "hour": hour}, dtype=np.float32)
    for name, (shares, points) in CATEGORIES.items():
        codes = random.choice(len(points), rows, p=np.divide(shares, np.sum(shares)))
        frame[name] = pd.Categorical.from_codes(codes, [f"l{at}" for at in range(len(points))])
        total += np.array(points)[codes]
    outcome = random.random(rows) < expit(0.19 * total - 3.2)
    return frame, outcome, random.integers(0, 23, rows)


def ours(frame, outcome):
    variables, _ = screen_predictors(frame, Missingness())
    score = Derivation(frame, variables, outcome, Points(**SETTINGS)).derive(np.ones_like(outcome))
    assert score.model.inputs
    path = [[score.offered[at].name for at in step.chosen] for step in score.steps]
    return path, score.steps[-1].criterion


def banded(frame):
    cut = {name: pd.cut(frame[name], [-1, *at, 999], right=False) for name, at in BANDS.items()}
    return frame.assign(**cut)


def design(frame, names):
    dummies = [pd.get_dummies(frame[name], drop_first=True) for name in names]
    return np.column_stack([np.ones(len(frame)), *dummies])


def loop_on_patterns(frame, outcome):
    """Try every move at every step, each on its own patterns. Also return the models tried."""
    counts = banded(frame).assign(y=outcome).value_counts().reset_index()
    counts = counts[counts["count"] > 0]
    tried = []

    def aic(names):
        tried.append(names)
        own = counts.groupby([*names, "y"])["count"].sum().reset_index()
        model = sm.GLM(own["y"], design(own, names), Binomial(), freq_weights=own["count"])
        return model.fit(method="newton").aic

    path, best = [[]], aic([])
    while True:
        now = path[-1]
        moves = [[x for x in now if x != name] if name in now else [*now, name] for name in frame]
        criterion, names = min((aic(names), names) for names in moves)
        if criterion >= best:
            return path, best, tried
        path, best = [*path, names], criterion


def loop_on_rows(frame, outcome, tried):
    """Estimate the same loop's time on the rows, from fits to models of three sizes."""
    table = banded(frame)
    by_width = {design(table[:1], names).shape[1]: names for names in tried}
    widths = Counter(design(table[:1], names).shape[1] for names in tried)
    sample = np.quantile(sorted(widths), [0, 0.5, 1], method="lower")
    seconds = [
        timed(sm.Logit(outcome, design(table, by_width[width])).fit, disp=0)[1] for width in sample
    ]
    return sum(count * np.interp(width, sample, seconds) for width, count in widths.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_700_000)
    frame, outcome, hospital = invent(parser.parse_args().rows)
    print(f"{len(frame):,} rows, {frame.shape[1]} variables. Times are CPU seconds on one thread.")

    (path, criterion), seconds = timed(ours, frame, outcome)
    print(f"One score: {seconds:.2f} s; peak memory {peak_gb():.2f} GB, data included")
    _, whole = timed(
        sinepost.points,
        frame.assign(outcome=outcome, hospital=hospital),
        outcome="outcome",
        cluster="hospital",
        numeric=list(BANDS),
        categorical=list(CATEGORIES),
        **SETTINGS,
    )
    print(f"Reading, 23 hold-outs and every table: {whole:.1f} s; peak memory {peak_gb():.2f} GB")

    (their_path, their_criterion, tried), expert = timed(loop_on_patterns, frame, outcome)
    assert their_path == path and np.isclose(their_criterion, criterion, rtol=1e-9)
    print(f"statsmodels takes the same {len(path) - 1} steps to the same AIC, in {len(tried)} fits")
    print(f"  on counts of patterns: {expert:.1f} s, {expert / seconds:.0f} times as long")
    plain = loop_on_rows(frame, outcome, tried)
    print(f"  on rows, from three fits: {plain:.0f} s, {plain / seconds:.0f} times as long")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
