import numpy as np
import pytest

from sinepost.stats.concordance import c_statistic


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("decimals", [1, 6])
def test_c_is_the_share_of_pairs_in_order_with_ties_counting_half(rate, decimals):
    rng = np.random.default_rng(1)
    outcome = (rng.random(400) < rate).astype(np.float32)
    risk = (rng.random(400) + 0.3 * outcome).round(decimals).astype(np.float32)
    order = np.sign(risk[outcome == 1, None].astype(float) - risk[outcome == 0])
    assert c_statistic(outcome, risk) == pytest.approx((order.mean() + 1) / 2, abs=1e-14)


def test_a_constant_risk_gives_a_half():
    assert c_statistic([0, 1, 1, 0, 0], [0.2] * 5) == 0.5


@pytest.mark.parametrize("outcome", [[0, 0], [1, 1], []])
def test_c_needs_both_classes(outcome):
    assert np.isnan(c_statistic(outcome, [0.1, 0.2][: len(outcome)]))
