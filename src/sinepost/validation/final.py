"""The final model on its own training rows."""

import pandas as pd

from sinepost.models.model_file import ModelFile
from sinepost.validation.evaluate import evaluate_clusters


def apparent_performance(
    model: ModelFile, rows: pd.DataFrame, predictors: pd.DataFrame
) -> pd.DataFrame:
    """Score the model on the rows that it was fitted to. This is optimistic, and never pooled."""
    return evaluate_clusters(rows.assign(cluster="all", risk=model.risks(predictors)))
