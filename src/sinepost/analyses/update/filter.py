"""Dynamic logistic regression: a Laplace update after each episode (McCormick and others 2012)."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dsyr
from scipy.linalg.lapack import dposv
from scipy.optimize import brentq
from scipy.special import expit

from sinepost.stats.design import one_thread
from sinepost.stats.sample import Floats, Integers

SUREST_LOG_ODDS = 10.0
"""An episode further out counts for proportionally less. A troponin of 5,000 has log odds of 440,
and one such patient without an infarction would otherwise reverse troponin's coefficient."""
_LONGEST_NEWTON_STEP = 4.0  # in the episode's own log odds


class Trace(NamedTuple):
    """The posterior at each stop."""

    coefficients: Floats
    """A row a stop."""
    errors: Floats
    """Their standard deviations."""
    covariance: Floats
    """At the last stop."""


def learn(
    design: Floats,
    outcome: Floats,
    stops: Integers,
    coefficients: Floats,
    covariance: Floats,
    *,
    forgetting: float,
    least_precision: Floats,
) -> Trace:
    """Learn rows in order, and note the posterior when each of `stops` rows has been learnt.

    Before each row the precision decays towards `least_precision`, not towards zero (Kulhavý and
    Zarrop 1993). So the variance of a predictor that is seldom seen never passes its prior's.
    """
    mean, precision = coefficients.astype(np.float64), np.asfortranarray(np.linalg.inv(covariance))
    floor = np.asfortranarray((1 - forgetting) * least_precision)
    means, errors = np.empty((2, len(stops), len(mean)))
    rows = np.ascontiguousarray(design, dtype=np.float64)
    with one_thread():
        for stop, (first, last) in enumerate(pairwise([0, *stops])):
            for row, happened in zip(rows[first:last], outcome[first:last].tolist(), strict=True):
                precision *= forgetting
                precision += floor
                _learn_episode(row, happened, mean, precision)
            # BLAS keeps only the upper triangle up to date.
            covariance = np.linalg.inv(np.triu(precision) + np.triu(precision, 1).T)
            means[stop], errors[stop] = mean, np.sqrt(covariance.diagonal())
    return Trace(means, errors, (covariance + covariance.T) / 2)


def _learn_episode(row: Floats, happened: float, mean: Floats, precision: Floats) -> None:
    """Take one Newton step, in place. BLAS is called directly: NumPy's overhead is the cost."""
    log_odds = ddot(row, mean)
    weight = SUREST_LOG_ODDS / max(abs(log_odds), SUREST_LOG_ODDS)
    risk = (1 + math.tanh(log_odds / 2)) / 2
    information = weight * risk * (1 - risk)
    dsyr(information, row, a=precision, overwrite_a=True)
    direction = dposv(precision, row)[1]
    step, reach = weight * (happened - risk), ddot(row, direction)
    if abs(step) * reach > _LONGEST_NEWTON_STEP:
        # A surprise under a vague prior makes one step overshoot, so find the mode itself.
        variance = reach / (1 - information * reach)
        pull = weight * variance
        move = brentq(lambda by: pull * (happened - expit(log_odds + by)) - by, -pull, pull)
        risk, step = expit(log_odds + move), move / reach
        dsyr(weight * risk * (1 - risk) - information, row, a=precision, overwrite_a=True)
    daxpy(direction, mean, a=step)
