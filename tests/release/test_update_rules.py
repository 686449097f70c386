import json

import numpy as np
import pandas as pd
import pytest
from planted import controlled, planted, private_tables
from streams import stream, update

from sinepost.study.account import account
from sinepost.study.study import Study

CHECKS = ["Records read", "No patient id", "Not a patient of the cohort", "No date"]


@pytest.fixture(scope="module")
def cohort():
    return private_tables(planted())


@pytest.fixture(scope="module")
def private(cohort):
    largest = cohort["describe/clusters"].nlargest(2, "n")["cluster"]
    frame = stream().assign(hospital=np.resize(largest, len(stream())))
    thresholds = [round(0.1 + step / 200, 3) for step in range(40)]
    return update(frame, thresholds=thresholds, bootstraps=2).tables


@pytest.fixture(scope="module")
def released(cohort, private):
    tables = {f"update/{name}": table for name, table in private.items()}
    return controlled(cohort | tables).tables


def test_coefficients_stay_inside(private, released):
    assert {name for name in private if f"update/{name}" not in released} == {
        "coefficients",
        "paths",
    }


@pytest.mark.parametrize("name", ["overall", "periods", "clusters", "comparison", "tracking"])
def test_a_ratio_gives_back_only_the_rounded_events(private, released, name):
    exact, shown = private[name], released[f"update/{name}"]
    events = (shown["oe"] * exact["events"] / exact["oe"]).dropna()
    rounded = (exact["events"] / 5).round()[events.index] * 5

    assert len(events)
    assert list(events) == pytest.approx(list(rounded), rel=0.025)


def test_measures_other_than_the_ratio_need_25_events(private, released):
    few = private["periods"]["events"].between(8, 24)

    assert few.any()
    assert released["update/periods"].loc[few, ["c", "intercept", "brier"]].isna().all(axis=None)
    assert released["update/periods"].loc[few, "oe"].notna().any()
    assert released["update/overall"]["c"].notna().all()


def test_neighbouring_thresholds_never_differ_by_a_few_patients(private, released):
    exact, shown = private["net_benefit"], released["update/net_benefit"]
    steps = shown.groupby("method")["net_benefit"].diff().dropna().abs() * exact["n"][0]

    assert steps.max() > 8
    assert not steps.between(0.5, 8).any()
    assert (shown["net_benefit"] - exact["net_benefit"]).abs().max() * exact["n"][0] < 5.5


def test_calibration_groups_are_merged_and_none_is_lost(private, released):
    shown = released["update/calibration"]
    totals = shown.groupby("method")["events"].agg(["sum", "size"])

    assert shown["events"].min() >= 20
    assert ((totals["sum"] - private["comparison"]["events"][0]).abs() <= 2 * totals["size"]).all()
    assert (shown["lower"] < shown["observed"]).all()


def test_a_rare_event_cannot_be_had_from_the_total(cohort):
    total = cohort["describe/clusters"]["events"].sum()

    def shown(primary, secondary):
        names = {"event": ["infarction", "death", "bypass", None]}
        table = pd.DataFrame(names | {"primary": primary, "only_secondary": secondary})
        found = controlled(cohort | {"cohort/events": table}).tables["cohort/events"]
        return list(found["primary"].notna())

    assert shown([total - 33, 3, 30, total], [2, 0, 0, 2]) == [True, False, False, True]
    assert shown([total - 62, 30, 30, total - 2], [2, 0, 0, 2]) == [False] * 4


@pytest.mark.parametrize(
    ("records", "hidden"),
    [
        ([900, 3, 200, 0], [False, True, False, False]),
        ([203, 3, 200, 0], [False, True, True, False]),
        ([203, 0, 200, 0], [False, False, True, False]),
    ],
)
def test_a_few_linked_records_cannot_be_had_from_the_total(cohort, records, hidden):
    table = pd.DataFrame(
        {"source": "a.csv", "check": CHECKS * 2, "records": [*records, 500, 0, 50, 10]}
    )

    found = controlled(cohort | {"cohort/record_quality": table}).tables["cohort/record_quality"]

    assert np.array_equal(found["records"].isna(), [*hidden, *[False] * 4])


def test_a_typed_equation_is_not_in_the_account():
    equation = {"intercept": -3.217, "categorical": {"bite": {"none": 0, "adder": 1.5}}}
    cohort = {"file": "a.csv", "outcome": "died", "time": "arrived"}
    settings = {"name": "a", "cohort": cohort, "model": "none", "update": {"equation": equation}}

    told = json.dumps(account(Study.model_validate(settings)))

    assert "false_alarm_rate" in told
    assert "adder" not in told
    assert "3.217" not in told
