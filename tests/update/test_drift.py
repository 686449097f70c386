import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import binom
from streams import stream, update

from sinepost.analyses.update.drift import _scores, drift_tests
from sinepost.analyses.update.stream import Stream

N = 3000
LATE = np.arange(N) >= N * 0.6
ROWS = pd.DataFrame(
    {
        "time": pd.date_range("2020-01-01", periods=N, freq="8h"),
        "patient": pd.array([None] * N, "str"),
    }
)


def drift(random, log_odds, truth, site, **columns):
    outcome = (random.random(N) < expit(truth)).astype(int)
    rows = ROWS.assign(cluster=site, outcome=outcome).assign(**columns)
    return drift_tests(Stream(rows, log_odds[:, None]), log_odds, 0.05)


def calibrated(random):
    log_odds = random.normal(-3, 1.5, N)
    return drift(random, log_odds, log_odds, random.integers(3, size=N))


def wrong_from_the_start_as_hospitals_and_case_mix_change(random):
    log_odds = random.normal(-2.5 + LATE, 1.5)
    site = random.integers(2, size=N) + LATE
    return drift(random, log_odds, 0.7 * log_odds - 1.5 + 0.6 * site, site)


def with_patients_who_return_the_same_day(random):
    pair = np.arange(N) // 2
    log_odds = random.normal(-2.5, 1.5, N)[pair]
    outcome = (random.random(N)[pair] < expit(log_odds)).astype(int)
    return drift(random, log_odds, log_odds, 0, outcome=outcome, patient=(pair + 1).astype(str))


@pytest.mark.parametrize(
    "stable",
    [
        calibrated,
        wrong_from_the_start_as_hospitals_and_case_mix_change,
        with_patients_who_return_the_same_day,
    ],
)
def test_a_stable_stream_is_said_to_drift_no_more_often_than_stated(stable):
    random, runs = np.random.default_rng(1), 150

    alarms = sum(stable(random)["moved"].any() for _ in range(runs))

    assert alarms <= binom.ppf(0.95, runs, 0.05)


def test_known_drift_is_found_and_dated():
    level = update(stream(14_000)).drift.iloc[0]

    assert (level["aspect"], level["moved"], level["direction"]) == ("level", True, "fell")
    assert "2018-04" <= level["month"] <= "2018-10"
    assert level["oe_before"] == pytest.approx(1, abs=0.12)
    assert level["oe_after"] < 0.7


def test_a_change_of_slope_is_found():
    random = np.random.default_rng(2)
    log_odds = random.normal(0, 1.5, N)

    found = drift(random, log_odds, np.where(LATE, 0.4, 1) * log_odds, 0)

    assert found[found["moved"]][["aspect", "direction"]].to_numpy().tolist() == [["slope", "fell"]]


def test_hospitals_that_drift_in_opposite_ways_are_each_found():
    random = np.random.default_rng(3)
    log_odds, site = random.normal(0, 1, N), random.integers(3, size=N)

    found = drift(random, log_odds, log_odds + LATE * (site - 1), site)

    moved = found[found["moved"]]
    assert dict(zip(moved["cluster"], moved["direction"], strict=True)) == {0: "fell", 2: "rose"}


def test_the_scores_are_those_of_a_regression_with_an_intercept_for_each_hospital():
    random = np.random.default_rng(1)
    site, log_odds = random.integers(30, size=900), random.normal(-1, 2, 900)
    outcome = (random.random(900) < expit(0.6 * log_odds + site / 30)).astype(float)

    level, slope = _scores(outcome, log_odds, site)

    fit = sm.Logit(outcome, np.column_stack([np.eye(30)[site], log_odds])).fit(disp=False)
    assert level == pytest.approx(fit.resid_response, abs=1e-6)
    assert slope.sum() == pytest.approx(0, abs=1e-5)
