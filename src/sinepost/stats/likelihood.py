"""Log likelihoods of many clusters at once, and Newton's method to maximise them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sinepost.stats.sample import Floats, Mask, Runs, Sample

_MOST_STEPS = 200
_MOST_HALVINGS = 40


class Expansion(NamedTuple):
    """Each cluster's log likelihood, its gradient, and minus its second derivatives."""

    value: Floats
    score: Floats
    information: Floats


Likelihood = Callable[[Floats], Expansion]
"""Takes one row of coefficients for each cluster."""


class Point(NamedTuple):
    """A log likelihood, and each row's share in its first and second derivatives."""

    value: Floats
    residual: Floats
    variance: Floats


def logistic_rows(logit: Floats, events: Floats, weights: Floats) -> Point:
    """Return each row's own log likelihood. A row stands for `weights` patients."""
    # One exponential that cannot overflow serves all three results.
    odds = np.exp(-np.abs(logit))
    greater = 1 / (1 + odds)
    lesser = weights * odds * greater
    error = events - weights * ~np.signbit(logit)
    value = error * logit + weights * np.log(greater)
    return Point(value, error + np.copysign(lesser, logit), lesser * greater)


@dataclass(frozen=True)
class Logistic:
    """The likelihoods of logistic regressions on one predictor, one for each cluster."""

    clusters: Runs
    outcome: Floats
    predictor: Floats
    weight: Floats

    @classmethod
    def of(cls, sample: Sample) -> Self:
        """Regress the outcome on the logit of the risk."""
        return cls(sample.clusters, sample.outcome, sample.logit, np.ones(sample.risk.size))

    def select(self, chosen: Mask) -> "Logistic":
        """Keep only the chosen clusters."""
        if chosen.all():
            return self
        rows = self.clusters.spread(chosen)
        clusters = Runs(self.clusters.sizes[chosen])
        return Logistic(clusters, self.outcome[rows], self.predictor[rows], self.weight[rows])

    def rescale(self, centre: Floats | float, scale: Floats | float) -> Self:
        return replace(self, predictor=(self.predictor - centre) / scale)

    def condense(self, width: float) -> "Logistic":
        """Stand two weighted rows in for all that share a cluster, an outcome and a narrow band.

        They keep the band's count, mean and variance. The sufficient statistics are unchanged
        and the likelihood is right to second order, at a cost that no longer grows with rows.
        """
        bands = self.clusters.split_at_changes(np.floor(self.predictor / width))
        parts = []
        for weight in (self.weight * (1 - self.outcome), self.weight * self.outcome):
            count = bands.total(weight)
            mean = bands.total(weight * self.predictor) / np.maximum(count, 1)
            squares = bands.total(weight * (self.predictor - bands.spread(mean)) ** 2)
            deviation = np.sqrt(squares / np.maximum(count, 1))
            second = np.where(deviation > 0, count / 2, 0)
            parts += [(mean - deviation, count - second), (mean + deviation, second)]
        predictors, weights = (np.column_stack(column) for column in zip(*parts, strict=True))
        used = weights > 0
        sizes = self.clusters.group(bands).total(used.sum(axis=1)).astype(np.intp)
        outcomes = np.broadcast_to([0.0, 0.0, 1.0, 1.0], used.shape)
        return Logistic(Runs(sizes), outcomes[used], predictors[used], weights[used])

    def intercept_only(self, coefficients: Floats) -> Expansion:
        """The predictor is an offset: its slope is fixed at 1."""
        total = self.clusters.total
        value, residual, variance = self._rows(
            self.clusters.spread(coefficients[:, 0]) + self.predictor
        )
        return Expansion(total(value), total(residual)[:, None], total(variance)[:, None, None])

    def intercept_and_slope(self, coefficients: Floats) -> Expansion:
        total, spread, x = self.clusters.total, self.clusters.spread, self.predictor
        value, residual, variance = self._rows(
            spread(coefficients[:, 0]) + spread(coefficients[:, 1]) * x
        )
        moment = variance * x
        cross = total(moment)
        information = np.column_stack([total(variance), cross, cross, total(moment * x)])
        score = np.column_stack([total(residual), total(residual * x)])
        return Expansion(total(value), score, information.reshape(-1, 2, 2))

    def _rows(self, logit: Floats) -> Point:
        return logistic_rows(logit, self.weight * self.outcome, self.weight)


def poisson(observed: Floats, expected: Floats) -> Likelihood:
    """Return the likelihood of each cluster's log ratio of observed to expected counts."""

    def likelihood(coefficients: Floats) -> Expansion:
        log_ratio = coefficients[:, 0]
        mean = np.exp(np.minimum(log_ratio + np.log(expected), 200))
        return Expansion(
            observed * log_ratio - mean, (observed - mean)[:, None], mean[:, None, None]
        )

    return likelihood


def with_normal_prior(likelihood: Likelihood, mean: Floats, factor: Floats) -> Likelihood:
    """Return the log posterior of standard normal effects, given `mean + factor @ effects`."""

    def posterior(effects: Floats) -> Expansion:
        value, score, information = likelihood(mean + effects @ factor.T)
        return Expansion(
            value - (effects**2).sum(axis=1) / 2,
            score @ factor - effects,
            factor.T @ information @ factor + np.eye(mean.size),
        )

    return posterior


def maximise(likelihood: Likelihood, start: Floats) -> tuple[Floats, Expansion]:
    """Find each cluster's maximum, which must be finite, of a concave likelihood."""
    position, here = start, likelihood(start)
    ridge = 1e-30 * np.eye(start.shape[1])
    for _ in range(_MOST_STEPS):
        # Far from the maximum the information can vanish, so steps are damped and limited.
        damped = here.information * (1 + 1e-12 * np.eye(start.shape[1])) + ridge
        step = np.linalg.solve(damped, here.score[..., None])[..., 0]
        length, reach = np.abs(step).max(axis=1), 4 + np.abs(position).max(axis=1)
        moving = length > 1e-10 * reach
        if not moving.any():
            break
        step *= (moving * reach / np.maximum(length, reach))[:, None]
        for _ in range(_MOST_HALVINGS):
            there = likelihood(position + step)
            worse = there.value < here.value - 1e-11 * (1 + np.abs(here.value))
            if not worse.any():
                break
            step[worse] /= 2
        position, here = position + step, there
    return position, here
