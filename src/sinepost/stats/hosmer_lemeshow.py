"""The Hosmer-Lemeshow (1980) test of calibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from sinepost.stats.sample import Floats, Integers


class HosmerLemeshow(NamedTuple):
    statistic: float
    df: int
    p: float
    """NaN if too few groups leave no degree of freedom."""
    n: Integers
    observed: Floats
    expected: Floats


def hosmer_lemeshow(
    outcome: ArrayLike, risk: ArrayLike, groups: int = 10, *, held_out: bool = False
) -> HosmerLemeshow:
    """Compare observed with expected events in groups cut at the quantiles of risk.

    Tied risks stay together, so there may be fewer groups. Risks that were fitted to these rows
    cost two degrees of freedom, and `held_out` ones cost none.
    """
    order = np.argsort(risk)
    risks, events = np.asarray(risk, dtype=np.float64)[order], np.asarray(outcome)[order]
    edges = np.unique(np.quantile(risks, np.arange(groups + 1) / groups))[1:-1]
    starts = np.union1d(0, risks.searchsorted(edges, side="right"))
    n = np.diff(starts, append=len(risks))
    observed = np.add.reduceat(events, starts, dtype=np.float64)
    expected = np.add.reduceat(risks, starts)
    squares, variance = (observed - expected) ** 2, expected * (1 - expected / n)
    with np.errstate(divide="ignore"):
        statistic = float((squares[squares > 0] / variance[squares > 0]).sum())
    df = max(len(n) - (0 if held_out else 2), 0)
    p = float(chdtrc(df, statistic)) if df else np.nan
    return HosmerLemeshow(statistic, df, p, n, observed, expected)
