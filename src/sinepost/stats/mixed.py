"""Models whose coefficients vary normally between clusters, by maximum likelihood."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import minimize

from sinepost.stats.likelihood import Expansion, Likelihood, maximise, with_normal_prior
from sinepost.stats.sample import Floats

_NODES_PER_AXIS = {1: (15, 61, 201), 2: (5, 13, 31)}
"""By the number of coefficients. The finer rules are for clusters that are wildly unalike."""


class NoMaximumError(ArithmeticError):
    """The likelihood has no peak that could be found."""


class _Rule(NamedTuple):
    nodes: Floats
    log_weights: Floats


@dataclass(frozen=True)
class MixedFit:
    parameters: Floats
    """The coefficients' means, then the lower triangle of their covariance's Cholesky factor."""
    marginal: Expansion
    """Each cluster's integrated log likelihood, in those parameters."""
    modes: Floats
    """Each cluster's most likely coefficients."""
    conditional: Floats
    """Each cluster's own information on its coefficients, at the mode."""

    @property
    def mean(self) -> Floats:
        return self.parameters[: self.modes.shape[1]]

    @property
    def covariance(self) -> Floats:
        factor = _cholesky_factor(self.parameters, self.modes.shape[1])
        return factor @ factor.T

    @property
    def parameter_covariance(self) -> Floats:
        # At zero variance some parameters do nothing, and carry no information.
        return np.linalg.pinv(self.marginal.information.sum(axis=0), rcond=1e-7, hermitian=True)

    @property
    def converged(self) -> bool:
        """Whether Newton's next step would be under a tenth of a standard error."""
        score = self.marginal.score.sum(axis=0)
        return bool(abs(score @ self.parameter_covariance @ score) < 0.01)


def fit_mixed(likelihood: Likelihood, clusters: int, start: Floats) -> MixedFit:
    """Fit one or two correlated random coefficients, starting their means at `start`."""
    dimensions = start.size
    parameters = np.concatenate([start, 0.3 * np.eye(dimensions)[np.tril_indices(dimensions)]])
    for nodes in _NODES_PER_AXIS[dimensions]:
        fit = _climb(likelihood, clusters, parameters, _quadrature_rule(nodes, dimensions))
        if fit.converged:
            return fit
        parameters = fit.parameters
    raise NoMaximumError


def _climb(likelihood: Likelihood, clusters: int, start: Floats, rule: _Rule) -> MixedFit:
    modes = np.zeros((clusters, rule.nodes.shape[1]))

    @lru_cache(maxsize=4)
    def fit_at(*parameters: float) -> MixedFit:
        nonlocal modes
        fit, modes = _integrate(likelihood, np.array(parameters), modes, rule)
        return fit

    best = minimize(
        lambda at: -fit_at(*at).marginal.value.sum(),
        start,
        jac=lambda at: -fit_at(*at).marginal.score.sum(axis=0),
        hess=lambda at: fit_at(*at).marginal.information.sum(axis=0),
        method="trust-exact",
        options={"gtol": 1e-3, "maxiter": 30, "initial_trust_radius": 0.25},
    )
    return fit_at(*best.x)


def _integrate(
    likelihood: Likelihood, parameters: Floats, start: Floats, rule: _Rule
) -> tuple[MixedFit, Floats]:
    """Integrate out the standardised effects, and return their modes for the next call.

    The rule is adaptive Gauss-Hermite quadrature (Pinheiro and Bates 1995), and the
    derivatives come from the same nodes by Louis's (1982) identities.
    """
    dimensions = start.shape[1]
    mean, factor = parameters[:dimensions], _cholesky_factor(parameters, dimensions)
    modes, peak = maximise(with_normal_prior(likelihood, mean, factor), start)
    root = np.linalg.inv(np.linalg.cholesky(peak.information))
    nodes, log_weights = rule
    effects = modes + (nodes @ root).swapaxes(0, 1)  # node, cluster, coefficient
    value, score, information = (
        np.array(part)
        for part in zip(*(likelihood(mean + at @ factor.T) for at in effects), strict=True)
    )
    mass = np.exp(value - (effects**2).sum(axis=2) / 2 - peak.value + log_weights[:, None])
    total = mass.sum(axis=0)
    mass /= total

    # Each parameter moves one coefficient, by 1 (a mean) or by one standardised effect.
    rows, columns = np.tril_indices(dimensions)
    moved = np.concatenate([np.arange(dimensions), rows])
    by = np.concatenate([np.ones_like(effects), effects[..., columns]], axis=2)
    node_score = score[..., moved] * by
    mean_score = np.einsum("nk,nkp->kp", mass, node_score)
    net = information - score[..., :, None] * score[..., None, :]
    net = np.einsum("nkp,nkpr,nkr->kpr", mass[..., None] * by, net[..., moved[:, None], moved], by)
    marginal = Expansion(
        peak.value + np.log(total) + np.log(np.linalg.det(root)),
        mean_score,
        net + mean_score[:, :, None] * mean_score[:, None, :],
    )
    # An odd rule has its middle node at the mode.
    at_mode = information[len(nodes) // 2]
    return MixedFit(parameters, marginal, mean + modes @ factor.T, at_mode), modes


def _cholesky_factor(parameters: Floats, dimensions: int) -> Floats:
    factor = np.zeros((dimensions, dimensions))
    factor[np.tril_indices(dimensions)] = parameters[dimensions:]
    return factor


def _quadrature_rule(nodes: int, dimensions: int) -> _Rule:
    points, weights = hermegauss(nodes)
    log_weights = np.log(weights / weights.sum()) + points**2 / 2
    return _Rule(
        np.array(list(product(points, repeat=dimensions)), dtype=np.float64),
        np.array(list(product(log_weights, repeat=dimensions)), dtype=np.float64).sum(axis=1),
    )
