import numpy as np
import pandas as pd
import pytest
from predictions import awkward, hospital, simulated
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from sinepost.stats.meta import regress_reml
from sinepost.stats.thresholds import CELLS
from sinepost.validation.errors import errors_by_cluster, with_rates
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.evidence import case_mix, evaluation_tables
from sinepost.validation.heterogeneity import explain_heterogeneity
from sinepost.validation.pool import pool_clusters, pool_errors, pool_without_small

pytestmark = pytest.mark.filterwarnings("error")


def test_each_patient_is_judged_at_their_own_models_threshold():
    rows = hospital(["A"] * 4 + ["B"] * 2, [1, 0, 0, 1, 1, 0], [0.3, 0.3, 0.1, 0.2, 0.3, 0.3])
    errors = errors_by_cluster(rows.assign(threshold=[0.3] * 4 + [0.5] * 2))

    assert errors[[*CELLS]].to_numpy().tolist() == [[1, 1, 2, 2], [1, 1, 1, 1], [0, 0, 1, 1]]
    np.testing.assert_equal(errors["threshold"].to_numpy(), [np.nan, 0.3, 0.5])
    np.testing.assert_equal(errors["false_discovery_rate"].to_numpy(), [0.5, 0.5, np.nan])
    assert pool_errors(errors_by_cluster(rows)).empty


def test_pooled_rates_are_sound_with_hundreds_of_tiny_hospitals():
    random = np.random.default_rng(1)
    mean = expit(random.normal(-3, 0.6, 10**6)).mean()
    estimates, covered, predicted = [], [], []
    for _ in range(40):
        true, sizes = expit(random.normal(-3, 0.6, 300)), random.integers(1, 30, 300)
        wrong = random.binomial(sizes, true)
        table = pd.DataFrame(
            dict.fromkeys(CELLS, 0) | {"false_positives": wrong, "true_negatives": sizes - wrong}
        )
        row = pool_errors(with_rates(table.assign(cluster="h"))).iloc[0]
        estimates.append(row["estimate"])
        covered.append(row["lower"] < mean < row["upper"])
        predicted.append(((row["pi_lower"] < true) & (true < row["pi_upper"])).mean())

    assert np.mean(estimates) == pytest.approx(mean, abs=0.002)
    assert np.mean(covered) >= 0.875
    assert 0.91 < np.mean(predicted) < 0.98


def test_degenerate_hospitals_give_a_rate_or_a_reason():
    for seed in range(40):
        pooled = pool_errors(errors_by_cluster(awkward(seed).assign(threshold=0.3)))
        assert (pooled["estimate"].between(0, 1) | pooled["note"].notna()).all()
        assert not (pooled["lower"] > pooled["upper"]).any()


def test_groups_are_measured_on_the_rows_that_have_a_risk():
    rows = simulated([600, 400])
    rows["risk"] = rows["risk"].mask(rows.index < 10)
    sex = pd.Categorical(np.where(rows.index % 3, "m", "unknown"), ["unknown", "m", "unseen"])
    tables = evaluation_tables(rows.assign(threshold=0.2), pd.DataFrame({"sex": sex}))
    unknown = rows[sex == "unknown"].dropna()

    assert tables["flow"]["removed"].sum() == 10
    assert list(tables["groups"]["level"]) == ["unknown", "m"]
    assert tables["groups"]["c"][0] == pytest.approx(
        roc_auc_score(unknown["outcome"], unknown["risk"])
    )
    wrong = (unknown.query("outcome == 0")["risk"] >= 0.2).mean()
    assert tables["group_errors"]["false_positive_rate"][0] == pytest.approx(wrong)


def test_pooling_again_leaves_out_hospitals_with_under_a_hundred_events():
    def pooled_twice(rows):
        performance = evaluate_clusters(rows)
        pooled = pool_clusters(rows, performance)
        return pooled, pool_without_small(rows, performance, pooled)

    rows = simulated([1500, 300, 1500, 1200])
    pd.testing.assert_frame_equal(
        pooled_twice(rows)[1], pooled_twice(rows.query("cluster != '1'"))[0]
    )
    assert pooled_twice(rows.query("cluster == '1'"))[1].empty


def test_meta_regression_matches_the_restricted_likelihood_in_matrices():
    random = np.random.default_rng(3)
    x, variances = random.normal(size=12), random.uniform(0.01, 0.1, 12)
    y, design = 0.3 * x + random.normal(0, 0.5, 12), np.column_stack([np.ones(12), x])

    def fit(tau2):
        weights = 1 / (variances + tau2)
        information = design.T * weights @ design
        line = np.linalg.solve(information, design.T * weights @ y)
        squares = weights @ (y - design @ line) ** 2
        deviance = np.linalg.slogdet(information)[1] - np.log(weights).sum() + squares
        return deviance, line[1], np.linalg.inv(information)[1, 1] * max(1, squares / 10)

    best = minimize_scalar(lambda tau2: fit(tau2)[0], bounds=(0, 5), options={"xatol": 1e-10})
    _, slope, variance = fit(best.x)
    trend = regress_reml(y, variances, x)
    assert (trend.slope, trend.upper) == pytest.approx((slope, slope + 2.228139 * variance**0.5))


def test_a_wider_case_mix_explains_a_higher_c():
    random = np.random.default_rng(1)
    risk = expit(random.normal(-1, np.repeat(np.linspace(0.5, 2, 10), 1500)))
    rows = hospital(np.repeat(list("abcdefghij"), 1500), random.random(risk.size) < risk, risk)
    found = explain_heterogeneity(evaluate_clusters(rows), case_mix(rows))
    found = found.set_index(["measure", "feature"])

    assert found.loc[("c", "spread"), "lower"] > 0.3
    assert found.loc[("slope", "spread"), "p"] > 0.05
