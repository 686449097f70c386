"""The bootstrap by patient. A resample is how often each was drawn, so nothing is sorted twice."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sinepost.stats.sample import Floats, Integers, Mask, divide

Counts = NDArray[np.float32]
"""How often each patient is drawn: a row a patient, and a column a resample."""

_COUNTS_AT_A_TIME = 2_000_000


def resamples(patients: int, number: int, seed: int) -> Iterator[Counts]:
    """Yield `number` resamples of patients with replacement, a few columns at a time."""
    random = np.random.default_rng(seed)
    width = max(_COUNTS_AT_A_TIME // patients, 1)
    for first in range(0, number, width):
        counts = np.empty((min(width, number - first), patients), np.float32)
        for resample in counts:
            resample[:] = np.bincount(random.integers(patients, size=patients), minlength=patients)
        yield np.ascontiguousarray(counts.T)


def tally(group: Integers, groups: int, patient: Integers, patients: int) -> sparse.csr_matrix:
    """Return a matrix whose product with counts is each group's rows in each resample."""
    ones = np.ones(group.size, np.float32)
    return sparse.csr_matrix((ones, (group, patient)), shape=(groups, patients))


def percentile_interval(values: Floats) -> tuple[float, float]:
    """Return the middle 95% of the resamples in which a measure could be estimated."""
    known = values[~np.isnan(values)]
    if not known.size or known.min() == known.max():
        return np.nan, np.nan
    lower, upper = np.quantile(known, [0.025, 0.975])
    return float(lower), float(upper)


class Ranking:
    """The areas under one set of risks' ROC and precision-recall curves, in any resample."""

    def __init__(self, outcome: Mask, risk: Floats, patient: Integers, patients: int) -> None:
        # Both curves rise only at an event's risk, so the rows between two are counted together.
        steps = np.unique(-risk[outcome])
        step = steps.searchsorted(-risk)
        tied = ~outcome & (np.append(steps, np.nan)[step] == -risk)
        self._events, self._non_events, self._tied = (
            tally(step[rows], steps.size + 1, patient[rows], patients)
            for rows in (outcome, ~outcome, tied)
        )

    def areas(self, counts: Counts) -> tuple[Floats, Floats]:
        """Return each resample's AUROC, and its average precision, which does not interpolate."""
        events = (self._events @ counts).astype(np.float64)
        found = np.cumsum(events, axis=0)
        false = np.cumsum(self._non_events @ counts, axis=0, dtype=np.float64)
        wrong_pairs = np.einsum("ij,ij->j", events, false - (self._tied @ counts) / 2)
        precision = np.einsum("ij,ij->j", events, found / np.maximum(found + false, 1))
        return 1 - divide(wrong_pairs, found[-1] * false[-1]), divide(precision, found[-1])
