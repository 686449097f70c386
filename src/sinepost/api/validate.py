"""A study's modelling stages on a data frame, in memory."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from sinepost.analyses.main_model import SimpleModel
from sinepost.api.results import Validation
from sinepost.errors import InputError
from sinepost.features.missingness import screen_predictors
from sinepost.models.description import describe_model
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.loading import check_settings
from sinepost.study.method import Method
from sinepost.study.points import Points
from sinepost.validation.boosted import Boosted
from sinepost.validation.eliminate import eliminate
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.final import apparent_performance
from sinepost.validation.folds import Search, plan_searches
from sinepost.validation.hold_out import MainModel, hold_out
from sinepost.validation.narrow import narrow
from sinepost.validation.pool import pool_clusters
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers


class _Settings(Method):
    model: Literal["xgboost", "logistic", "lasso", "points"] = "xgboost"
    points: Points | None = None


def validate(
    frame: pd.DataFrame,
    *,
    outcome: str,
    cluster: str | None = None,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    patient: str | None = None,
    key: str | None = None,
    time: str | None = None,
    cores: int = 1,
    **settings: Any,
) -> Validation:
    """Develop a model on a cohort, holding out each hospital in turn. Nothing is written.

    The named arguments are columns of `frame`. `settings` are a study file's other sections, such
    as `method="protocol"` or `learner={"rounds": 200}`. The results equal that study's,
    and `predictions` has `frame`'s index.
    """
    roles = {"outcome": outcome, "cluster": cluster, "patient": patient, "key": key, "time": time}
    columns = check_settings(CohortColumns, roles, source="validate")
    predictors = {"predictors": {"numeric": numeric, "categorical": categorical}}
    method = check_settings(_Settings, predictors | settings, source="validate")
    if not method.predictors:
        raise InputError("validate: name at least one numeric or categorical predictor.")
    cohort = ready_cohort(table_of_frame(frame, "the cohort"), columns, method.predictors)

    variables, _ = screen_predictors(cohort.predictors, method.missingness)
    encoded = encode_cohort(cohort.rows, cohort.predictors, variables, method.seed, method.folds)
    workers, searches = Workers(cores), plan_searches(encoded, method.folds)
    main: MainModel
    if method.model == "xgboost":
        main = _boosted(Fitter(encoded, method.learner, workers), searches, method)
    else:
        points = method.points or Points()
        main = SimpleModel.tuned(
            method.model, encoded, cohort.predictors, workers, searches, points
        )
    found = hold_out(main, encoded, workers, searches, method.folds, method.decision)

    predictions = cohort.rows[["key", "cluster", "outcome"]].join(found.risks)
    predictions = predictions.set_axis(frame.index[cohort.origin]).dropna(subset="risk")
    performance = evaluate_clusters(predictions)
    pooled = pool_clusters(predictions, performance)
    model = describe_model(found.model, cohort.rows, cohort.predictors, pooled=pooled)
    apparent = apparent_performance(model, cohort.rows, cohort.predictors)
    return Validation(performance, pooled, cohort.flow, predictions, found.choices, model, apparent)


def _boosted(fitter: Fitter, searches: list[Search], method: Method) -> Boosted:
    selections, _ = eliminate(fitter, searches, method.eliminate, method.folds)
    shortlists, _ = narrow(fitter, searches, selections, method.narrow)
    tuned, _ = tune(fitter, searches, selections, shortlists, method.tune)
    return Boosted(fitter, searches, selections, tuned)
