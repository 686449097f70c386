"""Finished models of each kind, fitted in a moment to one small cohort."""

import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from cohorts import small_cohort

from sinepost.features.encoding import encode
from sinepost.features.missingness import screen_predictors
from sinepost.features.terms import Term
from sinepost.models.boosting import bin_rows, boost
from sinepost.models.conversion import trees_of
from sinepost.models.description import describe_model
from sinepost.models.model_file import ModelFile
from sinepost.models.recalibration import IsotonicRecalibration, LogisticRecalibration
from sinepost.models.sums import Band, Linear, Points, Update
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns, Criterion
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.study.missingness import Missingness
from sinepost.study.predictors import Predictors

KINDS = ["trees", "linear", "points", "updated"]


@cache
def documented(single=None):
    """The scorer that comes with the model file's page."""
    predict = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "score_model.py"))["predict"]
    predict.__globals__.update({"single": single} if single else {})
    return predict


def fit_trees(frame, rounds=20, settings=None, blank_means_none=(), **predictors):
    """Fit XGBoost to a frame with an `event`. Everything returned is in the cohort's order."""
    frame = frame.assign(id=[f"r{row:06d}" for row in range(len(frame))])
    patient = "person" if "person" in frame else None
    columns = CohortColumns(outcome="event", key="id", patient=patient)
    cohort = ready_cohort(table_of_frame(frame, "cohort"), columns, Predictors(**predictors))
    missingness = Missingness(max_missing_share=1, blank_means_none=blank_means_none)
    variables, _ = screen_predictors(cohort.predictors, missingness)
    return fit_cohort(cohort, variables, rounds, settings, frame=frame)


def fit_cohort(cohort, variables, rounds=20, settings=None, **also):
    matrix = encode(cohort.predictors, variables)
    settings = Hyperparameters(**settings or {"max_depth": 4})
    binned = bin_rows(matrix, cohort.rows["outcome"].to_numpy(bool), None, Learner())
    booster = boost(binned, settings, rounds, Learner(), 0)
    bare = ModelFile.of(
        trees_of(booster, variables, range(matrix.shape[1])),
        variables,
        hyperparameters={"rounds": rounds, **dict(settings)},
    )
    model = describe_model(bare, cohort.rows, cohort.predictors)
    return SimpleNamespace(
        model=model, booster=booster, matrix=matrix, cohort=cohort, variables=variables, **also
    )


@cache
def fitted():
    frame, random = small_cohort(), np.random.default_rng(1)
    agrees = (random.random((4, len(frame))) < 0.65) == frame["event"].to_numpy(bool)
    frame["temp"] = (random.normal(37, 0.5, len(frame)) + 0.4 * agrees[0]).round(1)
    frame["fall"] = np.where(agrees[1], "Y", "N")
    frame["ethnic"] = np.where(agrees[2], "N", random.choice(list("AB"), len(frame)))
    others = random.choice(["E11.9", "J45; e119", "I10,J459", None], len(frame))
    frame["history"] = np.where(agrees[3], "I21.0;E11", others)
    return fit_trees(
        frame,
        numeric=["age", "pulse", "pain", "temp", "fall"],
        categorical=["complaint", "ethnic"],
        icd10="history",
        blank_means_none="history",
    )


@cache
def finished(kind):
    run = fitted()
    terms = [
        Term(variable="age", kind="band", lower=40, upper=65),
        Term(variable="temp", kind="band", lower=37.2),
        Term(variable="pulse", kind="missing"),
        Term(variable="complaint", kind="level", levels=["cut", "rash"]),
        Term(variable="complaint", kind="other"),
        Term(variable="history", kind="level", levels=["i21", "e11"]),
        Term(variable="fall"),
    ]
    adults = {"population": [Criterion(column="age", min=18)]}
    if kind == "trees":
        return run.model.replace(**adults, threshold=0.3)
    if kind == "updated":
        return run.model.replace(
            recalibration=IsotonicRecalibration(before=[0, 0.3, 1], after=[0, 0.2, 1]),
            update=Update(intercept=0.2, slope=0.8, terms=terms[:2], coefficients=[0.3, -0.2]),
            bands=[Band(name="Low"), Band(name="High", lower=0.2)],
        )
    score = Points(terms=terms, coefficients=[-1, 2, 1, 3, -2, 1, 2], intercept=-3, slope=0.4)
    if kind == "linear":
        terms = [*terms, Term(variable="pulse", fill=85), Term(variable="temp")]
        coefficients = [-0.3, 0.2, 0.1, 0.9, -0.5, 0.4, 0.7, -0.01, 0.03]
        score = Linear(terms=terms, coefficients=coefficients, intercept=-2)
    line = LogisticRecalibration(intercept=-0.1, slope=0.9)
    bare = ModelFile.of(score, run.variables, **adults, recalibration=line)
    return describe_model(bare, run.cohort.rows, run.cohort.predictors)
