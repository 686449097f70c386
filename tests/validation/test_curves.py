import numpy as np
import pytest
import statsmodels.api as sm
from predictions import awkward, hospital, simulated
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score, roc_curve

from sinepost.validation.curves import curve_tables, risk_bands, threshold_table

pytestmark = pytest.mark.filterwarnings("error")


def curves(predictions):
    return curve_tables(risk_bands(predictions))


@pytest.mark.parametrize("decimals", [1, 9])
def test_roc_points_lie_on_the_full_curve_and_keep_its_area(decimals):
    predictions = simulated([3000, 2000, 1]).round({"risk": decimals})
    roc = curves(predictions)["roc"].fillna({"cluster": "all"})
    assert set(roc["cluster"]) == {"all", "0", "1"}
    for name, points in roc.groupby("cluster"):
        rows = predictions if name == "all" else predictions[predictions["cluster"] == name]
        x, y = points["false_positive_rate"], points["true_positive_rate"]
        full = np.column_stack(
            roc_curve(rows["outcome"], rows["risk"], drop_intermediate=False)[:2]
        )
        assert len(points) <= 250
        assert all(np.isclose(full, point).all(axis=1).any() for point in zip(x, y, strict=True))
        area = roc_auc_score(rows["outcome"], rows["risk"])
        assert -np.trapezoid(y, x) == pytest.approx(area, abs=0.002)


def test_precision_is_the_event_rate_among_those_flagged():
    predictions = simulated([800])
    for point in curves(predictions)["roc"].dropna().itertuples():
        flagged = predictions[predictions["risk"] >= point.threshold]
        assert point.precision == pytest.approx(flagged["outcome"].mean())


def test_calibration_groups_are_near_tenths_with_wilson_intervals():
    predictions = simulated([2000, 10])
    calibration = curves(predictions)["calibration"]
    overall = calibration[calibration["cluster"].isna()]
    in_order = predictions.sort_values("risk")[["risk", "outcome"]]
    tenths = in_order.groupby(np.repeat(range(10), overall["n"])).mean()
    assert overall["n"].between(180, 220).all()
    np.testing.assert_allclose(overall[["risk", "observed"]], tenths)
    wilson = sm.stats.proportion_confint(overall["events"], overall["n"], method="wilson")
    np.testing.assert_allclose([overall["lower"], overall["upper"]], wilson, atol=1e-12)
    assert calibration.loc[calibration["cluster"] == "1", "n"].tolist() == [10]


def test_equal_risks_share_a_calibration_group():
    calibration = curves(hospital("A", [0, 1] * 200, [0.2] * 300 + [0.6] * 100))["calibration"]
    assert calibration.dropna()["n"].tolist() == [300, 100]


def test_the_smooth_curve_finds_a_known_bend():
    def truth(risk):
        return expit(logit(risk) + 0.6 * np.tanh(logit(risk) + 2))

    predictions = simulated([60_000, 30])
    predictions["outcome"] = np.random.default_rng(2).random(60_030) < truth(predictions["risk"])
    smooth = curves(predictions)["smooth_calibration"]

    assert set(smooth["cluster"].dropna()) == {"0"}
    assert (smooth["observed"] - smooth["risk"]).max() > 0.1
    np.testing.assert_allclose(smooth["observed"], truth(smooth["risk"]), atol=0.02)


def test_a_smooth_curve_on_bands_matches_one_on_patients():
    predictions = simulated([1500])
    smooth = curves(predictions)["smooth_calibration"].dropna()
    x = logit(predictions["risk"].to_numpy())
    *knots, last_but_one, last = np.quantile(x, [0.05, 0.35, 0.65, 0.95])

    def basis(x):
        def cube(knot):
            return np.maximum(x - knot, 0) ** 3

        tails = [
            cube(k)
            - (cube(last_but_one) * (last - k) - cube(last) * (last_but_one - k))
            / (last - last_but_one)
            for k in knots
        ]
        return np.column_stack([np.ones_like(x), x, *tails])

    fit = sm.GLM(predictions["outcome"], basis(x), sm.families.Binomial()).fit()
    expected = fit.get_prediction(basis(logit(smooth["risk"].to_numpy()))).summary_frame()
    np.testing.assert_allclose(
        smooth[["observed", "lower", "upper"]],
        expected[["mean", "mean_ci_lower", "mean_ci_upper"]],
        atol=0.003,
    )


def test_the_threshold_table_flags_a_risk_exactly_on_a_threshold():
    predictions = simulated([900, 400]).round({"risk": 2})
    table = threshold_table(risk_bands(predictions)).set_index("threshold")
    event = predictions["outcome"] == 1
    for threshold, row in table.iterrows():
        flagged = predictions["risk"] >= threshold
        assert (row["true_positives"], row["false_positives"]) == (
            (flagged & event).sum(),
            (flagged & ~event).sum(),
        )
    at, rate = table.loc[0.2], event.mean()
    assert at["false_discovery_rate"] == pytest.approx((~event)[predictions["risk"] >= 0.2].mean())
    assert at["net_benefit_all"] == pytest.approx(rate - (1 - rate) / 4)
    assert at["reversed_net_benefit_none"] == pytest.approx(1 - rate - 4 * rate)


def test_degenerate_hospitals_give_finite_curves():
    for seed in range(30):
        for table in curves(awkward(seed)).values():
            assert not np.isinf(table.select_dtypes("number")).any(axis=None)
            assert (
                not table.filter(["risk", "observed", "true_positive_rate"]).isna().any(axis=None)
            )
