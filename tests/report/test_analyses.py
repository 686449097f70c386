"""Sentences of the further analyses that hold for some studies and not for others."""

import numpy as np
import pandas as pd
import pytest
from streams import stream, update

import sinepost
from sinepost.report.sections import triage as triage_section
from sinepost.report.sections import update as update_section
from sinepost.report.sections.triage_words import data_needed
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.study.update import Update

QUICK = {"repeats": 2, "bootstraps": 10, "test_events": 40, "search": {"candidates": 1, "folds": 2}}


@pytest.fixture(scope="module")
def updated():
    return {f"update/{name}": table for name, table in update(stream()).tables.items()}


def updating(tables, **account):
    settings = {"update": Update(model="tmacs").model_dump(mode="json")}
    return update_section.section(Sources(tables, Account(title="", analyses=settings, **account)))


def simulated(predictors):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(3000, predictors))).add_prefix("x")
    names, died = list(frame), frame["x0"] + random.normal(size=3000) > 1
    found = sinepost.triage(
        frame.assign(died=died), outcome="died", numeric=names, events_per_parameter=[5], **QUICK
    )
    tables = {f"triage/{name}": table for name, table in vars(found).items()}
    return triage_section.section(Sources(tables, Account(title="", analyses={"triage": QUICK})))


def test_triage_says_when_it_chose_its_predictors_and_had_few_repeats():
    few, many = simulated(2), simulated(8)

    assert "forward selection" in many.methods["Simulated triage"]
    assert "forward selection" not in few.methods["Simulated triage"]
    assert any("only 2 times" in concern for concern in few.concerns)
    assert "trauma" not in str([getattr(block, "note", "") for block in few.blocks])


def test_the_data_needed_are_said_once_for_learners_that_agree():
    def said(*enough):
        sizes = {"events_per_parameter": [10, 25] * 2, "training": [571, 1428] * 2}
        learners = ["logistic", "logistic", "xgboost", "xgboost"]
        return data_needed(pd.DataFrame(sizes | {"learner": learners, "enough": enough}))

    assert "regression and XGBoost came near the best discrimination with about 570" in said(
        True, False, True, False
    )
    assert "Logistic regression did not come" in said(False, False, True, False)
    assert "neither learner" in said(False, False, False, False)


def test_a_kept_update_that_did_worse_than_no_change_is_a_concern(updated):
    def is_raised(brier, c):
        table = updated["update/comparison"]
        table = table.assign(brier_difference_lower=brier, c_difference_upper=c)
        return "clearly worse" in str(updating(updated | {"update/comparison": table}).concerns)

    assert is_raised(0.001, 0.01)
    assert is_raised(-0.001, -0.01)
    assert not is_raised(-0.001, 0.01)


def test_the_moves_that_are_warned_of_follow_the_dangerous_error(updated):
    moves = pd.DataFrame(
        {"from_band": ["low", "high"], "to_band": ["high", "low"], "steps": [1, -1]}
    ).assign(method="dynamic", n=[200, 300], events=[20, 30], observed=0.1, lower=0, upper=1)
    tables = updated | {"update/reclassification": moves}

    assert "300 later patients into the lowest risk group, including 30 with" in str(
        updating(tables).concerns
    )
    assert "200 later patients into a higher risk group, including 180 without" in str(
        updating(tables, danger="false_positive").concerns
    )


def test_drift_is_not_mistaken_for_the_main_models(updated):
    assert "not the main model" in updating(updated).findings["Drift"]
    assert "not the main model" not in updating(updated, model=None).findings["Drift"]
