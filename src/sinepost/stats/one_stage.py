"""Pooling from patients' rows, for clusters too small to be summarised one by one."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit, logit

from sinepost.stats.likelihood import Logistic, maximise, poisson, with_normal_prior
from sinepost.stats.measures import last_information, linear_cox_snell, linear_nagelkerke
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
"""In the predictor's units. Condensing rows into such bands moves an estimate by under 0.001."""


def pool_log_oe(sample: Sample) -> Pooled:
    """Return the log of the mean O:E, by a Poisson-normal model (Stijnen and others 2010).

    The mean is the model's best linear estimate: an average of the clusters' ratios, each
    weighted by its precision under the model. The textbook exp(μ + τ²/2) trusts the normal
    tail, and one large cluster with no events can put it above every ratio seen.
    """
    clusters, observed = sample.clusters, sample.events
    expected = np.maximum(clusters.total(expit(sample.logit)), 1e-12)
    overall = observed.sum() / expected.sum()
    dispersion = _dispersion(sample)
    likelihood = poisson(observed / dispersion, expected / dispersion)
    spread = _summarise(fit_mixed(likelihood, observed.size, np.log([overall])))
    chance = overall * dispersion / expected
    # Any weights are unbiased, and beyond this cap they would heed the tiniest clusters too much.
    between = overall**2 * np.expm1(min(spread.tau2, 1))
    mean = pool_weighted(observed / expected, 1 / (chance + between), chance)
    return replace(
        spread,
        estimate=np.log(mean.estimate),
        se=mean.se / mean.estimate,
        degrees_of_freedom=mean.degrees_of_freedom,
    )


def pool_logit_rate(counts: Floats, totals: Floats) -> Pooled:
    """Return the logit of the mean rate, by a binomial-normal model (Stijnen and others 2010).

    As for O:E, the mean weighs each cluster's rate by its precision under the model. The model's
    own centre is a median, which would understate a rare error.
    """
    k, overall = counts.size, counts.sum() / totals.sum()
    weights = np.column_stack([counts, totals - counts]).ravel()
    rows = Logistic(Runs(np.full(k, 2)), np.tile([1.0, 0.0], k), np.zeros(2 * k), weights)
    spread = _summarise(fit_mixed(rows.intercept_only, k, logit([overall])))
    unit = overall * (1 - overall)
    between = unit**2 * min(spread.tau2, 1)
    mean = pool_weighted(counts / totals, 1 / (unit / totals + between), unit / totals)
    return replace(
        spread,
        estimate=logit(mean.estimate),
        se=mean.se / (mean.estimate * (1 - mean.estimate)),
        degrees_of_freedom=mean.degrees_of_freedom,
    )


def pool_intercept(sample: Sample) -> Pooled:
    """Return the mean of random intercepts, the logit of the risk being an offset."""
    rows = Logistic.of(sample).condense(_BAND_WIDTH)
    start, _ = maximise(_merged(rows).intercept_only, np.zeros((1, 1)))
    fit = fit_mixed(rows.intercept_only, sample.events.size, start[0])
    return _summarise(fit)


def pool_slope(sample: Sample, chosen: Mask) -> Pooled:
    """Return the chosen clusters' mean slope, with correlated random intercepts and slopes."""
    rows = Logistic.of(sample).select(chosen)
    scale = rows.predictor.std()
    rows = rows.rescale(rows.predictor.mean(), scale).condense(_BAND_WIDTH)
    fit = fit_mixed(rows.intercept_and_slope, int(chosen.sum()), _common_line(rows))
    pooled = _summarise(fit)
    return pooled.rescale(pooled.estimate / scale, 1 / scale)


def pool_r_squared(sample: Sample) -> tuple[Pooled, Pooled]:
    """Return Cox-Snell and Nagelkerke R² against a null model with only a random intercept.

    A tiny cluster's own rate is an unfairly good null: with no events it is perfect. This null
    tends to each cluster's own rate as clusters grow, and so to the two-stage R².
    """
    clusters, n = sample.clusters, sample.clusters.sizes.astype(np.float64)
    rows = replace(Logistic.of(sample), predictor=np.zeros_like(sample.risk)).condense(1)
    fit = fit_mixed(rows.intercept_only, n.size, logit([sample.outcome.mean()]))
    model = sample.log_likelihoods
    null = log_expit((2 * sample.outcome - 1) * clusters.spread(fit.modes[:, 0]))
    model_mean, null_mean = model.mean(), fit.marginal.value.sum() / n.sum()
    means = np.asarray(model_mean), np.asarray(null_mean)
    cox_snell, nagelkerke = (
        pool_weighted(
            part.value
            + part.by_model * (clusters.mean(model) - model_mean)
            + part.by_null * (fit.marginal.value / n - null_mean),
            n,
            clusters.variance_of_mean(part.by_model * model + part.by_null * null),
        )
        for part in (linear_cox_snell(*means), linear_nagelkerke(*means))
    )
    return cox_snell, nagelkerke


def _merged(rows: Logistic) -> Logistic:
    return replace(rows, clusters=Runs(np.array([rows.outcome.size])))


def _common_line(rows: Logistic) -> Floats:
    """Return one intercept and slope for all clusters, kept finite by a vague prior."""
    likelihood, vague = _merged(rows).intercept_and_slope, 10 * np.eye(2)
    effects, _ = maximise(with_normal_prior(likelihood, np.zeros(2), vague), np.zeros((1, 2)))
    return vague @ effects[0]


def _dispersion(sample: Sample) -> Floats:
    """Return each cluster's variance of events over their mean, as in quasi-likelihood.

    Counts of a common outcome vary less than Poisson counts, which would hide heterogeneity.
    """
    # Recalibrated on all clusters together, so that a cluster's own luck cannot set its weight.
    intercept, slope = _common_line(Logistic.of(sample).condense(_BAND_WIDTH))
    risk = np.maximum(expit(intercept + slope * sample.logit), 1e-12)
    return np.maximum(1 - sample.clusters.total(risk**2) / sample.clusters.total(risk), 0.25)


def _summarise(fit: MixedFit) -> Pooled:
    """Describe a model's last coefficient.

    The variance is the larger of the model's and a leverage-corrected sandwich, which for
    equal clusters is the floored Hartung-Knapp variance of the two-stage method.
    """
    place = fit.mean.size - 1
    direction = fit.parameter_covariance[place]
    identity = np.eye(fit.mean.size)
    # What each cluster says about the means, allowing for its own departure from them.
    information = np.linalg.solve(identity + fit.conditional @ fit.covariance, fit.conditional)
    last = np.linalg.pinv(information.sum(axis=0))[-1]
    plain_variance = last[-1]
    leverage = last @ information @ last / plain_variance
    influence = fit.marginal.score @ direction
    sandwich = (influence**2 / np.maximum(1 - leverage, 1e-6)).sum()
    variance = max(direction[place], sandwich, plain_variance)
    k, mean, tau2 = leverage.size, float(fit.mean[-1]), float(fit.covariance[-1, -1])
    # Maximum likelihood leaves out of τ² the variance of the mean, which REML would restore.
    is_zero = tau2 < 1e-3 * plain_variance
    tau2 = 0.0 if is_zero else tau2 + plain_variance * k / (k - 1)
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
