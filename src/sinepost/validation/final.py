"""What can be said of the final model."""

import numpy as np
import pandas as pd

from sinepost.models.model_file import ModelFile
from sinepost.study.folds import Folds
from sinepost.validation.encoded import has_test_set
from sinepost.validation.evaluate import evaluate_clusters


def apparent_performance(
    model: ModelFile, rows: pd.DataFrame, predictors: pd.DataFrame
) -> pd.DataFrame:
    """Score the model on the rows that it was fitted to. This is optimistic, and never pooled."""
    return evaluate_clusters(rows.assign(cluster="all", risk=model.risks(predictors)))


def stated_performance(
    pooled: pd.DataFrame, rows: pd.DataFrame, folds: Folds, optimistic: bool = False
) -> pd.DataFrame:
    """Return the pooled results for a model file, which travels without the report's cautions."""
    cautions = ["optimistic"] * optimistic
    if has_test_set(rows, folds):
        cautions.append("no hospital was held out")
        pooled = pooled.assign(pi_lower=np.nan, pi_upper=np.nan)
    notes = ("; ".join(filter(None, [*cautions, note])) for note in pooled["note"].fillna(""))
    return pooled.assign(note=[note or None for note in notes])
