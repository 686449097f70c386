import numpy as np
import pandas as pd
import pytest
import xgboost
from cohorts import small_cohort
from finished import finished, fit_trees, fitted

import sinepost
from sinepost import InputError
from sinepost.models.description import describe_model, require_known_names
from sinepost.models.inspection import inspect_model, sacro_flags
from sinepost.records.vital_signs import well_known
from sinepost.study.variables import VariableDetails


def inputs_of(model):
    return {entry.name: entry for entry in model.inputs}


def tables_of(run, model=None):
    return inspect_model(model or run.model, run.cohort.rows, run.cohort.predictors, 0.8, seed=1)


def test_vital_signs_have_defaults_that_the_study_can_change():
    run = fitted()
    details = {"PULSE": VariableDetails(possible=(20, 250), required=True)}

    model = describe_model(run.model, run.cohort.rows, run.cohort.predictors, details)

    pulse, temp = inputs_of(model)["pulse"], inputs_of(model)["temp"]
    assert (pulse.unit, pulse.possible, pulse.required) == ("beats/min", (20, 250), True)
    assert (temp.label, temp.unit, temp.possible) == ("Temperature", "°C", (20, 45))


@pytest.mark.parametrize("name, scale", [("temp", 2.66), ("spo2", 0.025), ("hr", 0.3)])
def test_a_default_is_not_forced_on_another_unit(name, scale):
    frame = fitted().frame.assign(**{name: fitted().frame["temp"] * scale})

    model = fit_trees(frame, numeric=name).model

    assert (model.inputs[0].unit, model.inputs[0].possible) == ("", None)
    assert sinepost.predict(model, frame)["risk"].notna().all()


def test_the_care_records_columns_have_labels():
    names = ["idadrugname=aspirin", "obsAVPU_next", "obspulsemanual"]

    labels = [well_known(name).label for name in names]

    assert labels == ["Drug given: aspirin", "Consciousness (AVPU), repeated", "Pulse"]


def test_a_misspelt_variable_is_refused():
    with pytest.raises(InputError, match="'plse'"):
        require_known_names({"plse": VariableDetails(), "AGE": VariableDetails()}, ["age", "pulse"])


def test_the_file_gives_away_no_extreme_value_or_rare_level():
    frame = small_cohort()
    frame.loc[0, ["age", "complaint"]] = [117, "bitten by a tiger"]

    model = fit_trees(frame, numeric="age", categorical="complaint").model

    assert inputs_of(model)["age"].seen == (18, 99)
    assert b"tiger" not in model.to_bytes()


def test_a_frequent_callers_level_is_as_rare_as_any_one_persons():
    frame = small_cohort().assign(person=lambda rows: rows.index.where(rows.index >= 12, 0))
    frame.loc[:11, "complaint"] = "bitten by a tiger"
    frame.loc[12:23, "complaint"] = "stung"
    stump = {"max_depth": 1, "min_child_weight": 20}

    model = fit_trees(frame, 10, stump, categorical="complaint").model

    assert b"stung" in model.to_bytes() and b"tiger" not in model.to_bytes()


def test_trees_give_no_risk_without_a_measurement_that_nobody_lacked():
    patient = fitted().frame.iloc[0].to_dict()

    blank, hottest = (
        finished("trees").risks(fitted().cohort.predictors.assign(temp=x)) for x in (np.nan, 45.0)
    )
    answer = sinepost.predict(finished("trees"), patient | {"temp": None})

    assert np.array_equal(blank, hottest)  # which is how XGBoost would take it
    assert (answer["risk"], answer["risk_notes"]) == (None, "temp: required, but missing")


def test_leaves_count_people_not_visits():
    frame = small_cohort(rows=900).assign(person=lambda rows: rows.index % 60)
    run = fit_trees(frame, 5, numeric=["age", "pulse"])
    leaf = pd.DataFrame(run.booster.predict(xgboost.DMatrix(run.matrix), pred_leaf=True))
    people = pd.concat([frame["person"].groupby(leaf[tree]).nunique() for tree in leaf])
    pooled = [{"measure": "c", "estimate": 0.7}]

    [found] = tables_of(run, run.model.replace(validation=pooled))["leaves"].to_dict("records")

    assert (found["leaves"], found["fewest_patients"]) == (len(people), people.min())
    assert found["small_leaves"] == (people < 10).sum() > 0
    assert found["c_gap"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    "depth, rounds, weight, flagged",
    [
        (6, 100, 1, True),
        (3, 100, 1, False),
        (4, 3, 1, False),
        (4, 4, 1.5, True),
        (4, 12, 2, False),
        (4, 13, 3, True),
        (4, 62, 4, False),
        (4, 63, 6, True),
        (8, 500, 7, False),
    ],
)
def test_sacro_rule(depth, rounds, weight, flagged):
    assert (
        sacro_flags({"max_depth": depth, "rounds": rounds, "min_child_weight": weight}) is flagged
    )


def test_a_variables_contribution_is_its_mean_absolute_shapley_value():
    frame = small_cohort()
    run = fit_trees(frame, 10, {"max_depth": 1}, numeric="age", categorical="complaint")

    table = tables_of(run)["variables"].set_index("variable")

    # Stumps add up, so a Shapley value is the variable's own effect less that effect's mean.
    for name, other in [("age", {"complaint": "cut"}), ("complaint", {"age": 50.0})]:
        effect = run.model.linear_predictor(run.cohort.predictors.assign(**other))
        expected = np.abs(effect - effect.mean()).mean()
        assert table.loc[name, "contribution"] == pytest.approx(expected, abs=1e-5)
    assert table["share"].sum() == pytest.approx(1)


def test_a_points_score_lists_its_terms_and_has_no_leaves():
    tables = tables_of(fitted(), finished("points"))

    assert tables["terms"].iloc[0].tolist() == ["age", "40 to under 65", -1]
    assert tables["leaves"].loc[0, ["leaves", "sacro_flagged"]].tolist() == [0, False]
    assert len(tables["variables"]) == len(finished("points").inputs)
