"""What is left after hiding must be true, and worth reading."""

import pandas as pd
import pytest
from planted import SIZES, controlled, planted, private_tables


@pytest.fixture(scope="module")
def private():
    """Only three of the events at DALTON, and three of those with a cut, are flagged."""
    frame = planted()
    for own in (frame["cluster"] == "DALTON", frame["complaint"] == "cut"):
        flagged = frame.index[own & (frame["outcome"] == 1) & (frame["risk"] >= frame["threshold"])]
        frame.loc[flagged[3:], "risk"] = 0.3
    return private_tables(frame)


def test_a_groups_errors_are_those_of_the_patients_in_its_row_of_measures(private):
    tables = controlled(private, round_to=1).tables
    groups, errors = tables["evaluate/groups"], tables["evaluate/group_errors"]

    assert list(errors["level"]) == list(groups["level"])
    non_events = errors["false_positives"] + errors["true_negatives"]
    shown = non_events.notna()
    assert shown.any()
    assert list(non_events[shown]) == list((groups["n"] - groups["events"])[shown])


@pytest.mark.parametrize(
    ("table", "column", "name"), [("errors", "cluster", "DALTON"), ("group_errors", "level", "cut")]
)
def test_few_true_positives_leave_the_dangerous_error_shown(private, table, column, name):
    exact, shown = (
        tables[f"evaluate/{table}"].set_index(column).loc[name]
        for tables in (private, controlled(private).tables)
    )

    assert 0 < exact["true_positives"] < 8
    assert shown[["true_positives", "false_negatives", "false_discovery_rate", "n"]].isna().all()
    assert shown["false_positive_rate"] == pytest.approx(exact["false_positive_rate"], abs=0.01)


def test_a_level_that_covers_for_a_rare_one_keeps_its_name_at_each_hospital():
    frame = planted()
    sex = pd.Series(["female", "male", "male"] * len(frame))[: len(frame)]
    frame["sex"] = sex.mask(frame.index < 2, "intersex").astype("category")
    table = controlled(private_tables(frame, ["sex"])).tables["describe/by_cluster"]

    assert set(table.query("variable == 'sex'")["level"]) == {
        "female and others",
        "male",
        "missing",
    }


def test_a_few_outcomes_that_rest_on_a_blank_cost_a_hospital_only_that_count(private):
    counts = {"non_urgent": 101, "urgent": 899, "unknown": 0, "linked": 1000}
    table = pd.DataFrame({"cluster": [*SIZES], "rests_on_blank": [3, 31, 31, 31, 0, 0], **counts})
    shown = controlled(private | {"outcome/by_hospital": table}).tables["outcome/by_hospital"]

    assert list(shown["share"]) == [0.1] * 4
    assert list(shown["rests_on_blank"].fillna(-1)) == [-1, -1, 30, 30]
    assert list(shown["share_without_blanks"].isna()) == [True, True, False, False]
