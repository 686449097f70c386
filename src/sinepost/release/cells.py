"""Which counts to hide or merge, and how to round the rest.

Rounding alone is no defence: a total that appears in many tables can be averaged back to its exact
value. So hiding is chosen to hold against someone who knows every shown count exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sinepost.stats.sample import Floats, Integers, Mask
from sinepost.study.release import Profile
from sinepost.validation.pool import LARGE_CLUSTER

Counts = NDArray[Any]
"""A row for each set of patients, and a column for each part of it. None overlap."""


@dataclass(frozen=True)
class Cells:
    profile: Profile

    @property
    def least_for_measures(self) -> int:
        """With fewer of a class, C takes few enough values to count its pairs."""
        return max(LARGE_CLUSTER, self.profile.hide_up_to + 1)

    @property
    def least_in_a_band(self) -> int:
        """Of each class, so that rounding to five moves a band's rate by a tenth at most."""
        return max(20, self.profile.hide_up_to + 1)

    def is_small(self, counts: ArrayLike) -> Mask:
        values = np.asarray(counts)
        return (values > 0) & (values <= self.profile.hide_up_to)

    def rounded(self, counts: ArrayLike) -> Floats:
        step = self.profile.round_to
        return np.floor(np.asarray(counts, dtype=np.float64) / step + 0.5) * step

    def total(self, parts: ArrayLike) -> Floats:
        """Return each row's total as it is shown."""
        values = np.asarray(parts, dtype=np.float64)
        if self.profile.sums_totals:
            return self.rounded(values).sum(axis=-1)
        return self.rounded(values.sum(axis=-1))

    def is_exposed(self, hidden: Counts, *, outcomes: bool = False) -> Mask:
        """Return whether each column's total, were it known, would narrow down a small cell.

        It does not if each could still be any small number, even knowing which cells are small.
        """
        limit = self.profile.hide_up_to
        small, large = self.is_small(hidden), hidden > limit
        totals, smalls = hidden.sum(axis=0), small.sum(axis=0)
        room_below = totals - smalls - (limit + 1) * large.sum(axis=0)
        room_above = np.where(large.any(axis=0), np.inf, limit * smalls - totals)
        narrowed = (smalls > 0) & (np.minimum(room_below, room_above) < limit - 1)
        return narrowed | (self._is_certain(hidden, outcomes).any(axis=0) & (totals == 0))

    def rows_to_hide(
        self, parts: ArrayLike, already: ArrayLike = False, *, outcomes: bool = False
    ) -> Mask:
        """Return the rows with a small cell, and the smallest others that cover for them.

        `outcomes` says that the columns split patients by their outcome.
        """
        counts = np.asarray(parts, dtype=np.int64)
        hidden = self.is_unfit(counts, outcomes=outcomes) | np.asarray(already)
        sizes = counts.sum(axis=1)
        while (exposed := self.is_exposed(counts[hidden], outcomes=outcomes)).any():
            useful = np.flatnonzero(~hidden & counts[:, exposed].any(axis=1))
            if not useful.size:
                return hidden | (sizes > 0)
            hidden[useful[sizes[useful].argmin()]] = True
        return hidden

    def rows_to_hide_within(
        self, counts: ArrayLike, segment: ArrayLike, already: ArrayLike = False
    ) -> Mask:
        """As `rows_to_hide`, for one column in which each segment's total is known too."""
        column, segments = np.asarray(counts)[:, None], np.asarray(segment)
        hidden = np.full(len(column), already)
        for rows in (segments == each for each in np.unique(segments)):
            hidden[rows] = self.rows_to_hide(column[rows], hidden[rows])
        return self.rows_to_hide(column, hidden)

    def band_starts(self, counts: Counts, may_start: ArrayLike = True) -> Integers:
        """Merge rows in order of risk until each has enough of both classes."""
        edges = np.union1d(0, np.flatnonzero(np.full(len(counts), may_start)))
        least, parts = self.least_in_a_band, np.add.reduceat(counts, edges)
        return edges[merge_neighbours(parts, lambda sums: sums.min(axis=-1) >= least)]

    def is_apart(self, counts: Counts, others: Counts) -> Mask:
        """Return whether each row differs from every one of the others by no small count."""
        return np.asarray(~self.is_unfit(np.abs(counts[:, None] - others)).any(axis=1))

    def is_unfit(self, counts: Counts, *, outcomes: bool = False) -> Mask:
        """Return whether each row, taken alone, may not be shown."""
        return np.asarray((self.is_small(counts) | self._is_certain(counts, outcomes)).any(axis=-1))

    def _is_certain(self, counts: Counts, outcomes: bool) -> Mask:
        applies = outcomes and self.profile.hides_certainty
        return (counts == 0) & counts.any(axis=-1, keepdims=True) & applies


def merge_neighbours(counts: Counts, is_enough: Callable[[Counts], Mask]) -> Integers:
    """Cut rows into the finest runs whose sums are each enough, and return their first rows.

    `is_enough` judges a stack of sums. If no cutting will do, there are no runs.
    """
    before = np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])
    sizes = before.sum(axis=tuple(range(1, before.ndim))).astype(np.float64)
    # Dynamic programming on the sum of squared sizes, as a greedy cut can strand a small remainder.
    cost, start = np.zeros(len(counts) + 1), np.zeros(len(counts) + 1, dtype=np.intp)
    for end in range(1, len(counts) + 1):
        costs = cost[:end] + (sizes[end] - sizes[:end]) ** 2
        costs[~is_enough(before[end] - before[:end])] = np.inf
        start[end], cost[end] = costs.argmin(), costs.min()
    cuts = [len(counts)]
    while cuts[-1] and np.isfinite(cost[-1]):
        cuts.append(start[cuts[-1]])
    return np.array(cuts[:0:-1], dtype=np.intp)


def significant(values: ArrayLike, digits: int = 3) -> Floats:
    """Round to so many significant digits, but never beyond whole numbers."""
    numbers = np.asarray(values, dtype=np.float64)
    with np.errstate(divide="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(numbers)))
    scale = 10 ** np.clip(np.nan_to_num(places), 0, 15)
    return np.round(numbers * scale) / scale


def blanked(table: pd.DataFrame, rows: ArrayLike, columns: list[str]) -> pd.DataFrame:
    shown = ~np.full(len(table), rows, dtype=bool)
    return table.assign(**{name: table[name].where(shown) for name in columns if name in table})
