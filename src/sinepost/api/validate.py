"""A study's modelling stages on a data frame, in memory."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sinepost.api.results import Validation
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.loading import check_settings
from sinepost.study.method import Method
from sinepost.validation.eliminate import eliminate
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.final import apparent_performance, fit_final, with_validation
from sinepost.validation.folds import plan_searches
from sinepost.validation.hold_out import predict_held_out
from sinepost.validation.narrow import narrow
from sinepost.validation.pool import pool_clusters
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers


def validate(
    frame: pd.DataFrame,
    *,
    outcome: str,
    cluster: str | None = None,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    patient: str | None = None,
    key: str | None = None,
    cores: int = 1,
    **settings: Any,
) -> Validation:
    """Develop a model on a cohort, holding out each hospital in turn. Nothing is written.

    The named arguments are columns of `frame`. `settings` are a study file's other sections, such
    as `method="protocol"` or `learner={"rounds": 200}`. The results equal that study's,
    and `predictions` has `frame`'s index.
    """
    roles = {"outcome": outcome, "cluster": cluster, "patient": patient, "key": key}
    columns = check_settings(CohortColumns, roles, source="validate")
    predictors = {"predictors": {"numeric": numeric, "categorical": categorical}}
    method = check_settings(Method, predictors | settings, source="validate")
    cohort = ready_cohort(table_of_frame(frame, "the cohort"), columns, method.predictors)

    variables, _ = screen_predictors(cohort.predictors, method.missingness)
    encoded = encode_cohort(cohort.rows, cohort.predictors, variables, method.seed, method.folds)
    fitter = Fitter(encoded, method.learner, Workers(cores))
    searches = plan_searches(encoded, method.folds)
    selections, _ = eliminate(fitter, searches, method.eliminate, method.folds)
    shortlists, _ = narrow(fitter, searches, selections, method.narrow)
    tuned, _ = tune(fitter, searches, selections, shortlists, method.tune)
    risk, choices = predict_held_out(fitter, searches, selections, tuned, method.folds)

    predictions = cohort.rows[["key", "cluster", "outcome"]].assign(risk=risk)
    performance = evaluate_clusters(predictions)
    pooled = pool_clusters(predictions, performance)
    model = with_validation(fit_final(fitter, selections[-1], tuned[-1])[0], pooled)
    apparent = apparent_performance(model, cohort.rows, cohort.predictors)
    predictions.index = frame.index[cohort.origin]
    return Validation(performance, pooled, cohort.flow, predictions, choices, model, apparent)
