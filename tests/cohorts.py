"""Small cohorts with a known truth, and settings that validate them in about a second."""

import numpy as np
import pandas as pd
from scipy.special import expit

import sinepost
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.method import Method, overlay
from sinepost.validation.encoded import encode_cohort

PREDICTORS = {"numeric": ["age", "pulse", "pain", "noise"], "categorical": ["complaint", "sex"]}
QUICK = {"learner": {"rounds": 8}, "tune": {"rivals": 3}}


def small_cohort(rows=1600, hospitals=16, seed=0, signal=1.0, base=-1.3):
    """About a third of the rows belong to patients who come back, often to another hospital."""
    random = np.random.default_rng(seed)
    sizes = random.uniform(1, 3, hospitals)
    frame = pd.DataFrame(
        {
            "id": [f"r{row:06d}" for row in range(rows)],
            "hospital": [
                f"H{h:02d}" for h in random.choice(hospitals, rows, p=sizes / sizes.sum())
            ],
            "person": [f"p{person}" for person in random.integers(0, rows * 3, rows)],
            "age": random.integers(18, 100, rows).astype(float),
            "pulse": np.where(
                random.random(rows) < 0.1, np.nan, random.normal(85, 15, rows).round()
            ),
            "pain": random.integers(0, 5, rows).astype(float),
            "noise": random.normal(size=rows).round(1),
            "complaint": random.choice(["fall", "chest pain", "cut", "fit", "rash"], rows),
            "sex": random.choice(["female", "male"], rows),
        }
    )
    effect = (
        (58 - frame["age"]) / 25
        - (frame["pulse"].fillna(85) - 85).abs() / 20
        + frame["complaint"].isin(["cut", "rash"])
    )
    frame["true_risk"] = expit(base + signal * effect)
    frame["event"] = (random.random(rows) < frame["true_risk"]).astype(int)
    return frame


def validate(frame, **settings):
    given = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}
    return sinepost.validate(frame, **overlay(given | PREDICTORS | QUICK, settings))


def prepare(frame, **settings):
    """Return the encoded cohort and the method, for tests of single stages."""
    method = Method.model_validate(overlay({"predictors": PREDICTORS} | QUICK, settings))
    columns = CohortColumns(outcome="event", cluster="hospital", patient="person", key="id")
    cohort = ready_cohort(table_of_frame(frame, "cohort"), columns, method.predictors)
    variables, _ = screen_predictors(cohort.predictors, method.missingness)
    return encode_cohort(
        cohort.rows, cohort.predictors, variables, method.seed, method.folds
    ), method


def pooled(result, measure="c"):
    return result.pooled.set_index("measure").loc[measure]
