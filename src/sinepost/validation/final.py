"""The final model, fitted to every hospital."""

import numpy as np
import pandas as pd

from sinepost.models.conversion import trees_of
from sinepost.models.model_file import ModelFile
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.trial import Fitter


def fit_final(fitter: Fitter, selection: Selection, tuned: Tuned) -> ModelFile:
    """Return XGBoost's trees as a bare model, for `describe_model` to finish."""
    cohort = fitter.cohort
    everyone = np.ones_like(cohort.outcome)
    booster = fitter.fit(everyone, selection.columns, tuned.hyperparameters, tuned.rounds)
    return ModelFile.of(
        trees_of(booster, cohort.variables, selection.columns),
        cohort.variables,
        hyperparameters={"rounds": tuned.rounds, **dict(tuned.hyperparameters)},
    )


def apparent_performance(
    model: ModelFile, rows: pd.DataFrame, predictors: pd.DataFrame
) -> pd.DataFrame:
    """Score the model on the rows that it was fitted to. This is optimistic, and never pooled."""
    return evaluate_clusters(rows.assign(cluster="all", risk=model.risks(predictors)))
