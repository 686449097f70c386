"""XGBoost's settings."""

import math
from typing import Self

from pydantic import Field, model_validator

from sinepost.study.section import Section

MOST_ROUNDS = 10_000


class Hyperparameters(Section):
    """The six that the protocol tunes, in its order. The defaults are XGBoost's."""

    max_depth: int = Field(default=6, ge=1, le=20)
    """The depth of each tree."""
    min_child_weight: float = Field(default=1, ge=0, le=1e6)
    """The least weight in a leaf."""
    gamma: float = Field(default=0, ge=0, le=1e6)
    """The least gain for which a leaf is split."""
    subsample: float = Field(default=1, ge=0.01, le=1)
    """The share of rows that each tree sees."""
    colsample_bytree: float = Field(default=1, ge=0.001, le=1)
    """The share of columns that each tree sees."""
    eta: float = Field(default=0.3, ge=0.0001, le=1)
    """The learning rate."""


class Learner(Section):
    """XGBoost's fixed settings. Anything not named here is XGBoost's default."""

    rounds: int = Field(default=100, ge=1, le=MOST_ROUNDS)
    """The number of trees in an inner fit. Times `slowdown`, it may be at most 10,000."""
    stop_early: bool = True
    """Score each inner fit also at a quarter, about a half and 70% of its trees, and stop where
    the inner log loss is least. The refit gets more trees in proportion to its extra rows."""
    max_bin: int = Field(default=64, ge=2, le=1024)
    """The most bins that a number is cut into."""
    slowdown: int = Field(default=2, ge=1, le=10)
    """A model that is validated or shipped has this many times the trees that tuning chose, each
    learning this many times less. That is more accurate, but too slow for every inner fit."""

    @model_validator(mode="after")
    def _fits_in_a_model_file(self) -> Self:
        if self.rounds * self.slowdown > MOST_ROUNDS:
            raise ValueError(f"rounds times slowdown may be at most {MOST_ROUNDS:,}; lower one")
        return self

    @property
    def stops(self) -> list[int]:
        """The numbers of trees at which an inner fit is scored."""
        shares = (0.25, 0.45, 0.7, 1) if self.stop_early else (1,)
        return sorted({math.ceil(share * self.rounds) for share in shares})
