"""Recursive feature elimination."""

from typing import Literal

from pydantic import Field

from sinepost.study.learner import Hyperparameters
from sinepost.study.section import Section


class Eliminate(Section):
    """Drop the predictors with the least total gain, refit, and repeat."""

    enabled: bool = True
    """`false` keeps every predictor, as when they were chosen in advance."""
    sees: Literal["training", "cohort"] = "training"
    """Choose within each hold-out's training hospitals, or once on the whole cohort. The second
    lets a held-out hospital influence its own model."""
    unit: Literal["variable", "column"] = "variable"
    """Drop whole variables, or one-hot columns singly."""
    keep_share: float = Field(default=0.65, ge=0.01, le=1)
    """The share that survives each step. At least one always goes, so 1 means one at a time."""
    tolerance: float = Field(default=0.0005, ge=0, le=0.5)
    """Take the smallest set whose C is within this of the best."""
    ranking: Literal["folds", "refit"] = "folds"
    """Once the size is chosen, take the set by the inner folds' mean rank, or by eliminating
    again on all training rows."""
    hyperparameters: Hyperparameters = Hyperparameters(max_depth=4, min_child_weight=3, eta=0.2)
    """Those of the fits that rank the predictors."""
