"""The random-effects models, against integration by brute force."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.special import expit, log_expit, logsumexp
from statsmodels.tools.numdiff import approx_hess

from sinepost.stats.likelihood import Logistic, poisson
from sinepost.stats.mixed import fit_mixed
from sinepost.stats.sample import Sample


def draw(clusters, most_rows):
    rng = np.random.default_rng(3)
    cluster = np.repeat(np.arange(clusters), rng.integers(1, most_rows, clusters))
    x = rng.normal(-1, 1.3, cluster.size)
    line = rng.normal([0.3, 0.9], [0.7, 0.4], (clusters, 2))[cluster]
    outcome = rng.random(x.size) < expit(line[:, 0] + line[:, 1] * x)
    return Sample.sort(cluster, outcome, expit(x))


def each_cluster(sample):
    cuts = sample.clusters.starts[1:]
    return zip(np.split(2 * sample.outcome - 1, cuts), np.split(sample.logit, cuts), strict=True)


def integrated(log_likelihood, mean, deviation):
    def integrand(u):
        return np.exp(log_likelihood(mean + deviation * u) - u**2 / 2) / np.sqrt(2 * np.pi)

    return np.log(integrate.quad(integrand, -8, 8, epsabs=0, epsrel=1e-9)[0])


def assert_is_the_peak(fit, log_likelihood, tolerance):
    assert fit.marginal.value.sum() == pytest.approx(log_likelihood(fit.parameters), abs=tolerance)
    information = -approx_hess(fit.parameters, log_likelihood, epsilon=1e-3)
    step = np.linalg.solve(
        information, optimize.approx_fprime(fit.parameters, log_likelihood, 1e-6)
    )
    assert np.abs(step).max() < tolerance
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    assert np.sqrt(np.diag(fit.parameter_covariance)) == pytest.approx(errors, rel=10 * tolerance)


def test_poisson_normal_matches_numerical_integration():
    observed = np.array([0, 0, 1, 7, 2, 0, 30, 4, 1.0])
    expected = np.array([0.3, 2.5, 0.2, 3, 2, 0.9, 14, 9, 0.5])

    def log_likelihood(at):
        return sum(
            integrated(lambda a, o=o, e=e: o * a - e * np.exp(a), *at)
            for o, e in zip(observed, expected, strict=True)
        )

    assert_is_the_peak(fit_mixed(poisson(observed, expected), 9, np.zeros(1)), log_likelihood, 1e-3)


def test_random_intercepts_match_numerical_integration():
    sample = draw(clusters=12, most_rows=60)

    def log_likelihood(at):
        return sum(
            integrated(lambda a, sign=sign, x=x: log_expit(sign * (a + x)).sum(), *at)
            for sign, x in each_cluster(sample)
        )

    fit = fit_mixed(Logistic.of(sample).intercept_only, 12, np.zeros(1))
    assert_is_the_peak(fit, log_likelihood, 1e-3)


def test_random_intercepts_and_slopes_match_a_sum_over_a_fine_grid():
    sample = draw(clusters=25, most_rows=80)
    axis, spacing = np.linspace(-5, 5, 41, retstep=True)
    u, v = (part.reshape(-1, 1) for part in np.meshgrid(axis, axis))
    prior = (stats.norm.logpdf(u) + stats.norm.logpdf(v)).ravel() + 2 * np.log(spacing)

    def log_likelihood(at):
        a, b = at[0] + at[2] * u, at[1] + at[3] * u + at[4] * v
        return sum(
            logsumexp(log_expit(sign * (a + b * x)).sum(axis=1) + prior)
            for sign, x in each_cluster(sample)
        )

    fit = fit_mixed(Logistic.of(sample).intercept_and_slope, 25, np.array([0.0, 1.0]))
    assert_is_the_peak(fit, log_likelihood, 5e-3)


@pytest.mark.parametrize(("clusters", "most_rows"), [(8, 4000), (100, 60)])
def test_condensing_rows_leaves_the_fit_alone(clusters, most_rows):
    rows = Logistic.of(draw(clusters, most_rows))
    condensed = rows.condense(0.5)
    exact, quick = (
        fit_mixed(version.intercept_and_slope, clusters, np.array([0.0, 1.0]))
        for version in (rows, condensed)
    )
    assert condensed.outcome.size < rows.outcome.size
    assert quick.mean == pytest.approx(exact.mean, abs=1e-4)
    assert quick.covariance == pytest.approx(exact.covariance, abs=1e-4)
