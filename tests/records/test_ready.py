import pytest
from tables import table

from sinepost import InputError
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.predictors import Predictors

VISITS = table("""
    id | site | died | age | mode
    a  | rae  | yes  |  71 | Ambulance
    b  | RAE  | No   |  18 | ambulance
    c  | RAE  |      |  40 | ambulance
    d  |      | no   |  40 | ambulance
    e  | RR8  | no   |  17 | ambulance
    f  | RR8  | no   |     | ambulance
    g  | RR8  | no   |  50 | walked
""")


def build(frame=VISITS, numeric=("age",), **columns):
    settings = CohortColumns(**{"outcome": "died", "cluster": "site", "key": "id"} | columns)
    return ready_cohort(table_of_frame(frame, "visits"), settings, Predictors(numeric=numeric))


def test_every_row_is_in_the_cohort_or_counted_out():
    cohort = build(
        include=[{"column": "age", "min": 18}, {"column": "mode", "values": "AMBULANCE"}]
    )

    assert cohort.rows[["key", "cluster", "outcome"]].to_numpy().tolist() == [
        ["a", "RAE", 1],
        ["b", "RAE", 0],
    ]
    assert dict(cohort.flow.query("removed > 0")[["step", "removed"]].to_numpy()) == {
        "age is blank": 1,
        "age is under 18": 1,
        "mode is not AMBULANCE": 1,
        "No hospital": 1,
        "Outcome unknown": 1,
    }


def test_the_outcome_cannot_be_a_predictor():
    with pytest.raises(InputError, match="DIED is the outcome, so it cannot be a predictor too"):
        build(numeric=["age", "DIED"])


def test_a_pattern_passes_over_the_outcome_and_the_ids():
    assert list(build(VISITS.drop(columns="mode"), numeric=["*"]).predictors) == ["age"]


def test_a_repeated_key_is_refused_without_quoting_it():
    with pytest.raises(InputError, match="id is blank or repeats") as raised:
        build(VISITS.assign(id="secret"))

    assert "secret" not in str(raised.value)


def test_an_empty_cohort_says_where_the_rows_went():
    with pytest.raises(InputError, match="age is under 200: 6"):
        build(include={"column": "age", "min": 200})
