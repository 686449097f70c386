from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from sinepost.stats.meta import cautious_tau2, pool_reml, pool_weighted

REFERENCE = Path(__file__).parent / "reference"
METAFOR = pd.read_csv(REFERENCE / "meta.csv", index_col="case")


@pytest.mark.parametrize("case", METAFOR.index)
def test_reml_matches_metafor(case):
    inputs = pd.read_csv(REFERENCE / "meta_inputs.csv").query("case == @case")
    pooled = pool_reml(inputs["yi"].to_numpy(), inputs["sei"].to_numpy() ** 2)
    found = [pooled.estimate, pooled.se, *pooled.interval(), pooled.tau2, pooled.i2]
    np.testing.assert_allclose(
        [*found, *pooled.prediction_interval()], METAFOR.loc[case], atol=1e-7
    )


def pool_c(c, se):
    c = np.array(c)
    return pool_reml(logit(c), (np.array(se) / (c * (1 - c))) ** 2)


def test_a_worked_example_of_five_c_statistics():
    pooled = pool_c([0.74, 0.78, 0.80, 0.82, 0.85], [0.02, 0.015, 0.01, 0.015, 0.02])
    assert round(pooled.tau2, 5) == 0.04566
    found = expit([pooled.estimate, *pooled.interval(), *pooled.prediction_interval()])
    assert found.round(4).tolist() == [0.7982, 0.7442, 0.8432, 0.6478, 0.8948]


def test_estimates_that_agree_by_luck_do_not_narrow_the_interval():
    pooled = pool_c([0.800, 0.801, 0.799, 0.800], [0.015] * 4)
    assert expit(pooled.interval()).round(4).tolist() == [0.7751, 0.8228]


@pytest.mark.parametrize("pool", [pool_reml, lambda y, v: pool_weighted(y, 1 / v, v)])
def test_heterogeneity_is_never_negative(pool):
    pooled = pool(np.array([1.40, 1.41, 1.39, 1.40]), np.full(4, 0.01))
    assert (pooled.tau2, pooled.i2) == (0, 0)
    assert pooled.se == pytest.approx(0.05)


def test_equal_weights_give_the_one_sample_t_interval():
    values = np.array([0.2, 0.9, 0.4, 1.5, 0.7])
    pooled = pool_weighted(values, np.ones(5), np.full(5, 0.01))
    assert pooled.interval() == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert pooled.tau2 == pytest.approx(values.var(ddof=1) - 0.01)


def test_a_weighted_mean_covers_the_truth_when_a_few_clusters_dominate():
    rng = np.random.default_rng(1)
    weights = np.array([900.0, 500, 300] + [10] * 12)
    runs = [
        pool_weighted(rng.normal(0, np.sqrt(0.05 + 1 / weights)), weights, 1 / weights)
        for _ in range(1000)
    ]
    assert np.mean([np.prod(run.interval()) < 0 for run in runs]) > 0.93
    assert np.mean([run.tau2 for run in runs]) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("tau2", [0, 0.05, 2])
def test_cautious_tau2_is_the_mean_of_a_normal_cut_at_zero(tau2):
    expected = stats.truncnorm.mean(-tau2 / 0.1, np.inf, tau2, 0.1)
    assert cautious_tau2(tau2, np.ones(200)) == pytest.approx(expected)
