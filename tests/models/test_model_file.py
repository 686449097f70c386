import json
import random

import numpy as np
import pandas as pd
import pytest
import xgboost
from cohorts import small_cohort, validate
from finished import KINDS, finished, fit_trees, fitted
from scipy.special import expit

import sinepost
from sinepost import InputError
from sinepost.features.encoding import Variable, variable_of_column
from sinepost.features.terms import Term, design_matrix
from sinepost.models import loading
from sinepost.models.contributions import contributions
from sinepost.models.conversion import booster_of
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Points


def risks(model, **columns):
    return sinepost.predict(model, pd.DataFrame(columns))["risk"].to_numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_loads_as_it_was(kind, tmp_path):
    (tmp_path / "model.json").write_bytes(finished(kind).to_bytes())

    assert sinepost.load_model(tmp_path / "model.json").to_bytes() == finished(kind).to_bytes()


def test_the_trees_give_xgboosts_own_log_odds_by_either_route():
    run = fitted()
    expected = run.booster.inplace_predict(run.matrix, predict_type="margin")
    design = run.model.layouts[0].matrix(run.cohort.predictors)

    assert np.array_equal(run.model.score.total(design[:900]), expected[:900])
    assert np.array_equal(booster_of(run.model.score).inplace_predict(design), expected)


def test_contributions_are_xgboosts_own_path_attributions_summed_by_variable():
    run = fitted()
    options = {"pred_contribs": True, "approx_contribs": True}
    by_column = run.booster.predict(xgboost.DMatrix(run.matrix), **options)[:, :-1]
    expected = pd.DataFrame(by_column.T).groupby(variable_of_column(run.variables)).sum().T

    found = contributions(run.model, lambda layout: layout.matrix(run.cohort.predictors))

    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_only_inputs_that_a_tree_uses_are_asked_for():
    frame = small_cohort().assign(constant=1.5)

    model = fit_trees(frame, numeric=["age", "constant"]).model

    assert [entry.name for entry in model.inputs] == ["age"]


def test_a_model_with_no_split_gives_everyone_one_risk():
    frame = pd.DataFrame({"x": 1.5, "event": [0, 0, 0, 1] * 20})

    model = fit_trees(frame, numeric="x").model

    assert risks(model, y=[1, 2]) == pytest.approx([0.25, 0.25], abs=0.01)
    assert sinepost.predict(model, {}, contributors=1)["contributor_1"] is None


def test_terms_make_the_columns_that_they_name():
    variables = [
        Variable(name="hour", kind="time"),
        Variable(name="past", kind="multiple", levels=["a", "b", "c"]),
    ]
    terms = [
        Term(variable="hour", kind="band", lower=1380, upper=480),
        Term(variable="past", kind="level", levels=["a", "b"]),
        Term(variable="hour", fill=7),
        Term(variable="past", kind="missing"),
    ]
    patients = pd.DataFrame({"hour": [0, 480, 1380, None], "past": ["a; b", "c", "z", None]})

    assert design_matrix(patients, terms, variables).toarray().tolist() == [
        [1, 1, 0, 0],
        [0, 0, 480, 0],
        [1, 0, 1380, 1],
        [0, 0, 7, 1],
    ]


def test_brackets_in_levels_are_kept_and_stay_distinct():
    levels = ["<92%", ">92%", "[not recorded]"]
    frame = pd.DataFrame({"sats": levels * 40, "event": [1, 0, 0] * 40})

    model = fit_trees(frame, categorical="sats").model

    assert set(model.inputs[0].levels) == set(levels)
    assert (risks(model, sats=levels) > 0.5).tolist() == [True, False, False]


def test_a_level_alone_keeps_its_code_and_an_unseen_one_is_never_silent():
    frame = pd.DataFrame({"complaint": ["fall", "pain"] * 40, "event": [0, 1] * 40})
    model = fit_trees(frame, 100, categorical="complaint").model

    assert risks(model, complaint=["pain"]) == pytest.approx([0.95], abs=0.03)
    burn = sinepost.predict(model, {"complaint": "burn"})
    assert burn["risk"] is None
    assert "complaint: a level that is new" in burn["risk_notes"]


def test_a_measured_zero_is_not_missing_by_any_route():
    frame = pd.DataFrame({"pain": [0, 5, np.nan] * 40, "event": [1, 0, 0] * 40})
    model = fit_trees(frame, 100, numeric="pain").model

    zero, five, missing = risks(model, pain=[0, 5, np.nan])

    assert zero == pytest.approx(0.976, abs=0.02) and max(five, missing) < 0.05
    assert sinepost.predict(model, {"pain": "0"})["risk"] == zero
    assert set(risks(model, pain=np.zeros(2_000))) == {zero}  # enough for XGBoost to be used


