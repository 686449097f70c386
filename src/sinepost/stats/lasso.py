"""The lasso for logistic regression, with glmnet's objective (Friedman and others 2010).

That is the mean negative log likelihood, plus the penalty times the sum of the absolute
coefficients of columns scaled to a standard deviation of 1. The intercept is free.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve

from sinepost.stats.design import Design, Matrix, one_thread
from sinepost.stats.likelihood import Point
from sinepost.stats.newton import evaluate
from sinepost.stats.sample import Floats

_MOST_STEPS = 500
_MOST_HALVINGS = 40


class Lasso:
    """Takes its arguments as `fit_logistic` does. Both outcomes must occur."""

    def __init__(self, design: Matrix, outcome: ArrayLike, weights: ArrayLike | None = None):
        self._design = Design(design, intercept=True)
        counts = np.ones(design.shape[0]) if weights is None else np.asarray(weights, np.float64)
        self._weights, self._events = counts, counts * np.asarray(outcome, dtype=np.float64)
        total, events = counts.sum(), self._events.sum()
        if not 0 < events < total:
            raise ValueError("The lasso needs both outcomes.")
        with one_thread():
            mean = self._design.totals(counts) / total
            square = self._design.square_totals(counts) / total
            score = self._design.totals(self._events - counts * events / total)
        variance = square - mean**2
        self._varies = variance > 1e-12 * square
        # What a unit of each coefficient costs in log likelihood, at a penalty of 1.
        self._price = total * np.sqrt(variance * self._varies)
        self._null = np.zeros(self._design.width)
        self._null[0] = np.log(events / (total - events))
        self.largest_penalty = float(
            np.max(np.abs(score[self._varies]) / self._price[self._varies], initial=0)
        )
        """The least penalty that leaves every coefficient at 0."""

    def penalties(self, count: int = 30, smallest_share: float = 1e-3) -> Floats:
        """Return penalties that fall evenly, on a log scale, from the largest."""
        return self.largest_penalty * np.geomspace(1, smallest_share, count)

    def path(self, penalties: Iterable[float], tolerance: float = 1e-5) -> Iterator[Floats]:
        """Yield the coefficients, intercept first and on the columns' own scale, at each penalty.

        Each fit starts from the last, so give the largest first, and stop when you have enough.
        A fit ends with a step that gains less log likelihood than `tolerance`.
        """
        position, curvature = self._null, None
        for penalty in penalties:
            with one_thread():
                position, curvature = self._fit(penalty, position, curvature, tolerance)
            yield position

    def _at(self, position: Floats) -> Point:
        return evaluate(self._design.times(position), self._events, self._weights)

    def _fit(
        self, penalty: float, position: Floats, curvature: Floats | None, tolerance: float
    ) -> tuple[Floats, Floats | None]:
        """Take proximal Newton steps (Lee and others 2014).

        The information is costly, so between renewals it is kept up to date by the BFGS formula.
        """
        design, price = self._design, penalty * self._price
        barred = np.where(self._varies, price * (1 + 1e-10), np.inf)
        here = self._at(position)
        score = design.totals(here.residual)
        patience = 1 + design.gram_cost // 2
        for steps in range(1, _MOST_STEPS):
            if curvature is None or steps % patience == 0:
                [curvature] = design.gram(here.variance[None] + 1e-12 * self._weights)
            target = _minimise_quadratic(curvature, score, position, price, barred)
            step = target - position
            if step @ curvature @ step < 2 * tolerance:
                return target, curvature
            value = here.value - price @ np.abs(position)
            for _ in range(_MOST_HALVINGS):
                here = self._at(position + step)
                if here.value - price @ np.abs(position + step) > value - 1e-12 * abs(value):
                    break
                step /= 2
            last, score = score, design.totals(here.residual)
            position, found, expected = position + step, last - score, curvature @ step
            if found @ step > 1e-3 * (expected @ step):
                curvature += np.outer(found, found / (found @ step))
                curvature -= np.outer(expected, expected / (expected @ step))
        raise ArithmeticError(f"The lasso did not converge at a penalty of {penalty:.3g}.")


def _minimise_quadratic(
    curvature: Floats, score: Floats, start: Floats, price: Floats, barred: Floats
) -> Floats:
    """Solve the penalised quadratic model by guessing signs (Lee and others 2007).

    A coefficient leaves 0 only when its slope is steeper than `barred`.
    """

    def cost(point: Floats) -> float:
        moved = point - start
        return float(moved @ (curvature @ moved / 2 - score) + price @ np.abs(point))

    position, settled = start, False
    for _ in range(_MOST_STEPS):
        slope = score - curvature @ (position - start)
        entering = (position == 0) & (np.abs(slope) > barred)
        if settled and not entering.any():
            break
        sign = np.where(entering, np.sign(slope), np.sign(position))
        while True:
            active = np.union1d(0, np.flatnonzero(sign))
            block = curvature[np.ix_(active, active)]
            # A full set of dummies adds up to the intercept, so the block may be singular.
            block[np.diag_indices_from(block)] *= 1 + 1e-9
            step = np.zeros_like(position)
            factor = cho_factor(block, overwrite_a=True, check_finite=False)
            step[active] = cho_solve(factor, (slope - price * sign)[active], check_finite=False)
            contrary = (position == 0) & (step * sign < 0)
            if not contrary.any():
                break
            sign[contrary] = 0
        target = position + step
        crossing = (target * sign < 0) & (price > 0)
        if settled and not sign[entering].any():
            break
        settled = not crossing.any()
        if crossing.any():
            shares = np.where(crossing, -position / np.where(crossing, step, 1), np.inf)
            first = np.where(shares == shares.min(), 0, position + shares.min() * step)
            target = min(first, np.where(crossing, 0, target), key=cost)
        position = target
    return position
