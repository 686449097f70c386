"""Logistic regression on factors, fitted to each distinct pattern once however many share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sinepost.stats.design import Matrix
from sinepost.stats.regression import Firth, Fit, fit_logistic
from sinepost.stats.sample import Floats, Integers


@dataclass(frozen=True)
class Factor:
    """A variable whose columns enter or leave a model together."""

    level: NDArray[np.integer[Any]]
    """Each row's level, from 0."""
    columns: Floats
    """A row of the design for each level."""

    @classmethod
    def of_levels(cls, level: NDArray[np.integer[Any]], levels: int, reference: int = 0) -> Self:
        return cls(level, np.delete(np.eye(levels), reference, axis=1))

    @property
    def levels(self) -> int:
        return len(self.columns)

    def at(self, rows: Integers) -> "Factor":
        return Factor(self.level[rows], self.columns)


@dataclass(frozen=True)
class Table:
    """Counts of patients and of events, by the levels of some factors."""

    factors: Sequence[Factor]
    patients: Floats
    events: Floats

    def patterns(self, chosen: Sequence[int]) -> tuple["Table", Integers]:
        """Sum over all but the chosen factors. Also return each row's place in the sum.

        Patterns come in the order of their levels, so the order of the rows leaves no trace.
        """
        key, size = np.zeros(len(self.patients), dtype=np.intp), 1
        for factor in (self.factors[at] for at in chosen):
            if size * factor.levels >= 2**62:
                key, size = _renumber(key, size)
            key *= factor.levels
            key += factor.level
            size *= factor.levels
        pattern, count = _renumber(key, size)
        example = np.empty(count, dtype=np.intp)
        example[pattern] = np.arange(len(pattern))
        factors = [self.factors[at].at(example) for at in chosen]
        patients, events = total_by(pattern, self.patients), total_by(pattern, self.events)
        return Table(factors, patients, events), pattern

    @cached_property
    def design(self) -> Matrix:
        parts = [sparse.csr_array(factor.columns)[factor.level] for factor in self.factors]
        return sparse.hstack([sparse.csr_array((len(self.patients), 0)), *parts], format="csr")

    @cached_property
    def factor_of_column(self) -> Integers:
        widths = [factor.columns.shape[1] for factor in self.factors]
        return np.repeat(np.arange(len(widths)), np.array(widths, dtype=np.intp))

    def fit(self, firth: Firth, start: Floats | None = None) -> Fit:
        share = self.events / self.patients
        return fit_logistic(self.design, share, self.patients, start=start, firth=firth)


def total_by(place: Integers, values: Floats | None, places: int = 0) -> Floats:
    """Sum the values at each place, or with none count the rows."""
    return np.bincount(place, values, places).astype(np.float64, copy=False)


def totals_by_key(key: Integers, size: int, values: Floats) -> tuple[Integers, Floats]:
    """Return the keys that occur, in order, and the total of each one's positive values."""
    if _is_crowded(key, size):
        totals = total_by(key, values)
        keys = np.flatnonzero(totals > 0)
        return keys, totals[keys]
    keys, place = np.unique(key, return_inverse=True)
    return keys, total_by(place, values)


def _renumber(key: Integers, size: int) -> tuple[Integers, int]:
    if _is_crowded(key, size):
        occurs = np.zeros(size, dtype=bool)
        occurs[key] = True
        return (np.cumsum(occurs) - 1)[key], int(occurs.sum())
    keys, place = np.unique(key, return_inverse=True)
    return place, len(keys)


def _is_crowded(key: Integers, size: int) -> bool:
    """Whether an array with a place for every possible key is quicker than sorting."""
    return size <= 8 * len(key)
