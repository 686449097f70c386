"""Logistic regression: one fit, or one for each of many sets of weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dposv

from sinepost.stats.design import Design, Matrix, one_thread
from sinepost.stats.newton import Problem, climb, evaluate, independent_columns
from sinepost.stats.sample import Floats, Mask

Firth = Literal["never", "if_separated", "always"]

# Few enough that a batch of fits stays in the processor's cache.
_CELLS_AT_A_TIME = 2**16
_FEWEST_AT_A_TIME = 8
_MOST_FIRTH_ROUNDS = 100
_MOST_BARE_STEPS = 6  # too few to seem to converge when the outcomes are separated
_LAST_BARE_STEP = 1e-4  # in squared standard errors; the next would be about the square of this
_NEARLY_ALIASED = 1e-9


class Fits(NamedTuple):
    """One entry for each set of weights. The fields mean what `Fit`'s do."""

    coefficients: Floats
    log_likelihood: Floats
    separated: Mask
    aliased: Mask


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    """The intercept comes first, if there is one."""
    log_likelihood: float
    """Without any penalty."""
    separated: bool
    """Whether plain maximum likelihood has no finite answer. Not sought if Firth's is `always`."""
    aliased: Mask
    """Coefficients whose column is empty or follows from earlier ones. They are 0."""
    _problem: Problem

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the information, ridge included; 0 for an aliased coefficient."""
        with one_thread():
            logit = self._problem.logit(self.coefficients[None])
            return self._problem.covariance(self._problem.at(logit).variance)[0]


def fit_logistic(
    design: Matrix,
    outcome: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    offset: ArrayLike = 0.0,
    ridge: ArrayLike = 0.0,
    start: ArrayLike | None = None,
    intercept: bool = True,
    firth: Firth = "if_separated",
) -> Fit:
    """Maximise the likelihood, less `ridge / 2` times each squared coefficient.

    `design` is dense or sparse, without a column of ones. A row may stand for many patients:
    `weights` counts them, and `outcome` is the share with the event. `ridge` is one number or
    one a column, and spares the intercept. Firth's (1993) penalty keeps the coefficients finite
    when the outcomes are separated; without it they are merely large.
    """
    counts = np.ones(design.shape[0]) if weights is None else np.asarray(weights)
    with one_thread():
        matrix = Design(design, intercept=intercept)
        problem = _pose(matrix, outcome, counts[None], offset, ridge, intercept)
        fits = _solve(problem, start, intercept, firth)
    return Fit(
        fits.coefficients[0],
        float(fits.log_likelihood[0]),
        bool(fits.separated[0]),
        fits.aliased[0],
        replace(problem, free=~fits.aliased),
    )


def fit_logistic_many(
    design: Matrix,
    outcome: ArrayLike,
    weights: ArrayLike,
    *,
    offset: ArrayLike = 0.0,
    ridge: ArrayLike = 0.0,
    start: ArrayLike | None = None,
    intercept: bool = True,
    firth: Firth = "if_separated",
) -> Fits:
    """Fit as `fit_logistic` does, once for each row of `weights`, such as a bootstrap's counts.

    `outcome` and `start` are shared, or have a row for each fit too.
    """
    counts, matrix = np.asarray(weights), Design(design, intercept=intercept)
    outcomes = np.broadcast_to(outcome, counts.shape)
    starts = None if start is None else np.broadcast_to(start, (len(counts), matrix.width))
    size = max(_CELLS_AT_A_TIME // matrix.rows, _FEWEST_AT_A_TIME)
    batches = []
    with one_thread():
        for fits in (slice(first, first + size) for first in range(0, len(counts), size)):
            problem = _pose(matrix, outcomes[fits], counts[fits], offset, ridge, intercept)
            batches.append(
                _solve(problem, None if starts is None else starts[fits], intercept, firth)
            )
    return Fits(*(np.concatenate(parts) for parts in zip(*batches, strict=True)))


def refit_nearby(
    columns: Floats,
    events: Floats,
    totals: Floats,
    start: Floats,
    offset: Floats | float = 0,
    ridge: Floats | float = 0,
) -> Floats:
    """Return `fit_logistic`'s coefficients, when they are near `start`, as in a bootstrap.

    `columns` has a row for each coefficient, the first all ones. A few bare Newton steps nearly
    always do, at a fraction of the cost of the guarded ones.
    """
    position, penalty = start, np.zeros(len(start))
    penalty[1:] = ridge
    for _ in range(_MOST_BARE_STEPS):
        risk = risks_of(offset + position @ columns)
        expected = totals * risk
        score = columns @ (events - expected) - penalty * position
        information = (columns * (expected - expected * risk)) @ columns.T + np.diag(penalty)
        factor, step, failed = dposv(information, score)
        if failed or (factor.diagonal() ** 2 < _NEARLY_ALIASED * information.diagonal()).any():
            break
        position = position + step
        if score @ step < _LAST_BARE_STEP:
            return position
    share = events / np.where(totals > 0, totals, 1)
    fit = fit_logistic(columns[1:].T, share, totals, offset=offset, ridge=ridge, start=start)
    return fit.coefficients


def risks_of(log_odds: Floats) -> Floats:
    """NumPy's exponential is vectorised, and SciPy's `expit` is not."""
    return 1 / (1 + np.exp(np.minimum(-log_odds, 300)))


def _pose(
    design: Design,
    outcome: ArrayLike,
    weights: ArrayLike,
    offset: ArrayLike,
    ridge: ArrayLike,
    intercept: bool,
) -> Problem:
    counts, shift = np.asarray(weights, dtype=np.float64), np.asarray(offset, dtype=np.float64)
    events = counts * np.asarray(outcome, dtype=np.float64)
    if not ((events >= 0) & (events <= counts) & np.isfinite(shift)).all():
        raise ValueError("Outcomes lie from 0 to 1, weights from 0 up, and offsets are finite.")
    ridges = np.zeros(design.width)
    ridges[int(intercept) :] = ridge
    return Problem(design, events, counts, shift, ridges, np.ones((len(counts), len(ridges)), bool))


def _solve(problem: Problem, start: ArrayLike | None, intercept: bool, firth: Firth) -> Fits:
    position = np.zeros(problem.free.shape)
    if start is not None:
        position[:] = start
    elif intercept:
        events, total = problem.events.sum(axis=1), problem.weights.sum(axis=1)
        position[:, 0] = np.log((events + 0.5) / (total - events + 0.5)) - np.mean(problem.offset)
    # The floor keeps a start that is already sure of some rows from hiding their columns.
    variance = problem.at(problem.logit(position)).variance + 1e-4 * problem.weights
    information = problem.information(variance)
    problem = replace(problem, free=independent_columns(information))
    position *= problem.free
    if firth == "always":
        coefficients, separated = _firth(problem, position), np.zeros(len(position), dtype=bool)
    else:
        coefficients, separated = climb(problem, position, information)
    if firth == "if_separated" and separated.any():
        coefficients[separated] = _firth(problem.select(separated), position[separated])
    log_likelihood = problem.at(problem.logit(coefficients)).value
    return Fits(coefficients, log_likelihood, separated, ~problem.free)


def _firth(problem: Problem, start: Floats) -> Floats:
    """Refit with half of each row's leverage added to each outcome (Kosmidis and Firth 2021)."""
    answers, fits = start.copy(), np.arange(len(start))
    for _ in range(_MOST_FIRTH_ROUNDS):
        position = answers[fits]
        variance = evaluate(problem.logit(position), problem.events, problem.weights).variance
        information = problem.invertible(problem.information(variance))
        covariance = np.linalg.inv(information) * problem.free[:, None, :]
        leverage = np.clip(variance * problem.design.variances(covariance), 0, 1)
        padded = replace(
            problem, events=problem.events + leverage / 2, weights=problem.weights + leverage
        )
        # The leverages are about to change, so there is no point in reaching the very top.
        answers[fits], _ = climb(padded, position, information, converged=0.1)
        moved = answers[fits] - position
        going = np.einsum("fi,fij,fj->f", moved, information, moved) > 1e-9
        if not going.any():
            break
        problem, fits = problem.select(going), fits[going]
    return answers
