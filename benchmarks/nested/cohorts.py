"""The cohorts on which nested validation is compared."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.synthetic.cohort import synthetic_cohort


@dataclass(frozen=True)
class Cohort:
    frame: pd.DataFrame
    """With `outcome`, `hospital`, and perhaps `patient`."""
    numeric: list[str]
    categorical: list[str]
    blank_means_none: list[str] = field(default_factory=list)

    def study(self, seed, **settings):
        columns = {"file": "cohort.parquet", "outcome": "outcome", "cluster": "hospital"}
        return {
            "name": "benchmark",
            "seed": seed,
            "cohort": columns | ({"patient": "patient"} if "patient" in self.frame else {}),
            "predictors": {"numeric": self.numeric, "categorical": self.categorical},
            "missingness": {"blank_means_none": self.blank_means_none},
            **settings,
        }


def synthetic(seed, rows=100_000, hospitals=16):
    made = synthetic_cohort(rows, hospitals=hospitals, seed=seed)
    return Cohort(made.frame, list(made.numeric), list(made.categorical))


def nhamcs(seed):
    """Adults' non-urgent visits, with the hospitals drawn into 16 groups."""
    frame = pd.read_csv(_shared("nhamcs_2010/ed2010_tidy.csv.gz")).query("age >= 18")
    group = np.random.default_rng(seed).permutation(frame["hospital"].max() + 1) % 16
    frame = frame.assign(outcome=frame["non_urgent"], hospital=group[frame["hospital"]])
    numeric = "age arrival_hour temp_c pulse resp_rate sbp dbp spo2 gcs pain visits_12m"
    categorical = (
        "sex residence ambulance weekday on_oxygen seen_72h discharged_7d reason1 reason2 reason3 "
        "cerebrovascular heart_failure dialysis hiv diabetes"
    )
    return Cohort(frame, numeric.split(), categorical.split(), ["reason2", "reason3"])


def gusto(seed):
    """The same patients for every seed."""
    frame = pd.read_csv(_shared("gusto/gusto.csv.gz"))
    frame = frame.assign(outcome=frame["day30"], hospital=frame["regl"])
    numeric = "age sysbp pulse ste height weight"
    categorical = "sex Killip miloc ant pmi dia htn smk pan fam prevcvd prevcabg sho hyp hrt hig"
    return Cohort(frame, numeric.split(), categorical.split())


def interactions(seed, rows=30_000):
    """Risk lies in products of two to four predictors, which shallow trees cannot follow."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 20)).round(2)
    high = np.where(x > -0.3, 1, -1)
    log_odds = (
        -2.6
        + 0.8 * x[:, 0] * x[:, 1]
        + 0.9 * high[:, 2] * high[:, 3] * high[:, 4]
        + 0.8 * high[:, 0] * high[:, 2] * high[:, 5] * high[:, 6]
        + 0.3 * x[:, 7]
    )
    frame = pd.DataFrame(x).add_prefix("x")
    return Cohort(_observe(frame, log_odds, 16, random), list(frame), [])


def unseen(seed, rows=24_000):
    """A shape kept out of all tuning: a common outcome, gaps, and many weak categories."""
    random = np.random.default_rng(seed + 7_000)
    x = random.standard_t(6, size=(rows, 12)).round(1)
    log_odds = -1.4 + np.tanh(x) @ (0.8 * 0.75 ** np.arange(12)) + 0.15 * np.abs(x[:, 3])
    frame = pd.DataFrame(np.where(random.random(x.shape) < 0.15, np.nan, x)).add_prefix("x")
    numeric = list(frame)
    for number, levels in enumerate([2, 2, 3, 3, 5, 5, 8, 8, 12, 20, 40, 150]):
        level = random.choice(levels, rows, p=random.dirichlet(np.ones(levels)))
        log_odds += random.normal(0, 0.3 * (number % 3 > 0), levels)[level]
        frame[f"c{number}"] = pd.Categorical(np.char.add("level ", level.astype(str)))
    return Cohort(_observe(frame, log_odds, 20, random), numeric, list(frame)[len(numeric) :])


def _observe(frame, log_odds, hospitals, random):
    hospital = random.choice(hospitals, len(frame), p=random.dirichlet(np.full(hospitals, 6)))
    risk = expit(log_odds + random.normal(0, 0.15, hospitals)[hospital])
    return frame.assign(hospital=hospital, outcome=(random.random(len(frame)) < risk).astype(int))


def _shared(name):
    return Path(os.environ["SINEPOST_SHARED"], "cohorts", name)


COHORTS = {make.__name__: make for make in (synthetic, nhamcs, gusto, interactions, unseen)}
