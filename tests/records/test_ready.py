import pandas as pd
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


def build(frame=VISITS, numeric=("age",), possible=None, **columns):
    settings = CohortColumns(**{"outcome": "died", "cluster": "site", "key": "id"} | columns)
    return ready_cohort(
        table_of_frame(frame, "visits"), settings, Predictors(numeric=numeric), possible
    )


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


def visits(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(id=frame.index.map("{:03}".format), died=0, site=frame.get("site", "A"))


def test_impossible_values_are_blanked_and_counted():
    frame = visits(
        temp=[368, *[36.8] * 199], lactate=[-1, 30, *[2] * 198], hr=[23, 999, *[9] * 198]
    )

    cohort = build(frame, ["temp", "lactate", "hr"], {"LACTATE": (0, 30)})

    # This `hr` is the hour, so a pulse's range is not its range.
    assert cohort.predictors[:2].fillna(0).to_numpy().tolist() == [[0, 0, 23], [36.8, 30, 999]]
    assert cohort.adjustments[["column", "reason", "count"]].to_numpy().tolist() == [
        ["lactate", "outside 0 to 30, so blanked", 1],
        ["temp", "outside 20 to 45, so blanked", 1],
    ]


def test_a_dirtier_column_is_cleaned_no_less():
    cohort = build(visits(temp=[368, 98.6, 3.7, *[36.8] * 7]), ["temp"])

    assert cohort.predictors["temp"].isna().tolist() == [True] * 3 + [False] * 7


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("glucose", [72, *[6.1] * 199]),
        ("glucose", [400, 130, *[90] * 8]),
        ("gcs", [1, 2, *[6] * 298]),
        ("age", [150, 130, *[30] * 8]),
        ("pulse", [-1.5, *[0.2] * 199]),
        ("pulse", [0, 240, *[140] * 8]),
    ],
    ids=["hyperosmolar", "mg/dL", "motor score", "months", "standardised", "infants"],
)
def test_good_values_under_a_familiar_name_are_kept(name, values):
    assert build(visits(**{name: values}), [name]).predictors[name].tolist() == values


def test_a_common_code_for_no_value_is_blanked():
    cohort = build(visits(pulse=[999, 999, 999, 72, 99]), ["pulse"])

    assert cohort.predictors["pulse"].fillna(0).tolist() == [0, 0, 0, 72, 99]


def test_another_unit_keeps_its_values_unless_a_range_is_declared():
    frame = visits(temp=[98.6, 101.2, 37])

    assert build(frame, ["temp"]).predictors["temp"].notna().all()
    with pytest.raises(InputError, match="Most values of temp are outside 30 to 45"):
        build(frame, ["temp"], {"temp": (30, 45)})


def test_a_hospital_has_its_commonest_spelling_in_any_order_of_rows():
    names = [
        "North.",
        "North",
        "North",
        "NORTH",
        "St. Anne's",
        "st annes",
        "1.1",
        "11",
        "A-1",
        "A1",
    ]
    frame = visits(site=names, age=50)

    for rows in (frame, frame[::-1]):
        cohort = build(rows)
        assert cohort.rows["cluster"].tolist() == ["North"] * 4 + ["St. Anne's"] * 2 + names[6:]
        assert cohort.adjustments["count"].tolist() == [3]


def test_the_case_of_a_hospitals_name_changes_no_key():
    frame = visits(site=["North", "south"], age=[50, 60])
    capitals = frame.assign(site=frame["site"].str.upper())

    assert build(frame, key=None).rows["key"].equals(build(capitals, key=None).rows["key"])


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