def test_risks_are_not_inflated_for_a_rare_outcome():
    frame = small_cohort(rows=2000, base=-2.2)

    model = fit_trees(frame, numeric=["age", "pulse"], categorical="complaint").model

    mean = sinepost.predict(model, frame)["risk"].mean()
    assert frame["event"].mean() < 0.13
    assert mean == pytest.approx(frame["event"].mean(), abs=0.01)


def test_shuffling_the_training_rows_leaves_the_model_as_it_was():
    frame, settings = small_cohort(rows=600, hospitals=1), {"eliminate": {"enabled": False}}

    first, second = (validate(rows, **settings).model for rows in (frame, frame[::-1]))

    assert first.to_bytes() == second.to_bytes()


def test_a_value_on_a_split_takes_xgboosts_branch():
    frame = pd.DataFrame({"t": [36.5, 37.2] * 40, "event": [0, 1] * 40})
    model = fit_trees(frame, 1, {"eta": 0.3}, numeric="t").model

    assert model.score.trees[0].threshold[0] > 37.2
    assert risks(model, t=[37.2, 37.19999]) == pytest.approx([0.633, 0.367], abs=5e-4)
    assert sinepost.predict(model, {"t": 37.2})["risk"] == pytest.approx(0.633, abs=5e-4)


@pytest.mark.parametrize("yes, no", [(True, False), ("TRUE", "FALSE"), ("y", "N"), (1.0, 0.0)])
def test_true_and_false_keep_their_points_and_names_match_exactly(yes, no):
    variables = [
        Variable(name="fall", kind="number", indicator=True),
        Variable(name="fall_history", kind="category", levels=["0", "1"]),
    ]
    terms = [Term(variable="fall"), Term(variable="fall_history", kind="level", levels=["1"])]
    model = ModelFile.of(Points(terms=terms, coefficients=[2, 1], intercept=0, slope=1), variables)
    patients = pd.DataFrame({"fall_history": [yes, no, yes, no], "fall": [yes, yes, no, no]})

    scored = sinepost.predict(model, patients)

    assert scored["points"].tolist() == [3, 2, 1, 0]
    assert scored["risk"].tolist() == expit([3.0, 2, 1, 0]).tolist()
    assert [sinepost.predict(model, p)["points"] for p in patients.to_dict("records")] == [
        3,
        2,
        1,
        0,
    ]


def damaged(tmp_path, *path, value):
    fields = place = json.loads(finished("trees").to_bytes())
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(fields))
    return tmp_path / "model.json"


TREE = ("score", "trees", 0)


@pytest.mark.parametrize(
    "path, value, message",
    [
        ((*TREE, "left", 1), 0, "numbered level by level"),
        ((*TREE, "left", 0), 9999, "numbered level by level"),
        ((*TREE, "term", 0), 9999, "a term that the model does not have"),
        ((*TREE, "term", 0), -1, "should have a term"),
        ((*TREE, "value"), [0], "of one length"),
        ((*TREE, "value", 3), float("nan"), "not JSON"),
        ((*TREE, "threshold", 0), 1e300, "threshold.0"),
        (("score", "terms", 0, "variable"), "other", "not an input"),
        (("score", "kind"), "pickle", "damaged at score"),
        (("version",), 2, "Install a newer sinepost"),
        (("format",), "other", "not a model file"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, path, value, message):
    with pytest.raises(InputError, match=message):
        sinepost.load_model(damaged(tmp_path, *path, value=value))


@pytest.mark.parametrize("content", [b"", b"\x80\x04pickle", b"[" * 100_000, b'{"format": "sine'])
def test_what_is_not_json_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)

    with pytest.raises(InputError, match="not a model file"):
        sinepost.load_model(tmp_path / "model.json")


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "model.json").open("wb") as file:
        file.truncate(loading.MAX_BYTES + 1)

    with pytest.raises(InputError, match="the limit for a model file"):
        sinepost.load_model(tmp_path / "model.json")


def test_any_change_to_a_tree_is_refused_or_xgboost_agrees_with_the_walk(tmp_path):
    draw, predictors, loaded = random.Random(0), fitted().cohort.predictors[:50], 0
    for _ in range(100):
        place = (draw.choice(["left", "term", "threshold", "value"]), draw.randrange(5))
        value = draw.choice([-2, -1, 0, 1, 3, 5, 2**31, 0.5, 1e30, -1e-45, None])
        try:
            model = sinepost.load_model(damaged(tmp_path, *TREE, *place, value=value))
        except InputError:
            continue
        loaded += 1
        by_xgboost = booster_of(model.score).inplace_predict(model.layouts[0].matrix(predictors))
        assert np.array_equal(by_xgboost, model.linear_predictor(predictors))
    assert 10 < loaded < 90
