"""The methods say what ran, and the checklists tick only what the report holds."""

import json

import pandas as pd
import pytest
from predictions import simulated
from reports import block, changed, sources_for, words

from sinepost.study.account import account
from sinepost.study.study import Study

READY = {
    "name": "a",
    "cohort": {"file": "secret/a.csv", "outcome": "died"},
    "predictors": {"numeric": "age"},
}
EXTRACTS = READY | {
    "cohort": None,
    "extracts": {"ambulance": {"file": "a.csv"}, "emergency": {"file": "b.csv"}},
}


def account_of(study=READY, **settings):
    return account(Study.model_validate(study | settings))


@pytest.fixture(scope="module")
def sources():
    return sources_for(simulated([800] * 4), **account_of())


def ticked(sources, checklist="tripod-ai"):
    return {row[0].text for row in block(sources, checklist).rows if "☑" in row[2].text}


def test_what_only_an_author_can_supply_is_never_ticked(sources):
    authors = ("1", "2", "3", "4", "17", "18", "19", "25", "26")
    assert not [item for item in ticked(sources) if item.rstrip("abcdef–") in authors]
    assert {"10", "12d", "14", "20a", "21", "23a", "23b"} <= ticked(sources)
    assert {"5", "13a", "13b"} <= ticked(sources, "tripod-cluster")


@pytest.mark.parametrize(
    ("table", "items"),
    [
        ("evaluate/groups", {"14", "23a"}),
        ("describe/sample_size", {"10"}),
        ("describe/dates", {"5b"}),
    ],
)
def test_an_item_loses_its_tick_with_its_table(sources, table, items):
    assert ticked(sources) - ticked(changed(sources, {table: pd.DataFrame()})) == items


def test_updating_is_ticked_only_if_there_was_some(sources):
    choices = sources.tables["fit/choices"]
    capped = changed(sources, {"fit/choices": choices.assign(threshold=0.3)})
    recalibrated = changed(
        sources,
        {"fit/choices": choices.assign(intercept=0.1, slope=0.9)},
        decision={"recalibrate": "logistic"},
    )
    assert ticked(capped) == ticked(sources)
    assert ticked(recalibrated) - ticked(sources) == {"12f", "24"}


def test_one_hospital_gets_no_checklist_for_clusters():
    alone = sources_for(simulated([800]), **account_of())
    assert block(alone, "tripod-cluster") is None
    assert ticked(alone).isdisjoint({"12d", "23b"})


def test_the_methods_follow_the_settings(sources):
    def said(study=READY, **settings):
        return words(changed(sources, **account_of(study, **settings)))

    assert "elimination, run within each model’s training records" in said()
    assert "elimination, run once, on the whole cohort" in said(method="protocol")
    assert "Recursive elimination, run" not in said(eliminate={"enabled": False})
    assert "within 4 hours after the incident" in said(EXTRACTS, linkage={"window_hours": 4})
    assert "and changes to blanks" in said(EXTRACTS, outcome={"blanks": "urgent"})
    regression = " ".join(account_of(model="lasso")["methods"].values())
    assert "lasso penalty" in regression
    assert "tree" not in regression


def test_only_extracts_speak_of_avoidable_attendances():
    assert "avoidable" not in json.dumps(account_of())
    assert account_of()["danger"] is None
    assert account_of(EXTRACTS)["non_events"] == "who needed the hospital"


def test_the_account_names_no_folder_and_no_included_category():
    cohort = READY["cohort"] | {"include": {"column": "site", "values": "secret ward"}}
    assert "secret" not in json.dumps(account_of(cohort=cohort, report={"beside": "secret/b"}))
