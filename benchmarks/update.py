"""The T-MACS paper's whole analysis, beside its bootstraps alone as a loop over statsmodels.

python benchmarks/update.py speed [--episodes 14000] [--bootstraps 1000] [--sample 25]
python benchmarks/update.py scaling [--sizes 10000 100000 1000000] [--bootstraps 20]
python benchmarks/update.py alarms [--episodes 14000] [--repeats 400]

Times are CPU seconds on one thread. The loop is timed on a sample of its resamples.
"""

import argparse
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from threadpoolctl import threadpool_limits

import sinepost
from sinepost.analyses.update.drift import drift_tests
from sinepost.analyses.update.stream import Stream
from sinepost.study.synthetic import ChestPain
from sinepost.synthetic.chest_pain import chest_pain

NEW = ["age", "diabetes", "smoker", "aspirin"]
TMACS = sinepost.load_model("tmacs")


def episodes(n, drift=True, seed=1):
    stream = chest_pain(ChestPain(episodes=n, drift=drift), seed)
    return stream.episodes.assign(outcome=stream.truth["infarction"])


def tmacs(frame):
    """Return the inputs and the log odds."""
    inputs = frame[[entry.name for entry in TMACS.inputs]].replace("<5", "2.5").to_numpy(float)
    return inputs, TMACS.score.intercept + inputs @ TMACS.score.coefficients


def ours(frame, bootstraps):
    """Reading, drift, six methods compared prequentially, and the bootstraps."""
    columns = {"time": "arrived", "outcome": "outcome", "cluster": "hospital", "patient": "patient"}
    started = time.process_time()
    sinepost.update(frame, TMACS, **columns, extend={"numeric": NEW}, bootstraps=bootstraps)
    return time.process_time() - started


def loop(frame, resamples):
    """Return the times to refit the four static updates, and also to measure their optimism."""
    (inputs, old), outcome = tmacs(frame), frame["outcome"].to_numpy(float)
    ones, new, nothing = np.ones(len(frame)), frame[NEW].to_numpy(float), np.zeros(len(frame))
    methods = [
        (ones[:, None], old),
        (np.column_stack([ones, old]), nothing),
        (np.column_stack([ones, new]), old),
        (np.column_stack([ones, inputs, new]), nothing),
    ]
    starts = [fit(outcome, design, offset) for design, offset in methods]
    random, fitting, started = np.random.default_rng(1), 0, time.process_time()
    for _ in range(resamples):
        rows = random.integers(len(frame), size=len(frame))
        for (design, offset), start in zip(methods, starts, strict=True):
            began = time.process_time()
            log_odds = offset + design @ fit(outcome[rows], design[rows], offset[rows], start)
            fitting += time.process_time() - began
            for y, x in ((outcome[rows], log_odds[rows]), (outcome, log_odds)):
                risk = expit(x)
                c_statistic(y, x), np.mean((y - risk) ** 2), y.sum() / risk.sum()
                fit(y, np.column_stack([ones, x]), start=[0, 1])
    return fitting, time.process_time() - started


def fit(outcome, design, offset=None, start=None):
    """The quickest of statsmodels' ways: Logit from a warm start, without its checks or errors."""
    model = sm.Logit(outcome, design, offset=offset, check_rank=False)
    return model.fit(start, disp=False, tol=1e-4, skip_hessian=True, callback=lambda _: None).params


def c_statistic(outcome, log_odds):
    """Many times quicker than scikit-learn's."""
    events, others = log_odds[outcome == 1], np.sort(log_odds[outcome == 0])
    beaten = others.searchsorted(events) + others.searchsorted(events, "right")
    return beaten.mean() / (2 * len(others))


def speed(options):
    frame = episodes(options.episodes)
    ours(frame[:500], 2)  # imports
    own = ours(frame, options.bootstraps)
    fits, whole = (t * options.bootstraps / options.sample for t in loop(frame, options.sample))
    print(f"sinepost, the whole analysis: {own:.1f} s")
    print(f"statsmodels, the same bootstraps: {whole:.1f} s, {whole / own:.1f} times as long")
    print(f"  of which refitting the updates: {fits:.1f} s (from {options.sample} resamples)")


def scaling(options):
    ours(episodes(500), 2)
    for n in options.sizes:
        seconds = ours(episodes(n), options.bootstraps)
        print(f"{n:>10,} episodes: {seconds:5.1f} s, {1e6 * seconds / n:4.0f} µs each")


def alarms(options):
    for drift in (False, True):
        repeats, found = options.repeats // (10 if drift else 1), 0
        for seed in range(repeats):
            frame = episodes(options.episodes, drift, seed)
            rows = frame.rename(columns={"arrived": "time", "hospital": "cluster"})
            stream = Stream(rows, pd.DataFrame(index=rows.index).to_numpy())
            found += drift_tests(stream, tmacs(frame)[1], 0.05)["moved"].any()
        print(f"{'Drifting' if drift else 'Stable'} streams said to drift: {found} of {repeats}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command, defaults in {
        speed: {"episodes": 14_000, "bootstraps": 1000, "sample": 25},
        scaling: {"sizes": [10_000, 100_000, 1_000_000], "bootstraps": 20},
        alarms: {"episodes": 14_000, "repeats": 400},
    }.items():
        arguments = commands.add_parser(command.__name__)
        arguments.set_defaults(command=command)
        for name, default in defaults.items():
            many = "+" if isinstance(default, list) else None
            arguments.add_argument(f"--{name}", type=int, default=default, nargs=many)
    chosen = parser.parse_args()
    with threadpool_limits(1):
        chosen.command(chosen)
