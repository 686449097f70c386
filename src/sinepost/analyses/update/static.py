"""Static updates: the intercept, recalibration, extension and a refit (Steyerberg 2019, ch. 20).

Each keeps the old log odds as an offset, and moves the coefficients in some directions only.
"""

from dataclasses import dataclass

import numpy as np

from sinepost.analyses.update.equation import Equation
from sinepost.analyses.update.filter import SUREST_LOG_ODDS
from sinepost.analyses.update.stream import Stream
from sinepost.stats.regression import Fit, fit_logistic
from sinepost.stats.sample import Floats

FEWEST_OF_EACH_OUTCOME = 10

Estimate = tuple[Floats, Floats]
"""Coefficients and their covariance."""


@dataclass(frozen=True, eq=False)
class Static:
    before: Floats
    """The old coefficients, with 0 for any new terms that this method uses."""
    directions: Floats
    """A column for each parameter, the intercept first: how it moves the coefficients."""
    ridge: Floats
    """For each parameter but the intercept."""

    def columns(self, design: Floats) -> tuple[Floats, Floats]:
        """Return the regression's design, without the intercept, and its offset."""
        used = design[:, : len(self.before)]
        return used @ self.directions[:, 1:], used @ self.before

    def coefficients(self, parameters: Floats) -> Floats:
        return self.before + parameters @ self.directions.T

    def fit(self, stream: Stream) -> Fit:
        design, offset = self.columns(stream.design)
        start = np.zeros(self.directions.shape[1])
        return fit_logistic(
            design, stream.outcome, trust(offset), offset=offset, ridge=self.ridge, start=start
        )

    def estimate(self, stream: Stream) -> Estimate:
        """With too few outcomes, nothing changes."""
        if not can_fit(stream):
            return self.before, np.zeros((len(self.before),) * 2)
        fit = self.fit(stream)
        covariance = self.directions @ fit.covariance @ self.directions.T
        return self.coefficients(fit.coefficients), covariance


def trust(log_odds: Floats) -> Floats:
    """Return weights that bound one episode's pull, as the dynamic method's do.

    They depend on the predictors alone, so a model that is right is still estimated without bias.
    """
    return SUREST_LOG_ODDS / np.maximum(np.abs(log_odds), SUREST_LOG_ODDS)


def can_fit(stream: Stream) -> bool:
    events = stream.outcome.sum()
    return bool(min(events, len(stream) - events) >= FEWEST_OF_EACH_OUTCOME)


def static_methods(equation: Equation, design: Floats, prior_sd: float) -> dict[str, Static]:
    """Return the methods that differ for this model. `design` sets the penalties' scales."""
    own, before = equation.own, equation.coefficients
    each, old = np.eye(len(before)), before[:own]
    is_dummy = np.isin(design, (0, 1)).all(axis=0)
    spread = np.where(is_dummy, 1, 2 * design.std(axis=0))
    spread[spread < 1e-12] = 1
    # A refit's prior is too vague to matter, unless a term is absent, aliased or separates.
    vague = np.maximum(2 * np.abs(old), 2.5 / spread[:own])[1:] ** -2.0
    shrunk = (spread[own:] / prior_sd) ** 2
    methods = {
        "intercept": Static(old, each[:own, :1], np.zeros(0)),
        "recalibration": Static(old, np.column_stack([each[:own, 0], old]), np.zeros(1)),
    }
    if equation.new:
        methods["extension"] = Static(before, np.delete(each, np.s_[1:own], axis=1), shrunk)
    if len(before) > 2 or not equation.whole:
        methods["refit"] = Static(before, each, np.append(vague, shrunk))
    return methods
