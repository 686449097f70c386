"""Corrections of a model's risks. Both kinds keep patients in their order."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import expit, logit

from sinepost.features.encoding import Part


class LogisticRecalibration(Part):
    """A line on the log odds."""

    kind: Literal["logistic"] = "logistic"
    intercept: float
    slope: float = Field(gt=0)

    def apply(self, risk: NDArray[np.float64]) -> NDArray[np.float64]:
        return expit(self.intercept + self.slope * logit(risk))


class IsotonicRecalibration(Part):
    """Straight lines between rising points, from (0, 0) to (1, 1)."""

    kind: Literal["isotonic"] = "isotonic"
    before: tuple[float, ...]
    after: tuple[float, ...]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if len(self.before) != len(self.after):
            raise ValueError("before and after should be of one length")
        points = np.column_stack([self.before, self.after])
        if len(points) < 2 or points[0].any() or (points[-1] != 1).any():
            raise ValueError("the points should run from (0, 0) to (1, 1)")
        if (np.diff(points, axis=0) < 0).any():
            raise ValueError("the points should rise")
        return self

    def apply(self, risk: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(risk, self.before, self.after)


Recalibration = Annotated[
    LogisticRecalibration | IsotonicRecalibration, Field(discriminator="kind")
]
