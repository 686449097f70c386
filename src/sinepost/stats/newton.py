"""Newton's method for logistic regressions, whose maximum may lie at infinity."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from sinepost.stats.design import Design
from sinepost.stats.likelihood import Point, logistic_rows
from sinepost.stats.sample import Floats, Integers, Mask

_MOST_STEPS = 200
_MOST_HALVINGS = 40
# In squared standard errors of the step.
_CONVERGED = 1e-13
_FLAT = 1e-7
_ALIASED = 1e-10
_COSTLY_GRAM = 8


def evaluate(logit: Floats, events: Floats, weights: Floats) -> Point:
    """Return `logistic_rows`, with the log likelihood summed over each regression's rows."""
    value, residual, variance = logistic_rows(logit, events, weights)
    return Point(value.sum(axis=-1), residual, variance)


@dataclass(frozen=True)
class Problem:
    """Regressions that share a design. `events`, `weights` and `free` have a row for each."""

    design: Design
    events: Floats
    weights: Floats
    offset: Floats | float
    ridge: Floats
    free: Mask
    """The coefficients to estimate. The others stay where they start."""

    def select(self, fits: Mask | Integers) -> Self:
        return replace(
            self, events=self.events[fits], weights=self.weights[fits], free=self.free[fits]
        )

    def logit(self, coefficients: Floats) -> Floats:
        return self.design.times(coefficients) + self.offset

    def at(self, logit: Floats) -> Point:
        return evaluate(logit, self.events, self.weights)

    def penalty(self, coefficients: Floats) -> Floats:
        return coefficients**2 @ self.ridge / 2

    def information(self, variance: Floats) -> Floats:
        return self.design.gram(variance) + np.diag(self.ridge)

    def invertible(self, information: Floats) -> Floats:
        """Cut the fixed coefficients loose from the others."""
        identity = np.eye(self.design.width)
        both = self.free[:, :, None] & self.free[:, None, :]
        return np.where(both, information * (1 + 1e-14 * identity) + 1e-100 * identity, identity)

    def covariance(self, variance: Floats) -> Floats:
        return np.linalg.inv(self.invertible(self.information(variance))) * self.free[:, None, :]


def independent_columns(gram: Floats) -> Mask:
    """Find the columns that earlier ones do not add up to, by Cholesky's factorisation."""
    factor, free = np.zeros_like(gram), np.zeros(gram.shape[:2], dtype=bool)
    for at in range(gram.shape[1]):
        left = gram[:, at:, at] - (factor[:, at:, :at] @ factor[:, at, :at, None])[..., 0]
        free[:, at] = left[:, 0] > _ALIASED * gram[:, at, at]
        factor[:, at:, at] = left / np.sqrt(np.where(free[:, at], left[:, 0], np.inf))[:, None]
    return free


def climb(
    problem: Problem, start: Floats, information: Floats, converged: float = _CONVERGED
) -> tuple[Floats, Mask]:
    """Return each regression's coefficients, and whether they were still running to infinity.

    `information` need only be near the truth at `start`.
    """
    answers, separated = start.copy(), np.ones(len(start), dtype=bool)
    fits, position, last_gain = np.arange(len(start)), start, np.full(len(start), np.inf)
    logit = problem.logit(position)
    here = problem.at(logit)
    costly = len(start) == 1 and problem.design.gram_cost >= _COSTLY_GRAM
    guide = _Guide(problem, information) if costly else None
    for _ in range(_MOST_STEPS):
        score = (problem.design.totals(here.residual) - problem.ridge * position) * problem.free
        if guide:
            step = guide.solve(here.variance, score)
        else:
            exact = problem.invertible(problem.information(here.variance))
            step = np.asarray(np.linalg.solve(exact, score[..., None])[..., 0])
        gain, move = (score * step).sum(axis=1), problem.design.times(step)
        used = problem.weights > 0
        length = np.abs(move * used).max(axis=1)
        # Near a true maximum the gain collapses. Under separation it only falls by a factor of
        # e a step, while some rows' log odds move by 1 each time.
        endless = (gain < _FLAT) & (gain > last_gain / 10) & (length > 0.1)
        going = ~endless & (gain > converged)
        # Far from the maximum the information can vanish, so steps are limited.
        reach = 4 + np.abs(logit * used).max(axis=1)
        share = (reach / np.maximum(length, reach))[:, None]
        answers[fits], separated[fits] = position + share * step, endless | going
        if not going.any():
            break
        value = here.value - problem.penalty(position)
        if not going.all():
            problem = problem.select(going)
            fits, position, logit, step, move, share, gain, value = (
                part[going] for part in (fits, position, logit, step, move, share, gain, value)
            )
        for _ in range(_MOST_HALVINGS):
            here = problem.at(logit + share * move)
            reached = here.value - problem.penalty(position + share * step)
            worse = reached < value - 1e-11 * (1 + np.abs(value))
            if not worse.any():
                break
            share[worse] /= 2
        position, logit, last_gain = position + share * step, logit + share * move, gain
    return answers, separated


class _Guide:
    """Finds one regression's Newton steps without working out its information each time.

    Conjugate gradients are preconditioned by an earlier information matrix, rescaled to today's
    diagonal (Nocedal and Wright 2006, section 7.1). It is renewed when that stops paying.
    """

    def __init__(self, problem: Problem, information: Floats) -> None:
        self._problem = problem
        self._adopt(information)

    def _adopt(self, information: Floats) -> None:
        [matrix] = self._problem.invertible(information)
        self._diagonal = matrix.diagonal()
        self._factor = cho_factor(matrix + np.diag(1e-12 * self._diagonal), check_finite=False)

    def solve(self, variance: Floats, score: Floats) -> Floats:
        problem, design = self._problem, self._problem.design
        diagonal = design.square_totals(variance) + problem.ridge + 1e-100
        scale = np.sqrt(self._diagonal / diagonal) * problem.free
        step, left, direction = np.zeros_like(score), score, np.zeros_like(score)
        last = np.inf
        for _ in range(design.gram_cost // 2):
            guess = scale * cho_solve(self._factor, (scale * left)[0], check_finite=False)
            size = np.vdot(left, guess)
            if size <= 1e-4 * np.vdot(score, step):
                return step
            direction = guess + size / last * direction
            curved = design.totals(variance * design.times(direction)) + problem.ridge * direction
            length = size / np.vdot(direction, curved)
            step, left, last = step + length * direction, left - length * curved, size
        self._adopt(problem.information(variance))
        return cho_solve(self._factor, score[0], check_finite=False)[None]
