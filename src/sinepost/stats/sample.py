"""Predictions laid out so that every cluster's statistics are computed at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_expit

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

# The most that rounding to two decimal places can hide.
_LARGEST_NUDGE = 0.005


@dataclass(frozen=True)
class Runs:
    """Rows cut into consecutive runs, none of them empty."""

    sizes: Integers

    @classmethod
    def beginning_at(cls, is_first: Mask) -> Self:
        return cls(np.diff(np.flatnonzero(is_first), append=is_first.size))

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.sizes) - self.sizes

    def total(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def mean(self, values: NDArray[Any]) -> Floats:
        return self.total(values) / self.sizes

    def spread(self, per_run: NDArray[Any]) -> NDArray[Any]:
        """Give each row its run's value."""
        return np.repeat(per_run, self.sizes)

    def sort(self, values: NDArray[Any]) -> None:
        """Sort each run's values, in place."""
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            values[start : start + size].sort()

    def variance_of_mean(self, values: Floats) -> Floats:
        """Return the squared standard error of each run's mean; NaN for a single row."""
        squares = self.total((values - self.spread(self.mean(values))) ** 2)
        return divide(squares, self.sizes * (self.sizes - 1.0))

    def split_at_changes(self, values: NDArray[Any]) -> "Runs":
        """Cut each run further, wherever the value differs from the row before."""
        is_first = np.ones(values.size, dtype=bool)
        is_first[1:] = values[1:] != values[:-1]
        is_first[self.starts] = True
        return Runs.beginning_at(is_first)

    def group(self, finer: "Runs") -> "Runs":
        """Return the runs that `finer`'s runs form when each is taken as one row."""
        return Runs(np.diff(finer.starts.searchsorted(self.starts), append=finer.sizes.size))

    def total_before(self, values: Floats) -> Floats:
        """Sum the earlier rows of each row's run. Exact for whole numbers."""
        before = np.cumsum(values) - values
        return before - self.spread(before[self.starts])


@dataclass(frozen=True)
class Sample:
    """Rows in order of cluster, risk and outcome, so no sum depends on the input's order."""

    clusters: Runs
    outcome: Floats
    risk: Floats

    @classmethod
    def sort(cls, cluster: ArrayLike, outcome: ArrayLike, risk: ArrayLike) -> Self:
        """`cluster` numbers the clusters from 0, without gaps. Risks lie between 0 and 1."""
        codes = np.asarray(cluster)
        clusters = Runs(np.bincount(codes))
        # Non-negative floats sort as their bits do, so risk and outcome fit in one integer.
        packed = np.abs(np.asarray(risk, dtype=np.float64)).view(np.int64) << 1
        packed |= np.asarray(outcome, dtype=np.int64)
        narrow = codes.astype(np.min_scalar_type(clusters.sizes.size))
        packed = packed[narrow.argsort(kind="stable")]
        clusters.sort(packed)
        return cls(clusters, (packed & 1).astype(np.float64), (packed >> 1).view(np.float64))

    @cached_property
    def events(self) -> Floats:
        return self.clusters.total(self.outcome)

    @cached_property
    def non_events(self) -> Floats:
        return self.clusters.sizes - self.events

    @cached_property
    def has_both_classes(self) -> Mask:
        return (self.events > 0) & (self.non_events > 0)

    @cached_property
    def is_certain(self) -> Mask:
        """Whether each row's risk is exactly 0 or 1."""
        return (self.risk == 0) | (self.risk == 1)

    @cached_property
    def logit(self) -> Floats:
        """The log odds of each risk.

        A risk of exactly 0 or 1 is read as rounded: it moves halfway to the nearest other
        risk, and by 0.005 at most.
        """
        complement = 1 - self.risk
        with np.errstate(divide="ignore"):
            exact = np.log(self.risk) - np.log(complement)
        if not self.is_certain.any():
            return exact
        return np.nan_to_num(exact, neginf=_nudged(self.risk), posinf=-_nudged(complement))

    @cached_property
    def log_likelihoods(self) -> Floats:
        """Of each row's outcome, given its risk."""
        return log_expit(np.where(self.outcome == 1, self.logit, -self.logit))

    @cached_property
    def ties(self) -> Runs:
        """Runs of rows that share a cluster and a risk."""
        return self.clusters.split_at_changes(self.risk)


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, giving NaN where the denominator is zero."""
    return np.asarray(numerator) / np.where(np.asarray(denominator) == 0, np.nan, denominator)


def _nudged(risks: Floats) -> float:
    """Return the log odds that stand in for a risk of 0."""
    nearest = risks.min(where=risks > 0, initial=2 * _LARGEST_NUDGE)
    return float(np.log(nearest) - np.log(2 - nearest))
