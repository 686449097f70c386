"""The final model, fitted to every hospital."""

import json
from importlib import metadata

import numpy as np
import pandas as pd

from sinepost.features.encoding import Variable, variable_of_column
from sinepost.models.boosting import column_gains
from sinepost.models.model_file import ModelFile
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.encoded import Columns, EncodedCohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.trial import Fitter


def fit_final(fitter: Fitter, selection: Selection, tuned: Tuned) -> tuple[ModelFile, pd.DataFrame]:
    """Return the model, and each of its variables' share of the total gain."""
    everyone = np.ones_like(fitter.cohort.outcome)
    booster = fitter.fit(everyone, selection.columns, tuned.hyperparameters, tuned.rounds)
    variables = _variables_of(fitter.cohort, selection.columns)
    model = ModelFile(
        variables=variables,
        hyperparameters={"rounds": tuned.rounds, **dict(tuned.hyperparameters)},
        xgboost=json.loads(booster.save_raw("json")),
        provenance={"sinepost": metadata.version("sinepost"), "seed": fitter.cohort.seed},
    )
    gain = np.zeros(len(variables))
    variable_of = variable_of_column(variables)
    for column, column_gain in column_gains(booster).items():
        gain[variable_of[column]] += column_gain
    shares = pd.DataFrame(
        {"variable": [v.name for v in variables], "gain_share": gain / (gain.sum() or 1)}
    )
    return model, shares.sort_values("gain_share", ascending=False, kind="stable")


def with_validation(model: ModelFile, pooled: pd.DataFrame) -> ModelFile:
    """The pooled results become the model's stated performance. Its trees stay as they are."""
    return model.model_copy(update={"validation": json.loads(pooled.to_json(orient="records"))})


def apparent_performance(
    model: ModelFile, rows: pd.DataFrame, predictors: pd.DataFrame
) -> pd.DataFrame:
    """Score the model on the rows that it was fitted to. This is optimistic, and never pooled."""
    return evaluate_clusters(rows.assign(cluster="all", risk=model.predict_prepared(predictors)))


def _variables_of(cohort: EncodedCohort, columns: Columns) -> list[Variable]:
    """Return the variables that encode to exactly these columns."""
    chosen, first, variables = set(columns), 0, []
    for variable in cohort.variables:
        kept = [offset for offset in range(variable.width) if first + offset in chosen]
        first += variable.width
        if kept and variable.kind == "category":
            levels = tuple(variable.levels[offset] for offset in kept)
            variables.append(variable.model_copy(update={"levels": levels}))
        elif kept:
            variables.append(variable)
    return variables
