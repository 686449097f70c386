"""Validation on one test set, as a study with one hospital needs."""

import numpy as np
import pandas as pd
import pytest
from cohorts import pooled, small_cohort, validate
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import sinepost
from sinepost import InputError


@pytest.fixture
def frame():
    visits = small_cohort(hospitals=1)
    days = np.random.default_rng(0).integers(0, 400, len(visits))
    return visits.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))


def test_one_hospital_is_split_70_30_by_patient(frame):
    found = validate(frame, cluster=None)

    tested = frame.index.isin(found.predictions.index)
    assert tested.mean() == pytest.approx(0.3, abs=0.005)
    assert set(frame["person"][tested]).isdisjoint(frame["person"][~tested])
    assert found.choices["training_rows"].tolist() == [(~tested).sum(), len(frame)]
    rows = found.predictions
    assert pooled(found)["estimate"] == pytest.approx(roc_auc_score(rows["outcome"], rows["risk"]))


def test_a_split_by_time_tests_on_the_latest_rows_and_counts_shared_patients(frame):
    found = validate(frame, time="day", folds={"hold_out": "time"})

    tested = frame.index.isin(found.predictions.index)
    assert frame["day"][tested].min() > frame["day"][~tested].max()
    assert tested.mean() == pytest.approx(0.3, abs=0.01)
    shared = frame["person"][~tested].isin(frame["person"][tested]).sum()
    assert found.choices["shared_patient_rows_kept"].iloc[0] == shared > 0


@pytest.mark.parametrize("hold_out", ["random", "time"])
def test_the_test_sets_outcomes_cannot_move_its_risks(frame, hold_out):
    settings = {
        "time": "day",
        "folds": {"hold_out": hold_out},
        "decision": {"cap": 0.1, "danger": "false_positive"},
    }
    before = validate(frame, **settings).predictions

    flipped = frame.assign(event=frame["event"] ^ frame.index.isin(before.index))
    after = validate(flipped, **settings).predictions

    assert after[["risk", "threshold"]].equals(before[["risk", "threshold"]])
    assert (after["outcome"] != before["outcome"]).all()


def test_a_split_by_time_is_calibrated_though_only_survivors_come_back():
    random = np.random.default_rng(0)
    rows = []
    for person in range(8000):
        day, frailty, died = random.uniform(0, 1000), random.normal(), False
        while day < 1000 and not died:
            died = random.random() < expit(frailty - 2)
            rows.append((person, pd.Timestamp("2020") + pd.Timedelta(days=day // 1), frailty, died))
            day += random.exponential(200)
    visits = pd.DataFrame(rows, columns=["person", "day", "frailty", "died"])

    found = sinepost.validate(
        visits,
        outcome="died",
        patient="person",
        time="day",
        numeric="frailty",
        model="logistic",
        folds={"hold_out": "time"},
    )

    assert pooled(found, "oe")["estimate"] == pytest.approx(1, abs=0.1)


def test_a_split_by_time_needs_every_rows_time(frame):
    frame.loc[:2, "day"] = pd.NaT

    with pytest.raises(InputError, match="3 of 1,600 rows have none"):
        validate(frame, time="day", folds={"hold_out": "time"})


@pytest.mark.parametrize(("hospitals", "hold_out"), [(4, "random"), (1, "hospital")])
def test_a_model_tested_in_its_own_hospitals_claims_nothing_of_new_ones(hospitals, hold_out):
    result = validate(small_cohort(rows=1000, hospitals=hospitals), folds={"hold_out": hold_out})

    stated = result.model.validation[0]
    assert stated["estimate"] == pytest.approx(result.pooled["estimate"][0])
    assert stated["pi_lower"] is stated["pi_upper"] is None
    assert "no hospital was held out" in stated["note"]
