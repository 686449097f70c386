"""Bayesian dynamic updating of a model's own coefficients.

Neither the prior nor the forgetting factor depends on the data, and every episode is learnt singly
whatever the schedule. That is why two batches give the same model as one.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sinepost.analyses.update.bookmark import Bookmark
from sinepost.analyses.update.equation import Equation
from sinepost.analyses.update.filter import Trace, learn
from sinepost.analyses.update.stream import Stream
from sinepost.stats.sample import Floats, Integers
from sinepost.study.update import Dynamic

_EVENTS_A_COEFFICIENT = 10
_FEWEST_EVENTS, _PREVALENCE = 170, 0.069  # as in the T-MACS protocol
_LEAST_SD = 1e-6


@dataclass(frozen=True, eq=False)
class Belief:
    """What is believed before this batch's first episode."""

    coefficients: Floats
    covariance: Floats
    prior_covariance: Floats
    sample_size: int

    @classmethod
    def of(cls, equation: Equation, bookmark: Bookmark | None, settings: Dynamic) -> Self:
        coefficients, learning = equation.coefficients[: equation.own], equation.model.learning
        if learning and bookmark and bookmark.prior_covariance and bookmark.sample_size:
            matrices = np.array(learning.covariance), np.array(bookmark.prior_covariance)
            return cls(coefficients, *matrices, settings.sample_size or bookmark.sample_size)
        events = max(_EVENTS_A_COEFFICIENT * len(coefficients), _FEWEST_EVENTS)
        prior = prior_covariance(coefficients, settings)
        risk = equation.model.average_risk or _PREVALENCE
        rarer = settings.prevalence or min(_PREVALENCE, risk, 1 - risk) or _PREVALENCE
        size = settings.sample_size or math.ceil(events / rarer)
        return cls(coefficients, prior, prior, size)

    @property
    def forgetting(self) -> float:
        return 1 - 1 / self.sample_size

    def follow(self, stream: Stream, stops: Integers) -> Trace:
        return learn(
            stream.design[:, : len(self.coefficients)],
            stream.outcome,
            stops,
            self.coefficients,
            self.covariance,
            forgetting=self.forgetting,
            least_precision=np.linalg.inv(self.prior_covariance).astype(np.float64),
        )


def prior_covariance(coefficients: Floats, settings: Dynamic) -> Floats:
    """Doubt the intercept, the overall slope and each coefficient, whatever the inputs' units."""
    spread = settings.relative_sd * coefficients
    own = np.append(settings.intercept_sd, np.maximum(np.abs(spread[1:]), _LEAST_SD))
    return np.outer(spread, spread) + np.diag(own**2)
