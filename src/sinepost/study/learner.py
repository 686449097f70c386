"""XGBoost's settings."""

import math

from pydantic import Field

from sinepost.study.section import Section


class Hyperparameters(Section):
    """The six that the protocol tunes, in its order. The defaults are XGBoost's."""

    max_depth: int = Field(default=6, ge=1, le=20)
    """The depth of each tree."""
    min_child_weight: float = Field(default=1, ge=0)
    """The least weight in a leaf."""
    gamma: float = Field(default=0, ge=0)
    """The least gain for which a leaf is split."""
    subsample: float = Field(default=1, gt=0, le=1)
    """The share of rows that each tree sees."""
    colsample_bytree: float = Field(default=1, gt=0, le=1)
    """The share of columns that each tree sees."""
    eta: float = Field(default=0.3, gt=0, le=1)
    """The learning rate."""


class Learner(Section):
    """What every fit has in common. Anything not named here is XGBoost's default."""

    rounds: int = Field(default=100, ge=1, le=10_000)
    """The number of trees in an inner fit."""
    stop_early: bool = True
    """Score each inner fit also at a quarter, about a half and 70% of its trees, and stop where
    the inner log loss is least. The refit gets more trees in proportion to its extra rows."""
    max_bin: int = Field(default=64, ge=2, le=1024)
    """The most bins that a number is cut into."""
    slowdown: int = Field(default=2, ge=1, le=10)
    """A model that is validated or shipped has this many times the trees that tuning chose, each
    learning this many times less. That is more accurate, but too slow for every inner fit."""

    @property
    def stops(self) -> list[int]:
        """The numbers of trees at which an inner fit is scored."""
        shares = (0.25, 0.45, 0.7, 1) if self.stop_early else (1,)
        return sorted({math.ceil(share * self.rounds) for share in shares})
