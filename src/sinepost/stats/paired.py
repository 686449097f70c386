"""The difference in C between two sets of risks for the same patients."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr

from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.meta import pool_weighted
from sinepost.stats.sample import Floats, Integers, Mask, Runs, divide


class Difference(NamedTuple):
    """The first C less the second, with a 95% interval. NaN means not estimable."""

    estimate: float
    se: float
    lower: float
    upper: float
    p: float
    clusters: int
    """How many had both outcomes, and so counted."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """The rows on which risks are compared. Place each set of risks once, for all its pairs."""

    outcome: Mask
    cluster: Integers
    patient: Integers
    """A number for each person in each cluster."""

    @classmethod
    def of(
        cls, outcome: ArrayLike, cluster: ArrayLike | None = None, patient: ArrayLike | None = None
    ) -> Self:
        """Without `cluster` there is one. Without `patient` each row is a person."""
        is_event = np.asarray(outcome) != 0
        clusters = _numbered(np.zeros_like(is_event) if cluster is None else cluster)
        people = np.arange(is_event.size) if patient is None else _numbered(patient)
        return cls(is_event, clusters, _numbered(clusters * is_event.size + people))

    def placements(self, risk: ArrayLike) -> Floats:
        """Return the share of its cluster's other class that each row is rightly ranked against.

        Ties count half. Any scale will do for `risk`, if higher means likelier.
        """
        risks = np.asarray(risk)
        order = np.lexsort((risks, self.cluster))
        by_cluster = Runs(np.bincount(self.cluster))
        ties = by_cluster.split_at_changes(risks[order])
        clusters = by_cluster.group(ties)

        def share_below(count: Floats) -> Floats:
            below = clusters.total_before(count) + count / 2
            return ties.spread(divide(below, clusters.spread(clusters.total(count))))

        is_event = self.outcome[order]
        events = ties.total(is_event)
        placed = np.empty(order.size)
        placed[order] = np.where(
            is_event, share_below(ties.sizes - events), 1 - share_below(events)
        )
        return placed

    def by_cluster(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """Return each cluster's difference in C between two placements, and its variance.

        The variance is that of DeLong, DeLong and Clarke-Pearson (1988), with a returning
        patient's rows summed as in Obuchowski (1997).
        """
        gaps = first - second
        events, non_events = self._counts()
        difference = divide(np.bincount(self.cluster, gaps * self.outcome), events)
        alike = np.where(self.outcome, events[self.cluster], non_events[self.cluster])
        influence = divide(gaps - difference[self.cluster], np.sqrt(alike * (alike - 1)))
        of_patient = np.bincount(self.patient, influence)[self.patient]
        return difference, np.maximum(np.bincount(self.cluster, influence * of_patient), 0)

    def difference(self, first: Floats, second: Floats) -> Difference:
        """Return DeLong's test for one cluster, or the mean difference within several.

        A tiny cluster's variance is often zero or unknown, so each is weighted by
        events × non-events ÷ rows, and the standard error is cluster-robust.
        """
        events, non_events = self._counts()
        counted = events * non_events > 0
        if not counted.any():
            return Difference(np.nan, np.nan, np.nan, np.nan, np.nan, 0)
        estimates, variances = (part[counted] for part in self.by_cluster(first, second))
        if estimates.size == 1:
            estimate, se = estimates[0], np.sqrt(variances[0])
            lower, upper = estimate - NORMAL_QUANTILE * se, estimate + NORMAL_QUANTILE * se
            tail = ndtr(-divide(abs(estimate), se))
        else:
            weights = (events * non_events / (events + non_events))[counted]
            pooled = pool_weighted(estimates, weights, variances)
            estimate, se, (lower, upper) = pooled.estimate, pooled.se, pooled.interval()
            tail = stdtr(pooled.degrees_of_freedom, -divide(abs(estimate), se))
        if not se > 1e-12:  # a degenerate sample, not certainty
            lower = upper = tail = np.nan
        lower, upper = np.clip([lower, upper], -1, 1)
        return Difference(estimate, se, lower, upper, 2 * tail, estimates.size)

    def _counts(self) -> tuple[Floats, Floats]:
        events = np.bincount(self.cluster, self.outcome).astype(np.float64)
        return events, np.bincount(self.cluster) - events


def _numbered(labels: ArrayLike) -> Integers:
    return np.unique(np.asarray(labels), return_inverse=True)[1]
