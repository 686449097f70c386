"""XGBoost's settings."""

from pydantic import Field

from sinepost.study.section import Section


class Hyperparameters(Section):
    """The six that the protocol tunes, in its order."""

    max_depth: int = Field(default=4, ge=1, le=20)
    """The depth of each tree."""
    min_child_weight: float = Field(default=5, ge=0)
    """The least weight in a leaf."""
    gamma: float = Field(default=0, ge=0)
    """The least gain for which a leaf is split."""
    subsample: float = Field(default=1, gt=0, le=1)
    """The share of rows that each tree sees."""
    colsample_bytree: float = Field(default=1, gt=0, le=1)
    """The share of columns that each tree sees."""
    eta: float = Field(default=0.1, gt=0, le=1)
    """The learning rate."""


class Learner(Section):
    """What every fit has in common. Anything not named here is XGBoost's default."""

    rounds: int = Field(default=100, ge=1, le=10_000)
    """The number of trees."""
    max_bin: int = Field(default=64, ge=2, le=1024)
    """The most bins that a number is cut into."""
    start: Hyperparameters = Field(default_factory=Hyperparameters)
    """The hyperparameters that elimination uses, and from which narrowing sets out."""
