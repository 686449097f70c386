"""Pooling one estimate from each cluster. Everything here is on the analysis scale."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, stdtr, stdtrit

from sinepost.stats.sample import Floats, divide


@dataclass(frozen=True)
class Pooled:
    clusters: int
    estimate: float
    se: float
    degrees_of_freedom: float
    tau2: float
    """The variance of the clusters' true values."""
    within: float
    """The sampling variance of a typical cluster."""
    median: float
    """The middle of the clusters' true values: the estimate, unless that is a skewed mean."""
    new_cluster_variance: float
    """The τ² that a prediction interval assumes."""

    @property
    def i2(self) -> float:
        """The percentage of variation that is not chance (Higgins and Thompson 2002)."""
        return 100 * self.tau2 / (self.tau2 + self.within) if self.tau2 else 0.0

    def rescale(self, estimate: float, derivative: float) -> Self:
        """Move to another scale by the delta method."""
        return replace(
            self,
            estimate=estimate,
            median=estimate,
            se=self.se * derivative,
            tau2=self.tau2 * derivative**2,
            within=self.within * derivative**2,
            new_cluster_variance=self.new_cluster_variance * derivative**2,
        )

    def interval(self) -> tuple[float, float]:
        return _around(self.estimate, self.se, self.degrees_of_freedom)

    def prediction_interval(self) -> tuple[float, float]:
        """Bound a new cluster's true value (Higgins, Thompson and Spiegelhalter 2009).

        NaN with fewer than three clusters.
        """
        freedom = min(self.clusters - 2, self.degrees_of_freedom)
        return _around(self.median, np.sqrt(self.new_cluster_variance + self.se**2), freedom)


def pool_reml(estimates: Floats, variances: Floats) -> Pooled:
    """Pool two or more estimates by REML, with Hartung and Knapp's (2001) standard error.

    That error is never let below the ordinary one (Knapp and Hartung 2003).
    """
    k = estimates.size
    tau2 = _reml_tau2(estimates, variances)
    weights = 1 / (variances + tau2)
    mean = float(np.average(estimates, weights=weights))
    scale = max(1, weights @ (estimates - mean) ** 2 / (k - 1))
    se = np.sqrt(scale / weights.sum())
    return Pooled(k, mean, se, k - 1, tau2, typical_variance(1 / variances), mean, tau2)


class Trend(NamedTuple):
    slope: float
    lower: float
    upper: float
    p: float


def regress_reml(estimates: Floats, variances: Floats, feature: Floats) -> Trend:
    """Fit a line through three or more estimates, by REML with `pool_reml`'s standard error."""
    freedom = estimates.size - 2
    weights = 1 / (variances + _reml_tau2(estimates, variances, feature))
    x, y = _centred(feature, weights), _centred(estimates, weights)
    information = weights @ x**2
    slope = float(weights @ (x * y) / information)
    se = float(np.sqrt(max(1.0, float(weights @ (y - slope * x) ** 2) / freedom) / information))
    return Trend(slope, *_around(slope, se, freedom), 2 * stdtr(freedom, -abs(slope) / se))


def pool_weighted(estimates: Floats, weights: Floats, variances: Floats) -> Pooled:
    """Average two or more estimates with given weights and a cluster-robust standard error.

    Small clusters' variances move with their estimates, so they must not set the weights. They
    may be zero or NaN, and serve only to tell chance from heterogeneity, by the moment
    estimator of DerSimonian and Kacker (2007). The error has Bell and McCaffrey's (2002)
    correction for few clusters, and is never let below what chance alone would give.
    """
    share = weights / weights.sum()
    # From the first estimate, so that equal ones leave no rounding error to pass for scatter.
    mean = float(estimates[0] + share @ (estimates - estimates[0]))
    squares = (estimates - mean) ** 2
    known = np.isfinite(variances)
    # With no variance known, all the scatter is put down to chance.
    unit = (share * variances)[known].mean() if known.any() else share @ squares / (share.size - 1)
    variances = np.where(known, variances, unit / share)
    spare = share * (1 - share)
    tau2 = max(0.0, float((share @ squares - spare @ variances) / spare.sum()))

    working = tau2 + unit / share
    if not working.any():
        return Pooled(share.size, mean, 0.0, share.size - 1, 0.0, 0.0, mean, 0.0)
    parts = share**2 * working
    shrinkage = np.maximum(1 - 2 * share + parts.sum() / working, 1e-12)
    se = np.sqrt(max(share**2 @ (squares / shrinkage), share**2 @ variances))
    within = unit * typical_variance(share)
    cautious = cautious_tau2(tau2, 1 / working)
    return Pooled(share.size, mean, se, effective_freedom(parts), tau2, within, mean, cautious)


def typical_variance(precisions: Floats) -> float:
    """Return the within-cluster variance that defines I² (Higgins and Thompson 2002)."""
    total = precisions.sum()
    return float(divide((precisions.size - 1) * total, precisions @ (total - precisions)))


def cautious_tau2(tau2: float, weights: Floats) -> float:
    """Return the mean of τ² over its normal likelihood, cut at zero.

    Tiny clusters often put τ² at zero when it is not, and a prediction interval built on that
    promises too much. `weights` are the reciprocals of the clusters' total variances.
    """
    se = np.sqrt(2 / (weights @ weights))
    z = tau2 / se
    return float(tau2 + se * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / ndtr(z))


def effective_freedom(parts: Floats) -> float:
    """Return Satterthwaite's degrees of freedom for a variance made of these clusters' parts.

    Equal parts give one fewer than their number; a few dominant ones give fewer still.
    """
    return max(1.0, float(parts.sum() ** 2 / (parts @ parts) * (1 - 1 / parts.size)))


def _centred(values: Floats, weights: Floats) -> Floats:
    return values - weights @ values / weights.sum()


def _reml_tau2(estimates: Floats, variances: Floats, feature: Floats | None = None) -> float:
    def expand(tau2: float) -> tuple[float, float]:
        """Twice the restricted log likelihood, and its derivative."""
        weights = 1 / (variances + tau2)
        total = weights.sum()
        residuals, leverage, determinant = _centred(estimates, weights), 1 / total, total
        if feature is not None:
            x = _centred(feature, weights)
            information = weights @ x**2
            residuals = residuals - x * (weights @ (x * residuals)) / information
            leverage, determinant = leverage + x**2 / information, total * information
        value = np.log(weights).sum() - np.log(determinant) - weights @ residuals**2
        return value, weights**2 @ (residuals**2 + leverage) - total

    # The likelihood can have two peaks, so bracket every one on a grid and keep the highest.
    beyond = 2 * (np.ptp(estimates) ** 2 + variances.max())
    grid = np.append(0, np.geomspace(variances.min() / 100, beyond, 60))
    rising = np.array([expand(tau2)[1] > 0 for tau2 in grid])
    peaks = [
        brentq(lambda tau2: expand(tau2)[1], grid[i], grid[i + 1], xtol=1e-14 * grid[i + 1])
        for i in np.flatnonzero(rising[:-1] & ~rising[1:])
    ]
    return max([0.0, *peaks], key=lambda tau2: expand(tau2)[0])


def _around(centre: float, spread: float, freedom: float) -> tuple[float, float]:
    margin = stdtrit(freedom, 0.975) * spread if freedom > 0 and spread > 0 else np.nan
    return centre - margin, centre + margin
