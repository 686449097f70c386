import json

import numpy as np
import pandas as pd
import pytest
from predictions import awkward, hospital, simulated
from scipy.special import expit

from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.pool import pool_clusters

# The exception is raised inside SciPy 1.18, by NumPy 2.6.
pytestmark = pytest.mark.filterwarnings("error", "ignore:numpy.isfortran is deprecated")

BOUNDS = ["estimate", "lower", "upper", "pi_lower", "pi_upper"]


def pool(*parts):
    predictions = pd.concat(parts)
    return pool_clusters(predictions, evaluate_clusters(predictions)).set_index("measure")


def covers(pooled, truth):
    return (pooled["lower"] <= truth) & (truth <= pooled["upper"])


@pytest.mark.parametrize(
    ("measure", "case", "back"),
    [("c", "logit_c_all", expit), ("oe", "log_oe_all", np.exp), ("slope", "slope_all", np.array)],
)
def test_gusto_pools_as_in_metafor(shared, measure, case, back):
    patients = pd.read_csv(shared / "reference/predictions.csv")
    r = json.loads((shared / "reference/meta.json").read_text())[case]["REML_adhoc"]
    row = pool(hospital(patients["cluster"], patients["y"], patients["p_full"])).loc[measure]
    expected = [
        *back([r["estimate"], r["lower"], r["upper"], *r["pi_k_minus_2"]]),
        r["tau2"],
        r["i2"],
    ]
    assert row[[*BOUNDS, "tau2", "i2"]].tolist() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("events", "non_events", "stages"), [(25, 25, "two"), (24, 90, "one"), (90, 24, "one")]
)
def test_two_stages_need_25_of_each_class_everywhere(events, non_events, stages):
    risk = np.random.default_rng(1).random(events + non_events)
    smallest = hospital("small", [1] * events + [0] * non_events, risk)
    assert pool(simulated([600] * 3), smallest)["method"].str.startswith(f"{stages}-stage").all()


def test_one_hospital_gives_its_own_results():
    predictions = simulated([500])
    own, pooled = evaluate_clusters(predictions).iloc[0], pool(predictions)
    for measure, row in pooled.iterrows():
        assert row[BOUNDS[:3]].tolist() == [
            own[measure + part] for part in ("", "_lower", "_upper")
        ]
    assert pooled[["pi_lower", "tau2", "i2"]].isna().all(axis=None)


@pytest.mark.parametrize("size", [80, 1000])
def test_a_prediction_interval_needs_three_hospitals(size):
    two, three = pool(simulated([size] * 2)), pool(simulated([size] * 3))
    assert two["lower"].notna().all()
    assert two["pi_lower"].isna().all()
    assert two["note"].str.contains("needs three hospitals").all()
    assert (three["pi_lower"] <= three["lower"]).all()


@pytest.mark.parametrize("centre", [-2.5, -0.3], ids=["rare", "common"])
def test_one_tiny_hospital_changes_the_method_but_hardly_the_answer(centre):
    large = simulated([3000] * 16, centre=centre, shift=0.2, slope=0.8, shift_sd=0.2)
    before, after = pool(large), pool(large, hospital("tiny", [0, 1, 0], [0.1, 0.2, 0.3]))
    assert after["method"].str.startswith("one-stage").all()
    assert (after["clusters"] == 17).all()
    width, reach = before["upper"] - before["lower"], before["pi_upper"] - before["pi_lower"]
    assert ((after["estimate"] - before["estimate"]).abs() < 0.2 * width).all()
    assert ((after["upper"] - after["lower"]) / width).between(0.85, 1.2).all()
    for measure in ["oe", "intercept", "brier"]:
        assert after["tau2"][measure] == pytest.approx(before["tau2"][measure], rel=0.2)
        assert after["pi_upper"][measure] == pytest.approx(
            before["pi_upper"][measure], abs=0.1 * reach[measure]
        )


