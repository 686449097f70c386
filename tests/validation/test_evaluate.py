import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from predictions import awkward, hospital, simulated
from scipy import stats
from scipy.special import expit, logit

from sinepost.errors import InputError
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.evidence import evaluation_tables

pytestmark = pytest.mark.filterwarnings("error")

REFERENCE = Path(__file__).parents[1] / "stats" / "reference"
MEASURES = ["c", "oe", "intercept", "slope", "cox_snell", "brier", "nagelkerke"]


def one(outcome, risk):
    return evaluate_clusters(hospital("A", outcome, risk)).iloc[0]


def assert_matches_r(patients, risk, expected):
    predictions = hospital(patients["cluster"], patients["y"], patients[risk])
    found = evaluate_clusters(pd.concat([predictions, predictions.assign(cluster="all")]))
    found = found.assign(c_var=found["c_se"] ** 2, log_oe_se=found["oe_se"] / found["oe"])
    columns = [*MEASURES, "n", "events", "expected", "c_var", "c_lower", "c_upper"]
    columns += ["intercept_se", "slope_se", "log_oe_se"]
    assert sorted(found["cluster"]) == sorted(expected.index)
    np.testing.assert_allclose(found[columns], expected.loc[found["cluster"], columns], rtol=1e-6)
    assert found["note"].isna().all()


@pytest.mark.parametrize("risk", ["p_full", "p_tied"])
def test_measures_match_r_on_simulated_patients(risk):
    expected = pd.read_csv(REFERENCE / "performance.csv", index_col="cluster")
    patients = pd.read_csv(REFERENCE / "predictions.csv")
    assert_matches_r(patients, risk, expected[expected["risk"] == risk])


@pytest.mark.parametrize("risk", ["p_full", "p_small", "p_tied"])
def test_measures_match_r_on_gusto(shared, risk):
    values = json.loads((shared / "reference/performance.json").read_text())
    expected = pd.DataFrame.from_dict({name: row[risk] for name, row in values.items()}, "index")
    assert_matches_r(pd.read_csv(shared / "reference/predictions.csv"), risk, expected)


def test_awkward_hospitals_match_r(shared):
    patients = pd.read_csv(shared / "reference/awkward_clusters.csv")
    found = evaluate_clusters(hospital(patients["case"], patients["y"], patients["p"]))
    values = json.loads((shared / "reference/awkward_clusters.json").read_text())
    assert len(found) == len(values)
    for row in found.itertuples():
        r = values[row.cluster] | values[row.cluster]["discrimination"]
        expected = [r.get(name) for name in ("c", "c_var", "brier", "oe", "intercept")]
        np.testing.assert_allclose(
            [row.c, row.c_se**2, row.brier, row.oe, row.intercept], np.array(expected, dtype=float)
        )


RISING = [0.1, 0.2, 0.3, 0.4]
NEED_BOTH = "(c, intercept, slope, cox_snell, nagelkerke)"


@pytest.mark.parametrize(
    ("outcome", "risk", "c", "reason"),
    [
        ([0, 0, 0, 0], RISING, np.nan, f"no events {NEED_BOTH}"),
        ([1, 1, 1, 1], RISING, np.nan, f"only events {NEED_BOTH}"),
        ([0, 0, 1, 0], RISING, 2 / 3, "only one event (interval of c)"),
        ([1, 0, 1, 1], RISING, 2 / 3, "only one non-event (interval of c)"),
        ([0, 0, 0, 1], RISING, 1, "only one event (slope, interval of c)"),
        (
            [0, 0, 1, 1],
            RISING,
            1,
            "the risks separate events from non-events (slope, interval of c)",
        ),
        (
            [1, 1, 0, 0],
            RISING,
            0,
            "the risks separate events from non-events (slope, interval of c)",
        ),
        (
            [0, 0, 1, 1],
            [0.1, 0.2, 0.2, 0.4],
            7 / 8,
            "the risks separate events from non-events (slope)",
        ),
        ([0, 1, 0, 1], [0.2] * 4, 0.5, "every patient has the same risk (slope, interval of c)"),
    ],
)
def test_an_awkward_hospital_stays_listed_with_its_reason(outcome, risk, c, reason):
    row = one(outcome, risk)
    assert row["c"] == pytest.approx(c, nan_ok=True)
    assert row["note"] == f"not estimable: {reason}"


