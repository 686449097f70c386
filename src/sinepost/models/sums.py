"""Models that add up their terms: a regression, a points score, and an update to any model."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator
from scipy import sparse
from scipy.special import expit, logit

from sinepost.features.encoding import Part
from sinepost.features.terms import Term
from sinepost.models.trees import Single


class Band(Part):
    """A named group, from its `lower` limit up to the next band's."""

    name: str
    lower: float | None = None
    """The first band has none."""
    risk: float | None = Field(default=None, gt=0, lt=1)
    """The published risk of a band of points."""


def _rising(bands: tuple[Band, ...]) -> tuple[Band, ...]:
    limits = [-np.inf if band.lower is None else band.lower for band in bands]
    if limits and (limits[0] > -np.inf or any(a >= b for a, b in pairwise(limits))):
        raise ValueError("the first band has no lower limit, and the others' should rise")
    return bands


Bands = Annotated[tuple[Band, ...], AfterValidator(_rising)]


def band_of(bands: Bands, values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the position of each value's band."""
    return np.searchsorted(np.array([band.lower for band in bands[1:]], float), values, "right")


class _Sum(Part):
    terms: tuple[Term, ...] = ()
    coefficients: tuple[Single, ...] = ()
    means: tuple[Single, ...] = ()
    """Each term's mean in training, from which contributions are measured. With none, from 0."""

    @model_validator(mode="after")
    def _one_for_each_term(self) -> Self:
        if not len(self.coefficients) == len(self.terms) == len(self.means or self.terms):
            raise ValueError("give one coefficient, and one mean or none, for each term")
        return self

    def sum(self, design: sparse.csr_matrix | NDArray[Any]) -> NDArray[np.float64]:
        """Take sparse rows, or dense ones with NaN for what sparse rows leave out."""
        if isinstance(design, np.ndarray):  # in order, as a sparse product adds them
            products = np.where(np.isnan(design), 0, design) * self.coefficients
            return products.cumsum(axis=1)[:, -1] if self.terms else np.zeros(len(design))
        return design @ np.array(self.coefficients, float)


class Linear(_Sum):
    """A logistic regression."""

    kind: Literal["linear"] = "linear"
    intercept: Single


class Points(_Sum):
    """A score whose `coefficients` are its points."""

    kind: Literal["points"] = "points"
    intercept: Single | None = None
    slope: Single | None = None
    """The log odds are intercept + slope * points. Without these, the risk is the band's."""
    bands: Bands = ()

    @model_validator(mode="after")
    def _gives_a_risk(self) -> Self:
        by_band = bool(self.bands) and all(band.risk for band in self.bands)
        if (self.intercept is None) != (self.slope is None) or (self.slope is None and not by_band):
            raise ValueError("give an intercept and a slope, or a risk for every band")
        return self

    def risks_and_log_odds(
        self, points: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        if self.intercept is None or self.slope is None:
            risk = np.array([band.risk for band in self.bands])[band_of(self.bands, points)]
            return risk, logit(risk)
        log_odds = self.intercept + self.slope * points
        return expit(log_odds), log_odds


class Update(_Sum):
    """New log odds: intercept + slope * the old log odds + the sum of any further terms."""

    intercept: Single = 0
    slope: Single = 1
