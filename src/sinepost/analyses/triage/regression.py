"""Logistic regression, shrunk by the bootstrap (Steyerberg 2019, chapter 13)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sinepost.analyses.triage.sets import Counts
from sinepost.stats.design import one_thread
from sinepost.stats.likelihood import Logistic, maximise
from sinepost.stats.regression import fit_logistic, fit_logistic_many
from sinepost.stats.sample import Floats, Mask, Runs

_PATTERNS_AT_A_TIME = 2**16


class Shrunk(NamedTuple):
    coefficients: Floats
    """The intercept comes first."""
    shrinkage: float
    separated: bool
    """Whether the training set's own fit needed Firth's penalty."""
    separated_resamples: float
    """The share of the resamples' fits that did."""


def resample(counts: Counts, number: int, random: Generator) -> Iterator[Counts]:
    """Yield bootstrap samples of the patients as counts, a stack of them at a time."""
    patients, held = counts.sum(), np.flatnonzero(counts)
    size = max(_PATTERNS_AT_A_TIME // counts.shape[1], 8)
    for first in range(0, number, size):
        stack = np.zeros((min(size, number - first), counts.size), dtype=np.int64)
        stack[:, held] = random.multinomial(patients, counts.flat[held] / patients, len(stack))
        yield stack.reshape(-1, *counts.shape)


def fit_shrunk(design: Floats, counts: Counts, resamples: Iterator[Counts]) -> Shrunk:
    """Multiply the slopes by the mean of the resamples' calibration slopes; refit the intercept.

    Every pattern must have a patient. Any fit whose outcomes are separated takes Firth's penalty.
    """
    patients = counts.sum(axis=0)
    share = counts[1] / patients
    slopes, separated = [], []
    with one_thread():
        fit = fit_logistic(design, share, patients)
        for stack in resamples:
            coefficients, penalised = fit_resamples(design, stack, fit.coefficients)
            slopes.append(slopes_on(counts, coefficients[:, :1] + coefficients[:, 1:] @ design.T))
            separated.append(penalised)
        shrinkage = float(np.concatenate(slopes).mean())
        shrunk = shrinkage * fit.coefficients[1:]
        level = fit_logistic(design[:, :0], share, patients, offset=design @ shrunk)
    return Shrunk(
        np.append(level.coefficients, shrunk),
        shrinkage,
        fit.separated,
        float(np.concatenate(separated).mean()),
    )


def fit_resamples(design: Floats, stack: Counts, start: Floats) -> tuple[Floats, Mask]:
    """Return each resample's coefficients, and whether its outcomes were separated."""
    patients = stack.sum(axis=1)
    share = stack[:, 1] / np.maximum(patients, 1)
    # A band with only one outcome is separated for certain, and most small resamples have one.
    # Newton's method would take twenty steps to find that out.
    separated = ((stack @ design > 0).sum(axis=1) == 1).any(axis=1)
    coefficients = np.empty((len(stack), len(start)))
    if (certain := separated.copy()).any():
        fits = fit_logistic_many(
            design, share[certain], patients[certain], start=start, firth="always"
        )
        coefficients[certain] = fits.coefficients
    if not certain.all():
        fits = fit_logistic_many(design, share[~certain], patients[~certain], start=start)
        coefficients[~certain], separated[~certain] = fits.coefficients, fits.separated
    return coefficients, separated


def slopes_on(counts: Counts, logits: Floats) -> Floats:
    """Regress a set's outcomes on each row of log odds, and return the slopes.

    Where the log odds part the outcomes completely, the slope is infinite. It then counts as 1
    if they are the right way round, and otherwise as 0.
    """
    lowest, highest = (
        [extreme(logits, axis=1, where=has > 0, initial=initial) for has in counts]
        for extreme, initial in ((np.min, np.inf), (np.max, -np.inf))
    )
    right, wrong = highest[0] <= lowest[1] + 1e-9, highest[1] <= lowest[0] + 1e-9
    slopes, finite = right.astype(np.float64), ~right & ~wrong
    if fits := int(finite.sum()):
        patients = counts.sum(axis=0)
        rows = Logistic(
            Runs(np.full(fits, len(patients))),
            np.tile(counts[1] / patients, fits),
            logits[finite].ravel(),
            np.tile(patients.astype(np.float64), fits),
        )
        slopes[finite] = maximise(rows.intercept_and_slope, np.tile([0.0, 1], (fits, 1)))[0][:, 1]
    return slopes
