"""A held-out hospital never influences its own model, and nothing incidental changes a result."""

import numpy as np
import pandas as pd
import pytest
from cohorts import pooled, prepare, small_cohort, validate

from sinepost.validation.eliminate import eliminate
from sinepost.validation.folds import plan_searches
from sinepost.validation.narrow import narrow
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers


def flip(frame, hospital, share=0.6):
    chosen = (frame["hospital"] == hospital) & (np.random.default_rng(5).random(len(frame)) < share)
    return frame.assign(event=frame["event"].where(~chosen, 1 - frame["event"]))


def of(table, column, hospital):
    return table[table[column] == hospital].reset_index(drop=True)


@pytest.mark.parametrize(
    ("hospitals", "key", "share"),
    [(16, "id", 0.6), (23, None, 1), (90, "id", 1), (7, "id", 1), (5, None, 0.6), (3, None, 0.6)],
)
def test_a_hospitals_outcomes_cannot_move_its_own_risks(hospitals, key, share):
    frame = small_cohort(hospitals=hospitals)
    # Rows that differ in nothing but their outcome must not betray it through their order.
    twins = frame.head(200).assign(id=lambda f: f["id"] + "b", event=lambda f: 1 - f["event"])
    frame = pd.concat([frame, twins], ignore_index=True)

    before, after = validate(frame, key=key), validate(flip(frame, "H01", share), key=key)

    own = before.predictions["cluster"] == "H01"
    assert before.predictions["key"].tolist() == after.predictions["key"].tolist()
    same = before.predictions["risk"].to_numpy() == after.predictions["risk"].to_numpy()
    assert same[own].all()
    assert of(before.choices, "held_out", "H01").equals(of(after.choices, "held_out", "H01"))
    assert same[~own].mean() < 0.1


def inner_scores(frame):
    cohort, method = prepare(frame)
    fitter = Fitter(cohort, method.learner, Workers(2))
    searches = plan_searches(cohort, method.folds)
    assert all(fold.split.thinned_rows for search in searches for fold in search.folds)
    selections, curve = eliminate(fitter, searches, method.eliminate, method.folds)
    shortlists, profiles = narrow(fitter, searches, selections, method.narrow)
    _, scores = tune(fitter, searches, selections, shortlists, method.tune)
    return curve, profiles, scores


def test_a_hospitals_outcomes_cannot_move_its_own_inner_scores_even_when_thinned(monkeypatch):
    monkeypatch.setattr("sinepost.validation.splits.FEWEST_THINNED_ROWS", 500)
    frame = small_cohort(rows=4000, base=-3)

    for before, after in zip(inner_scores(frame), inner_scores(flip(frame, "H04")), strict=True):
        assert of(before, "held_out", "H04").equals(of(after, "held_out", "H04"))
        assert not of(before, "held_out", "H05").equals(of(after, "held_out", "H05"))


def test_outcomes_of_a_hospitals_patients_elsewhere_cannot_move_its_risks():
    frame = small_cohort()
    theirs = frame["person"].isin(frame.loc[frame["hospital"] == "H02", "person"])
    assert (theirs & (frame["hospital"] != "H02")).sum() > 10

    before = validate(frame)
    after = validate(frame.assign(event=frame["event"].where(~theirs, 1 - frame["event"])))

    own = before.predictions["cluster"] == "H02"
    assert before.predictions["risk"][own].equals(after.predictions["risk"][own])
    assert of(before.choices, "held_out", "H02").equals(of(after.choices, "held_out", "H02"))


def test_pure_noise_pools_to_a_half_unless_elimination_sees_the_whole_cohort():
    random = np.random.default_rng(0)
    names = [f"x{number}" for number in range(300)]
    eliminate = {"hyperparameters": {"min_child_weight": 1, "eta": 0.3}}
    honest, leaky = [], []
    for seed in range(2):
        frame = small_cohort(rows=1600, signal=0, base=0, seed=seed)
        noise = pd.DataFrame(random.random((len(frame), len(names))) < 0.05, columns=names)
        frame = pd.concat([frame, noise.astype(float)], axis="columns")
        settings = {
            "numeric": names,
            "categorical": [],
            "learner": {"rounds": 15},
            "narrow": {"keep": 1},
            "cores": 2,
        }
        honest.append(pooled(validate(frame, eliminate=eliminate, **settings))["estimate"])
        whole_cohort = eliminate | {"sees": "cohort", "ranking": "refit"}
        leaky.append(pooled(validate(frame, eliminate=whole_cohort, **settings))["estimate"])

    assert np.mean(honest) == pytest.approx(0.5, abs=0.025)  # 2.5 standard errors
    assert np.mean(leaky) > 0.53


@pytest.mark.parametrize("hospitals", [16, 3])
def test_copied_patients_do_not_inflate_c(hospitals):
    random = np.random.default_rng(1)
    people = small_cohort(rows=600, signal=0, base=0).assign(person=lambda f: f["id"])
    frame = pd.concat([people] * 4, ignore_index=True)
    frame["id"] = frame.index.astype(str)
    frame["hospital"] = random.integers(0, hospitals, len(frame)).astype(str)
    narrow = {"start": {"max_depth": 8, "min_child_weight": 1}}

    named = validate(frame, narrow=narrow, cores=2)
    unnamed = validate(frame, narrow=narrow, cores=2, patient=None)

    assert pooled(named)["estimate"] == pytest.approx(0.5, abs=0.06)  # 2.5 standard errors
    assert named.choices["inner_c"].mean() < 0.6
    assert named.choices["shared_patient_rows_removed"][:-1].min() > 0
    assert pooled(unnamed)["estimate"] > 0.75


@pytest.mark.parametrize("key", ["id", None])
def test_row_order_column_order_and_cores_change_nothing(key):
    frame = small_cohort(rows=1000)
    frame = pd.concat([frame, frame.head(50).assign(id=lambda f: f["id"] + "b", event=1)])
    settings = {"key": key, "narrow": {"start": {"subsample": 0.7, "colsample_bytree": 0.7}}}

    first = validate(frame, cores=1, **settings)
    shuffled = frame.sample(frac=1, random_state=3).iloc[:, ::-1]
    second = validate(shuffled, cores=3, numeric=["noise", "pain", "pulse", "age"], **settings)

    assert first.predictions.to_dict("list") == second.predictions.to_dict("list")
    for table in ("choices", "performance", "pooled"):
        assert getattr(first, table).equals(getattr(second, table))
    assert first.model == second.model
