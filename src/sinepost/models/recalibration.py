"""Corrections of a model's risks. Both kinds keep patients in their order."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.special import expit, logit


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class LogisticRecalibration(_Part):
    """A line on the log odds."""

    kind: Literal["logistic"] = "logistic"
    intercept: float
    slope: float = Field(gt=0)

    def apply(self, risk: NDArray[np.float64]) -> NDArray[np.float64]:
        return expit(self.intercept + self.slope * logit(risk))


class IsotonicRecalibration(_Part):
    """Straight lines between rising points, from (0, 0) to (1, 1)."""

    kind: Literal["isotonic"] = "isotonic"
    before: tuple[float, ...]
    after: tuple[float, ...]

    @model_validator(mode="after")
    def _rises(self) -> Self:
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
