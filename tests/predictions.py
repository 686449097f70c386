"""Tables of predictions whose outcomes are drawn from a known truth."""

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.stats.paired import Pairing


def simulated(sizes, seed=1, *, centre=-2.0, shift=0.0, slope=1.0, shift_sd=0.0):
    """Return hospitals "0", "1"... of the given sizes. By default the risks are the true ones."""
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    log_odds = rng.normal(centre, 1.2, cluster.size)
    true = expit(rng.normal(shift, shift_sd, len(sizes))[cluster] + slope * log_odds)
    outcome = (rng.random(cluster.size) < true).astype(int)
    return hospital(cluster.astype(str), outcome, expit(log_odds))


def hospital(name, outcome, risk):
    return pd.DataFrame({"cluster": name, "outcome": outcome, "risk": risk})


def awkward(seed):
    """Return a few hospitals of any size, some of them degenerate in one way or another."""
    rng = np.random.default_rng(seed)
    parts = []
    for name in range(rng.choice([1, 2, 3, 6])):
        part = simulated([rng.choice([1, 2, 5, 30, 400])], rng, centre=rng.choice([-3, 0]))
        risk = part["risk"]
        changes = [
            {"outcome": 0},
            {"outcome": 1},
            {"outcome": (risk > risk.median()).astype(int)},
            {"risk": 0.2},
            {"risk": risk.round(1)},
            {"risk": risk.round()},
            {"risk": risk**30},
            *[{}] * 7,
        ]
        parts.append(part.assign(cluster=str(name), **changes[rng.integers(len(changes))]))
    return pd.concat(parts, ignore_index=True)


def paired_difference(outcome, first, second, cluster=None, patient=None):
    pairing = Pairing.of(outcome, cluster, patient)
    return pairing.difference(pairing.placements(first), pairing.placements(second))
