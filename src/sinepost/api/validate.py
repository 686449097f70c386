"""A study's modelling stages on a data frame, in memory."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sinepost.analyses.main_model import simple_model
from sinepost.api.evaluate import Evaluation
from sinepost.api.frames import FrameStudy
from sinepost.models.description import describe_model
from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_cohort
from sinepost.study.method import Method
from sinepost.study.points import Points
from sinepost.validation.boosted import Boosted
from sinepost.validation.eliminate import eliminate
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.final import apparent_performance, stated_performance
from sinepost.validation.folds import Search, plan_searches
from sinepost.validation.hold_out import MainModel, hold_out
from sinepost.validation.narrow import narrow
from sinepost.validation.pool import pool_clusters
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers


@dataclass(frozen=True)
class Validation(Evaluation):
    predictions: pd.DataFrame
    """Each held-out row's `key`, `cluster`, `outcome`, `risk` and any `threshold`."""
    choices: pd.DataFrame
    """The rows and settings of each hold-out's model, and last of the final one."""
    model: ModelFile
    apparent: pd.DataFrame
    """The final model's performance on the rows that it was fitted to."""


def validate(frame: pd.DataFrame, *, cores: int = 1, **settings: Any) -> Validation:
    """Develop a model on a cohort, holding out each hospital in turn. Nothing is written.

    `settings` are those of a study's `cohort` and `predictors`, such as `outcome="died"`,
    `cluster="site"` and `numeric=["age"]`, and its sections on modelling, such as `model="lasso"`
    or `decision={"cap": 0.05, "danger": "false_negative"}`. The results equal that study's, and
    `predictions` has `frame`'s index.
    """
    given = FrameStudy(frame, "validate", settings)
    study, cohort, encoded = given.study, given.cohort, given.encoded
    workers, searches = Workers(cores), plan_searches(encoded, study.folds)
    main: MainModel
    if study.model == "xgboost":
        main = _boosted(Fitter(encoded, study.learner, workers), searches, study)
    else:
        points = study.points or Points()
        main = simple_model(study.model, encoded, cohort.predictors, workers, searches, points)
    found = hold_out(main, encoded, workers, searches, study.folds, study.decision)

    predictions = cohort.rows[["key", "cluster", "outcome"]].join(found.risks)
    predictions = predictions.set_axis(given.index).dropna(subset="risk")
    performance = evaluate_clusters(predictions)
    pooled = pool_clusters(predictions, performance)
    stated = stated_performance(pooled, cohort.rows, study.folds, study.optimistic)
    model = describe_model(found.model, cohort.rows, cohort.predictors, study.variables, stated)
    model = with_cohort(model, given.source)
    apparent = apparent_performance(model, cohort.rows, cohort.predictors)
    return Validation(performance, pooled, cohort.flow, predictions, found.choices, model, apparent)


def _boosted(fitter: Fitter, searches: list[Search], method: Method) -> Boosted:
    selections, _ = eliminate(fitter, searches, method.eliminate, method.folds)
    shortlists, _ = narrow(fitter, searches, selections, method.narrow)
    tuned, _ = tune(fitter, searches, selections, shortlists, method.tune)
    return Boosted(fitter, searches, selections, tuned)