@pytest.mark.parametrize(
    ("change", "c", "reason"),
    [
        ({"outcome": lambda rows: rows["risk"] > 0.3}, 1, "perfect separation"),
        ({"risk": 0.15}, 0.5, "one risk for every patient"),
    ],
)
def test_a_degenerate_large_hospital_counts_in_all_but_the_slope(change, c, reason):
    sound, odd = simulated([1000] * 5), simulated([1000], seed=2).assign(cluster="odd", **change)
    without, pooled = pool(sound), pool(sound, odd)
    assert (pooled.drop("slope")["clusters"] == 6).all()
    assert pooled[BOUNDS].notna().all(axis=None)
    assert pooled["estimate"]["c"] == pytest.approx(
        (5 * without["estimate"]["c"] + c) / 6, abs=0.01
    )
    assert pooled["estimate"]["slope"] == without["estimate"]["slope"]
    assert pooled["note"]["slope"].startswith(f"leaves out 1 of 6 with {reason}")


def test_a_large_hospital_that_recorded_no_events_lowers_oe():
    sound, silent = simulated([1500] * 4), simulated([1500]).assign(cluster="odd", outcome=0)
    pooled = pool(sound, silent)
    assert pooled["estimate"]["oe"] == pytest.approx(0.8, abs=0.05)
    assert pooled["estimate"]["slope"] == pytest.approx(1, abs=0.1)
    assert pooled["clusters"][["c", "oe", "slope"]].tolist() == [4, 5, 4]
    assert pooled["note"][["c", "slope"]].str.startswith("leaves out 1 of 5").all()


def test_with_no_events_only_the_brier_score_is_pooled():
    pooled = pool(simulated([50] * 4).assign(outcome=0))
    assert pooled["estimate"].dropna().index.tolist() == ["brier"]
    assert pooled.drop("brier")["note"].str.startswith("not estimable: ").all()


def test_the_slope_is_not_estimable_when_every_hospital_is_separated():
    pooled = pool(*(hospital(name, [0, 0, 1], [0.1, 0.2, 0.3]) for name in "ABC"))
    assert pooled["estimate"]["c"] == 1
    assert pooled["note"]["slope"].startswith("not estimable: in no hospital")


@pytest.mark.parametrize("seed", range(8))
def test_one_risk_for_everyone_gives_no_interval_of_c_and_no_slope(seed):
    sizes = np.random.default_rng(seed).integers(20, 90, 5)
    pooled = pool(simulated(sizes, seed).assign(risk=0.2))
    assert pooled.loc["c", ["estimate", "tau2", "i2"]].tolist() == [0.5, 0, 0]
    assert pooled.loc["c", BOUNDS[1:]].isna().all()
    assert "the same risk" in pooled["note"]["slope"]


def test_row_order_changes_no_bit():
    predictions = simulated([300, 5, 1, 900, 40]).round({"risk": 2})
    shuffled = predictions.sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(pool(predictions), pool(shuffled), check_exact=True)


def test_another_cohorts_performance_table_is_refused():
    with pytest.raises(ValueError, match="not made from these predictions"):
        pool_clusters(simulated([50, 60]), evaluate_clusters(simulated([50, 70])))


def test_awkward_cohorts_give_ordered_intervals_or_a_reason():
    for seed in range(60):
        pooled = pool(awkward(seed))
        assert not np.isinf(pooled.select_dtypes("number")).any(axis=None)
        assert pooled.loc[pooled[BOUNDS].isna().any(axis=1), "note"].notna().all()
        bounded = pooled.dropna(subset="lower")
        assert covers(bounded, bounded["estimate"]).all()


@pytest.mark.parametrize(
    "truth",
    [{"centre": -3.5}, {"centre": -0.7, "shift": 0.3, "slope": 0.7, "shift_sd": 0.4}],
    ids=["rare and calibrated", "common, miscalibrated and heterogeneous"],
)
def test_tiny_hospitals_pool_without_bias(truth):
    sizes = np.random.default_rng(1).geometric(1 / 16, 200)
    runs = pd.concat(pool(simulated(sizes, seed, **truth)) for seed in range(60))
    huge = evaluate_clusters(simulated([2000] * 500, **truth))
    true = {"c": huge["c"].mean(), "oe": huge["oe"].mean(), "slope": truth.get("slope", 1)}
    for measure, value in true.items():
        found = runs.loc[measure]
        noise = np.hypot(found["estimate"].sem(), huge[measure].sem())
        assert found["estimate"].mean() == pytest.approx(value, abs=3 * noise)
        assert covers(found, value).mean() >= 0.88
        # Sixty runs fix the spread only to about a fifth, so this catches only gross caution.
        needed = 2 * 1.96 * found["estimate"].std()
        assert (found["upper"] - found["lower"]).mean() < 1.5 * needed
