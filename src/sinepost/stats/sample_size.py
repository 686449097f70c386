"""The least sample for developing a model of a binary outcome (Riley and others 2019)."""

import math
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import entr, expit, logit, ndtri

_MARGIN = 0.05
"""Both the optimism allowed in Nagelkerke's R² and the error allowed in the overall risk."""


def greatest_r_squared(prevalence: Any) -> Any:
    """Return the Cox-Snell R² of a perfect model, for one prevalence or an array."""
    return -np.expm1(-2 * (entr(prevalence) + entr(1 - prevalence)))


def r_squared_from_c(c_statistic: float, prevalence: float) -> float:
    """Return the Cox-Snell R² when a score is normal in each class (Riley and others 2021).

    That paper simulates patients. Integrating gives the same answer without the noise.
    """
    nodes, weights = hermegauss(100)
    gap = math.sqrt(2) * ndtri(c_statistic)
    entropy = 0.0
    for share, mean in ((prevalence, gap), (1 - prevalence, 0)):
        log_odds = logit(prevalence) + gap * (nodes + mean - gap / 2)
        doubt = entr(expit(log_odds)) + entr(expit(-log_odds))
        entropy += share * float(np.average(doubt, weights=weights))
    return -math.expm1(2 * (entropy - entr(prevalence) - entr(1 - prevalence)))


def required_sizes(
    parameters: int, prevalence: float, r_squared: float, shrinkage: float
) -> dict[str, int]:
    """Return the patients that each criterion asks for. `r_squared` must be under `shrinkage`."""

    def size_for(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log1p(-r_squared / factor)))

    optimism = _MARGIN * greatest_r_squared(prevalence)
    return {
        "shrinkage": size_for(shrinkage),
        "optimism": size_for(r_squared / (r_squared + optimism)),
        "intercept": math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    }
