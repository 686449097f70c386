"""The sets, the bands and the tables, in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import sinepost
from sinepost import InputError
from sinepost.analyses.triage import tables
from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.repeat import draw_sets
from sinepost.analyses.triage.sets import deal, patients_for
from sinepost.analyses.triage.simulation import simulate
from sinepost.features.missingness import screen_predictors
from sinepost.study.missingness import Missingness
from sinepost.study.triage import Triage
from sinepost.validation.cache import Cache
from sinepost.validation.workers import ShardFinished, Workers

QUICK = {
    "repeats": 3,
    "bootstraps": 20,
    "events_per_parameter": [10],
    "search": {"candidates": 2, "folds": 2, "rounds": [10, 20], "eta": [0.3, 0.5]},
}
COLUMNS = {"outcome": "died", "numeric": ["pulse"], "categorical": ["alert"]}


def cohort(size=6000, seed=1):
    random = np.random.default_rng(seed)
    pulse, alert = random.normal(85, 15, size).round(), random.choice(["yes", "no"], size)
    risk = expit(-2.6 + 0.06 * (pulse - 85) + 1.5 * (alert == "no"))
    died = random.random(size) < risk
    return pd.DataFrame(
        {"pulse": pulse, "alert": pd.Categorical(alert), "died": died, "risk": risk}
    )


def prepared(frame, names=("pulse", "alert"), **settings):
    rows = pd.DataFrame({"outcome": frame["died"].astype("int8"), "patient": frame.get("person")})
    variables, _ = screen_predictors(frame[list(names)], Missingness())
    return prepare(rows, frame, variables, Triage(**settings), danger=None, seed=1)


def levels(found):
    return found.bands.groupby("variable")["level"].agg(list).to_dict()


def test_sets_have_the_papers_sizes():
    assert [patients_for(200, share) for share in (0.21, 0.12, 0.88)] == [953, 1667, 1667]
    assert patients_for(10 * 1000, 0.12) == 83_334
    assert patients_for(70, 0.07) == 1000


def test_no_patient_is_in_two_sets_or_twice_in_one():
    # Each patient has a band of their own, so a pattern names a patient.
    person = np.repeat(np.arange(150), np.arange(150) % 4 + 1)
    frame = pd.DataFrame({"pulse": person * 1.0, "person": person.astype(str)})
    frame["died"] = np.arange(len(frame)) % 3 == 0
    found = prepared(frame, ["pulse"], predictors="pulse", bands={"pulse": [*range(1, 150)]})

    drawn = np.array([draw_sets(found.population, 70, 40, 1, at)[0] for at in range(400)])

    assert (drawn.sum(axis=(2, 3)) == [70, 40, 40]).all()
    assert (drawn.sum(axis=(1, 2)) == 1).all()
    died = frame.groupby("pulse")["died"].mean()
    assert drawn[:, :, 1].sum(axis=1).mean(axis=0) == pytest.approx(died, abs=0.1)
    assert found.prevalence == pytest.approx(died.mean())
    assert found.flow[["removed", "remaining"]].iloc[-1].tolist() == [len(frame) - 150, 150]


def test_every_size_of_a_repeat_has_the_same_test_set():
    population = prepared(cohort()).population

    small, large, other = (
        draw_sets(population, size, 900, 1, repeat)[0].test
        for size, repeat in [(100, 1), (3000, 1), (100, 2)]
    )

    assert (small == large).all()
    assert (small != other).any()


def test_folds_share_out_each_outcome_evenly():
    counts = np.array([[40, 11, 2], [3, 0, 9]])

    folds = np.array(deal(counts, 5, np.random.default_rng(1)))

    assert (folds.sum(axis=0) == counts).all()
    assert np.ptp(folds.sum(axis=2), axis=0).tolist() == [1, 1]


def test_default_bands_suit_each_kind_of_predictor():
    frame = cohort(2000).assign(
        pulse=np.tile(np.arange(100.0), 20),
        gcs=np.repeat([3.0, 7, 9, 12, 13, 14, 15], [50, 50, 50, 40, 60, 150, 1600]),
        pain=np.repeat([0.0, 1, 2, 3, 4, 5, np.nan], [1500, 90, 90, 90, 90, 90, 50]),
        place=pd.Categorical(["home"] * 1500 + ["road"] * 480 + [*"abcdefghijklmnopqrst"]),
        drugs=pd.array(["aspirin; oxygen", "oxygen"] * 999 + ["rare", "oxygen"], dtype="str"),
        constant=1.0,
    )

    found = prepared(frame, ["pulse", "gcs", "pain", "place", "drugs", "constant"])

    assert levels(found) == {
        "pulse": ["Under 9", "9 to 33", "34 to 63", "64 to 88", "89 or more"],
        "gcs": ["Under 13", "13 to 14", "15 or more"],
        "pain": ["Under 1", "1 to 2", "3 or more", "missing"],
        "place": ["home", "road", "(others)"],
        "drugs": ["without aspirin", "aspirin"],
    }
    assert found.population.parameters == 4 + 2 + 3 + 2 + 1
    assert (found.bands.groupby("factor")["n"].sum() == 2000).all()


def test_incomplete_records_are_kept_or_else_counted_out():
    frame = cohort(1000)
    frame.loc[:99, "pulse"] = np.nan

    kept, complete = prepared(frame), prepared(frame, complete_only=True)

    assert (kept.population.patients, complete.population.patients) == (1000, 900)
    assert complete.flow.set_index("step")["removed"]["A predictor is missing"] == 100
    assert "missing" not in levels(complete)["pulse"]


def test_many_predictors_are_chosen_among_on_patients_who_are_then_set_aside():
    noise = np.random.default_rng(2).normal(size=(6000, 30))
    frame = cohort().join(pd.DataFrame(noise).add_prefix("noise"))
    frame["person"] = (frame.index // 2).astype(str)
    names = frame.columns.drop(["died", "risk", "person"])

    found = prepared(frame, names, most_parameters=10, test_events=100)

    aside = patients_for(100, frame["died"].mean())
    assert {"pulse", "alert"} <= set(levels(found))
    assert found.population.parameters <= 10
    assert found.population.patients == 3000 - aside
    assert found.flow["removed"].tolist() == [0, 2 * aside, 3000 - aside]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"predictors": ["plse"]}, "triage.predictors names 'plse'"),
        ({"bands": {"alert": [1]}}, "alert is not one"),
        ({"bands": {"PULSE": [900]}}, "put every patient in one. Check its unit"),
        ({"bands": {"pulse": []}}, "needs at least one number"),
        ({"undertriage": 5}, "undertriage: should be less than 1"),
    ],
)
def test_mistakes_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        sinepost.triage(cohort(), **COLUMNS, **QUICK | settings)


def test_a_cohort_with_no_event_is_refused():
    with pytest.raises(InputError, match="with and without the outcome"):
        sinepost.triage(cohort().assign(died=0), **COLUMNS, **QUICK)


def test_a_training_set_with_no_event_or_only_one_still_gives_a_result():
    settings = {"events_per_parameter": 1, "repeats": 25, "predictors": "alert"}

    found = sinepost.triage(cohort(), **COLUMNS, **QUICK | settings)

    assert found.sizes["training"].item() < 8
    assert found.repeats[["undertriage", "overtriage", "c"]].notna().all(axis=None)


def test_a_size_that_the_cohort_cannot_supply_is_skipped_with_the_reason():
    found = sinepost.triage(cohort(), **COLUMNS, **QUICK | {"events_per_parameter": [1000, 10]})

    assert found.sizes["skipped"].tolist() == [False, True]
    assert found.sizes["reason"][1] == "The three sets need more patients than the cohort has"
    assert found.summary["events_per_parameter"].tolist() == [10, 10]


def test_both_learners_recover_a_known_truth():
    frame = cohort(40_000)
    settings = {"events_per_parameter": [400], "test_events": 1500, "overtriage": 0.9}

    found = sinepost.triage(frame, **COLUMNS, **QUICK | settings).summary

    assert found["c"].to_numpy() == pytest.approx(roc_auc_score(frame.died, frame.risk), abs=0.02)
    assert found["slope"].to_numpy() == pytest.approx(1, abs=0.1)
    assert found["intercept"].to_numpy() == pytest.approx(0, abs=0.1)
    assert found["undertriage"].between(0.01, 0.06).all()
    assert (found["target_missed"] == 0).all()


def test_when_the_danger_is_a_false_positive_undertriage_is_of_those_without_the_outcome():
    frame, reverse = cohort().assign(id=range(6000)), {"danger": "false_positive"}

    usual = sinepost.triage(frame, key="id", **COLUMNS, **QUICK)
    mirrored = sinepost.triage(
        frame.assign(died=~frame["died"]), key="id", **COLUMNS, **QUICK, decision=reverse
    )

    pd.testing.assert_frame_equal(mirrored.repeats, usual.repeats, check_exact=True)


def test_results_do_not_depend_on_row_order_shards_threads_or_a_restart(tmp_path):
    frame, settings = cohort(), Triage(**QUICK | {"repeats": 5})
    ready = prepared(frame)
    simulate(ready, Triage(**QUICK | {"repeats": 1}), 1, Workers(1, Cache(tmp_path, "code")))
    with pytest.raises(ShardFinished):
        simulate(ready, settings, 1, Workers(1, Cache(tmp_path, "code"), slice(1, None, 2)))
    resuming = Workers(2, Cache(tmp_path, "code"))

    resumed = simulate(ready, settings, 1, resuming).repeats
    at_once = simulate(prepared(frame[::-1].reset_index()), settings, 1, Workers()).repeats

    assert resuming.fits == 2
    pd.testing.assert_frame_equal(resumed, at_once, check_exact=True)
    assert resumed["c"].nunique() > 5


def test_the_cache_does_not_answer_for_other_patients_settings_or_seeds(tmp_path):
    one = QUICK | {"repeats": 1}
    frame = cohort()
    swapped = frame.assign(died=np.roll(frame["died"], 1))

    for patients, settings, seed in [
        (frame, one, 1),
        (swapped, one, 1),
        (frame, one | {"overtriage": 0.4}, 1),
        (frame, one, 2),
    ]:
        workers = Workers(1, Cache(tmp_path, "code"))
        simulate(prepared(patients), Triage(**settings), seed, workers)
        assert workers.fits == 1


def runs(size, logistic, xgboost, measure):
    frame = pd.DataFrame({"logistic": logistic, "xgboost": xgboost})
    frame = frame.reset_index(names="repeat").melt("repeat", var_name="learner", value_name=measure)
    return frame.assign(events_per_parameter=size).reindex(columns=tables.REPEAT_COLUMNS)


def test_differences_are_paired_and_not_differences_of_medians():
    repeats = runs(10, [0.1, 0.2, 0.3, 0.7, 0.8], [0.1, 0.7, 0.7, 0.7, 0.7], "undertriage")

    paired = tables.differences(repeats).set_index("measure").loc["undertriage"]
    summary = tables.summarise(repeats, target=0.2)
    box = tables.boxes(repeats).query("learner == 'xgboost' and measure == 'undertriage'")

    assert paired[["estimate", "below", "equal", "above"]].tolist() == [0, 0.4, 0.4, 0.2]
    assert summary["undertriage"].tolist() == [0.3, 0.7]
    assert summary["undertriage_lower"].tolist() == pytest.approx([0.11, 0.16])
    assert summary["over_target"].tolist() == [0.6, 0.8]
    assert box["whisker_lower"].item() == 0.7


def test_a_size_is_enough_if_it_and_all_above_it_are_near_the_best():
    luck = np.linspace(-0.05, 0.05, 10)
    c = {10: (0.795, 0.795), 25: (0.795, 0.75), 100: (0.799, 0.799), 1000: (0.798, 0.8)}
    repeats = pd.concat([runs(n, luck + a, luck + b, "c") for n, (a, b) in c.items()])
    sizes = pd.DataFrame({"events_per_parameter": list(c), "training": list(c), "validation": 7})

    curve = tables.learning_curve(repeats, sizes)

    enough = curve[curve["enough"]].groupby("learner")["events_per_parameter"].agg(list)
    assert enough.to_dict() == {"logistic": [10, 25, 100], "xgboost": [100]}
    assert curve["shortfall_upper"][0] == pytest.approx(0.005)
