"""Pooling from patients' rows, for clusters too small to be summarised one by one."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from sinepost.stats.likelihood import Likelihood, Logistic, maximise, poisson, with_normal_prior
from sinepost.stats.measures import last_information, linearise_r_squared, log_likelihoods
from sinepost.stats.meta import (
    Pooled,
    cautious_tau2,
    effective_freedom,
    pool_weighted,
    typical_variance,
)
from sinepost.stats.mixed import MixedFit, fit_mixed
from sinepost.stats.sample import Floats, Mask, Runs, Sample

_BAND_WIDTH = 0.5
"""In log odds. Condensing rows into such bands moves a pooled estimate by under 0.001."""


class NoMaximumError(ArithmeticError):
    """A random-effects model's likelihood has no peak that could be found."""


def pool_log_oe(sample: Sample) -> Pooled:
    """Return the log of the mean O:E, by a Poisson-normal model (Stijnen and others 2010).

    Counts of a common outcome vary less than Poisson counts, which would hide heterogeneity.
    So each cluster's counts are divided by their dispersion, as in quasi-likelihood.
    """
    clusters = sample.clusters
    expected = clusters.total(expit(sample.logit))
    intercept, slope = _common_line(Logistic.of(sample).condense(_BAND_WIDTH))
    # Recalibrated on all clusters together, so that a cluster's own luck cannot set its weight.
    risk = np.clip(expit(intercept + slope * sample.logit), 1e-3, 1 - 1e-3)
    dispersion = clusters.total(risk * (1 - risk)) / clusters.total(risk)
    start = np.log([sample.events.sum() / expected.sum()])
    fit = _fit(poisson(sample.events / dispersion, expected / dispersion), clusters, start)
    median, deviation = fit.parameters
    pooled = _summarise(fit, gradient=np.array([1, deviation]))
    return replace(pooled, estimate=median + deviation**2 / 2)


def pool_intercept(sample: Sample) -> Pooled:
    """Return the mean of random intercepts, the logit of the risk being an offset."""
    rows = Logistic.of(sample).condense(_BAND_WIDTH)
    start, _ = maximise(_merged(rows).intercept_only, np.zeros((1, 1)))
    fit = _fit(rows.intercept_only, rows.clusters, start[0])
    return _summarise(fit, gradient=np.array([1.0, 0.0]))


def pool_slope(sample: Sample, chosen: Mask) -> Pooled:
    """Return the chosen clusters' mean slope, with correlated random intercepts and slopes."""
    rows = Logistic.of(sample).select(chosen)
    scale = rows.predictor.std()
    rows = rows.rescale(rows.predictor.mean(), scale).condense(_BAND_WIDTH)
    fit = _fit(rows.intercept_and_slope, rows.clusters, _common_line(rows))
    pooled = _summarise(fit, gradient=np.array([0.0, 1, 0, 0, 0]))
    return pooled.rescale(pooled.estimate / scale, 1 / scale)


def pool_r_squared(sample: Sample) -> tuple[Pooled, Pooled]:
    """Return Cox-Snell and Nagelkerke R² against a null model with only a random intercept.

    A tiny cluster's own rate is an unfairly good null: with no events it is perfect. This null
    tends to each cluster's own rate as clusters grow, and so to the two-stage R².
    """
    clusters, n = sample.clusters, sample.clusters.sizes.astype(np.float64)
    rows = replace(Logistic.of(sample), predictor=np.zeros_like(sample.risk)).condense(1)
    fit = _fit(rows.intercept_only, clusters, logit([sample.outcome.mean()]))
    model = log_likelihoods(sample.outcome, sample.logit)
    null = log_likelihoods(sample.outcome, clusters.spread(fit.modes[:, 0]))
    model_mean, null_mean = model.mean(), fit.marginal.value.sum() / n.sum()
    cox_snell, nagelkerke = (
        pool_weighted(
            part.value
            + part.by_model * (clusters.mean(model) - model_mean)
            + part.by_null * (fit.marginal.value / n - null_mean),
            n,
            clusters.variance_of_mean(part.by_model * model + part.by_null * null),
        )
        for part in linearise_r_squared(model_mean, null_mean)
    )
    return cox_snell, nagelkerke


def _merged(rows: Logistic) -> Logistic:
    return replace(rows, clusters=Runs(np.array([rows.outcome.size])))


def _common_line(rows: Logistic) -> Floats:
    """Return one intercept and slope for all clusters, kept finite by a vague prior."""
    likelihood, vague = _merged(rows).intercept_and_slope, 10 * np.eye(2)
    effects, _ = maximise(with_normal_prior(likelihood, np.zeros(2), vague), np.zeros((1, 2)))
    return vague @ effects[0]


def _fit(likelihood: Likelihood, clusters: Runs, start: Floats) -> MixedFit:
    fit = fit_mixed(likelihood, clusters.sizes.size, start)
    if not fit.converged:
        raise NoMaximumError
    return fit


def _summarise(fit: MixedFit, gradient: Floats) -> Pooled:
    """Describe the last coefficient; `gradient` is the estimate's, in the fit's parameters.

    The variance is the larger of the model's and a leverage-corrected sandwich, which for
    equal clusters is the floored Hartung-Knapp variance of the two-stage method.
    """
    direction = fit.parameter_covariance @ gradient
    identity = np.eye(fit.mean.size)
    information = np.linalg.solve(identity + fit.conditional @ fit.covariance, fit.conditional)
    last = np.linalg.pinv(information.sum(axis=0))[-1]
    leverage = last @ information @ last / last[-1]
    influence = fit.marginal.score @ direction
    sandwich = (influence**2 / np.maximum(1 - leverage, 1e-6)).sum()
    variance = max(gradient @ direction, sandwich, last[-1])
    k, mean, tau2 = leverage.size, float(fit.mean[-1]), float(fit.covariance[-1, -1])
    # Maximum likelihood leaves out of τ² the variance of the mean, which REML would restore.
    is_zero = tau2 < 1e-3 * last[-1]
    tau2 = 0.0 if is_zero else tau2 + last[-1] * k / (k - 1)
    precisions = last_information(fit.conditional)
    return Pooled(
        clusters=k,
        estimate=mean,
        se=float(variance) ** 0.5,
        degrees_of_freedom=effective_freedom(leverage),
        tau2=tau2,
        within=typical_variance(precisions),
        median=mean,
        new_cluster_variance=cautious_tau2(tau2, precisions / (1 + tau2 * precisions)),
    )
