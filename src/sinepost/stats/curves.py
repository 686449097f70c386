"""ROC and calibration curves of each cluster, from counts in narrow bands of risk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.regression import fit_logistic
from sinepost.stats.sample import Floats, Integers, Runs, divide
from sinepost.stats.splines import spline_basis
from sinepost.stats.thresholds import wilson_interval

Columns = dict[str, Floats | Integers]
"""Columns of one length; `band` holds a band of each point's cluster."""

_MOST_GROUPS = 10
_RARER_CLASS_PER_GROUP = 10
_POINTS_ON_A_CURVE = 40
# Harrell's (2015) quantiles for three, four and five knots, by the rarer class that each needs.
_KNOTS = {
    1000: (0.05, 0.275, 0.5, 0.725, 0.95),
    100: (0.05, 0.35, 0.65, 0.95),
    25: (0.1, 0.5, 0.9),
}


@dataclass(frozen=True)
class Bands:
    """Bands that are not empty, in order of cluster and risk."""

    clusters: Runs
    from_risk: Floats
    events: Floats
    non_events: Floats
    expected: Floats

    @cached_property
    def n(self) -> Floats:
        return self.events + self.non_events

    @cached_property
    def rarer(self) -> Floats:
        """Each cluster's events or non-events, whichever are fewer."""
        return np.minimum(self.clusters.total(self.events), self.clusters.total(self.non_events))

    def at_or_above(self, counts: Floats) -> Floats:
        clusters = self.clusters
        return clusters.spread(clusters.total(counts)) - clusters.total_before(counts)


def roc_points(bands: Bands, steps: Integers) -> Columns:
    """Return true points of each ROC and precision-recall curve, in about `steps` even steps.

    They run from flagging everyone to flagging nobody. A cluster with only one class has none.
    """
    clusters = bands.clusters
    ends = clusters.starts + clusters.sizes
    cluster = np.repeat(np.arange(ends.size), clusters.sizes + 1)
    true, false = (
        np.insert(bands.at_or_above(counts), ends, 0) for counts in (bands.events, bands.non_events)
    )
    true_rate = divide(true, clusters.total(bands.events)[cluster])
    false_rate = divide(false, clusters.total(bands.non_events)[cluster])
    travelled = (2 - true_rate - false_rate) / 2 * steps[cluster]
    kept = np.diff(np.floor(travelled), prepend=-1) != 0
    # Keep both ends of a long jump, which a large tie makes.
    kept |= np.diff(travelled, append=0) > 1
    kept &= bands.rarer[cluster] > 0
    return {
        "band": clusters.starts[cluster][kept],
        "threshold": np.insert(bands.from_risk, ends, np.nan)[kept],
        "false_positive_rate": false_rate[kept],
        "true_positive_rate": true_rate[kept],
        "precision": divide(true, true + false)[kept],
    }


def calibration_points(bands: Bands) -> Columns:
    """Return observed against mean risk in up to ten near-equal groups, with Wilson's interval.

    A band is never split, and a cluster with few events has fewer groups.
    """
    clusters = bands.clusters
    wanted = np.clip(bands.rarer // _RARER_CLASS_PER_GROUP, 1, _MOST_GROUPS)
    rank = clusters.total_before(bands.n) + bands.n // 2
    groups = clusters.split_at_changes(
        rank * clusters.spread(wanted) // clusters.spread(clusters.total(bands.n))
    )
    n, events = groups.total(bands.n), groups.total(bands.events)
    lower, upper = wilson_interval(events, n)
    return {
        "band": groups.starts,
        "n": n.astype(np.intp),
        "events": events.astype(np.intp),
        "risk": groups.total(bands.expected) / n,
        "observed": events / n,
        "lower": lower,
        "upper": upper,
    }


def calibration_of(outcome: NDArray[Any], risk: Floats) -> Columns:
    """Return `calibration_points` for one set of patients, each distinct risk being a band."""
    risks, band, n = np.unique(risk, return_inverse=True, return_counts=True)
    events = np.bincount(band, outcome).astype(np.float64)
    bands = Bands(Runs(np.array([risks.size])), risks, events, n - events, n * risks)
    return {name: column for name, column in calibration_points(bands).items() if name != "band"}


def smooth_calibration_points(bands: Bands) -> Columns:
    """Return a logistic regression on a restricted cubic spline of the risk's logit.

    That is the flexible curve of Van Calster and others (2016), here drawn over the middle 99%
    of patients. A cluster has none with under 25 of either class, or with a single band.
    """
    log_odds = logit(np.clip(bands.expected / bands.n, 1e-6, 1 - 1e-6))
    clusters = bands.clusters
    drawn = (bands.rarer >= min(_KNOTS)) & (clusters.sizes > 1)
    curves = np.empty((drawn.sum(), 4, _POINTS_ON_A_CURVE))
    for curve, cluster in zip(curves, np.flatnonzero(drawn), strict=True):
        own = slice(clusters.starts[cluster], clusters.starts[cluster] + clusters.sizes[cluster])
        curve[:] = _smooth(log_odds[own], bands.events[own], bands.n[own], bands.rarer[cluster])
    names = ("risk", "observed", "lower", "upper")
    return {"band": np.repeat(clusters.starts[drawn], _POINTS_ON_A_CURVE)} | {
        name: curves[:, place].ravel() for place, name in enumerate(names)
    }


def _smooth(log_odds: Floats, events: Floats, n: Floats, rarer: float) -> Floats:
    def quantiles(shares: tuple[float, ...]) -> Floats:
        return log_odds[np.cumsum(n).searchsorted(np.multiply(shares, n.sum()))]

    # A spline needs more bands than knots to smooth anything.
    shares = next((s for need, s in _KNOTS.items() if rarer >= need and n.size > len(s)), ())
    knots = np.unique(quantiles(shares))
    fit = fit_logistic(spline_basis(log_odds, knots), events / n, n)
    lowest, highest = expit(quantiles((0.005, 0.995)))
    # Even in the square root, since a curve bends most among the low risks.
    risk = np.linspace(lowest**0.5, highest**0.5, _POINTS_ON_A_CURVE) ** 2
    design = np.insert(spline_basis(logit(risk), knots), 0, 1, axis=1)
    centre = np.einsum("ij,j->i", design, fit.coefficients)
    margin = NORMAL_QUANTILE * np.sqrt(np.einsum("ij,jk,ik->i", design, fit.covariance, design))
    return np.array([risk, expit(centre), expit(centre - margin), expit(centre + margin)])