@pytest.mark.parametrize("events", [0, 30])
def test_one_class_gives_an_exact_interval_for_oe(events):
    row = one([events // 30] * 30, [0.1] * 30)
    exact = stats.binomtest(events, 30).proportion_ci()
    assert [row["oe_lower"], row["oe_upper"]] == pytest.approx([exact.low / 0.1, exact.high / 0.1])


def test_risks_of_exactly_0_or_1_are_read_as_rounded():
    outcome = [0, 1, 0, 1, 0, 1, 0, 1]
    rounded = one(outcome, [0, 0, 0.004, 0.3, 0.5, 0.7, 1, 1])
    moved = one(outcome, [0.002, 0.002, 0.004, 0.3, 0.5, 0.7, 0.995, 0.995])
    same = ["c", "intercept", "slope", "cox_snell"]
    assert rounded[same].tolist() == pytest.approx(moved[same].tolist())
    assert rounded["oe"] == pytest.approx(4 / 3.504)
    assert rounded["note"] == "risks of exactly 0 or 1 moved inward to take logarithms: 4"


@pytest.mark.parametrize("stretch", [1e-4, 0.1, -1, 4])
def test_the_slope_is_found_however_far_it_is_from_1(stretch):
    predictions = simulated([500])
    log_odds = logit(predictions["risk"])
    plain = sm.Logit(predictions["outcome"], sm.add_constant(log_odds)).fit(disp=False)
    row = one(predictions["outcome"], expit(stretch * log_odds - 12))
    assert row["slope"] == pytest.approx(plain.params["risk"] / stretch, rel=1e-6)
    recalibrated = expit(stretch * log_odds - 12 + row["intercept"])
    assert recalibrated.sum() == pytest.approx(row["events"])


@pytest.mark.parametrize("truth", [{}, {"centre": 0, "shift": 0.5, "slope": 0.6}])
def test_delta_method_errors_match_a_bootstrap(truth):
    predictions = simulated([800], **truth)
    resamples = predictions.sample(800 * 600, replace=True, random_state=1)
    bootstrap = evaluate_clusters(resamples.assign(cluster=np.arange(800 * 600) // 800))
    row = evaluate_clusters(predictions).iloc[0]
    for measure in ["cox_snell", "nagelkerke", "brier"]:
        assert row[f"{measure}_se"] == pytest.approx(bootstrap[measure].std(), rel=0.08)


def test_row_order_changes_no_bit():
    predictions = simulated([300, 5, 1, 900]).round({"risk": 2})
    shuffled = predictions.sample(frac=1, random_state=1)
    tables = [
        evaluation_tables(rows.assign(threshold=0.2), rows[["cluster"]].astype("category")).values()
        for rows in (predictions, shuffled)
    ]
    for first, second in zip(*tables, strict=True):
        pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_hospitals_are_listed_with_their_numbers_in_order():
    predictions = hospital(["site 10", "Site 3", "site 2", "site 02"], 0, 0.1)
    listed = evaluate_clusters(predictions)["cluster"].tolist()
    assert listed == ["site 02", "site 2", "Site 3", "site 10"]


def test_every_blank_has_a_reason_and_nothing_is_infinite():
    for seed in range(100):
        predictions = awkward(seed)
        found = evaluate_clusters(predictions)
        assert found["n"].sum() == len(predictions)
        assert not np.isinf(found.select_dtypes("number")).any(axis=None)
        blank = found[[f"{measure}_lower" for measure in MEASURES]].isna().any(axis=1)
        assert blank.equals(found["note"].str.startswith("not estimable: "))


def test_every_fault_in_the_predictions_is_named_at_once():
    predictions = hospital(["A", None, "A", "A"], [0, 1, 2, 1], [0.1, 0.2, np.nan, 35])
    with pytest.raises(InputError) as raised:
        evaluate_clusters(predictions)
    no_hospital, bad_outcome, bad_risk = raised.value.problems
    assert "(the first is number 2) have no hospital" in no_hospital
    assert "not 0 or 1" in bad_outcome
    assert bad_risk.startswith("2 of the predictions")
    with pytest.raises(InputError, match="no predictions"):
        evaluate_clusters(predictions[:0])
