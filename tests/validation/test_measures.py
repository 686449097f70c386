"""A measure that is listed once is evaluated and pooled."""

import numpy as np
import pandas as pd
import pytest

from sinepost.stats.measures import wald
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.measures import MEASURES, Measure
from sinepost.validation.pool import pool_clusters


def log_loss(sample):
    loss = -sample.log_likelihoods
    return wald(sample.clusters.mean(loss), np.sqrt(sample.clusters.variance_of_mean(loss)))


@pytest.mark.parametrize(
    ("hospitals", "method"), [(5, "two-stage REML"), (100, "one-stage weighted mean")]
)
def test_a_new_measure_is_evaluated_and_pooled(monkeypatch, hospitals, method):
    monkeypatch.setitem(MEASURES, "log_loss", Measure("Log loss", "lower is better", log_loss))
    random = np.random.default_rng(0)
    risk = random.uniform(0.05, 0.6, 2000)
    rows = pd.DataFrame({"cluster": random.integers(hospitals, size=2000), "risk": risk})
    rows["outcome"] = (random.random(2000) < risk).astype(int)
    loss = -np.log(rows["risk"].where(rows["outcome"] == 1, 1 - risk))

    performance = evaluate_clusters(rows)
    pooled = pool_clusters(rows, performance).set_index("measure").loc["log_loss"]

    assert performance["log_loss"].to_numpy() == pytest.approx(loss.groupby(rows["cluster"]).mean())
    assert pooled["method"] == method
    assert pooled["estimate"] == pytest.approx(loss.mean(), abs=0.002)
    assert pooled["pi_lower"] < pooled["lower"] < pooled["upper"] < pooled["pi_upper"]
