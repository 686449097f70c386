import numpy as np
import pandas as pd
import pytest
from cohorts import small_cohort

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.ready import open_ready_cohort, ready_cohort
from sinepost.study.cohort import ReadyCohort
from sinepost.study.groups import Groups
from sinepost.study.predictors import Predictors
from sinepost.study.sample_size import SampleSize
from sinepost.validation.describe import describe_cohort
from sinepost.validation.grouping import find_groups, with_unknown
from sinepost.validation.sample_size import count_parameters, judge_sample_size

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def frame():
    frame = small_cohort(rows=600, hospitals=3).rename(columns={"sex": "Gender"})
    frame["IMD 2019 decile"] = np.where(frame.index % 9, frame.index % 10 + 1, None)
    frame["age"] = frame["age"].astype(int).astype(str).mask(frame["age"] >= 90, "very old")
    frame.loc[frame["hospital"] == "H01", "pulse"] = np.nan
    return frame


@pytest.fixture(scope="module")
def source(frame, tmp_path_factory):
    frame.to_csv(file := tmp_path_factory.mktemp("cohort") / "visits.csv", index=False)
    settings = ReadyCohort(file=file, outcome="event", cluster="hospital", key="id")
    predictors = Predictors(numeric="pulse", categorical="complaint")
    cohort = ready_cohort(open_ready_cohort(settings, predictors), settings, predictors)
    return FurtherColumns(settings, predictors, cohort.rows, cohort.predictors, cohort.background)


def groups_of(source, settings):
    found = find_groups(source, Groups.model_validate(settings))
    return {group.name: with_unknown(group.levels) for group in found}


def test_the_usual_groups_are_found_though_none_is_a_predictor(source, frame):
    groups = groups_of(source, {})

    assert list(groups) == ["age", "sex", "deprivation"]
    assert list(groups["age"].cat.categories) == [
        "18 to 39",
        "40 to 64",
        "65 to 84",
        "85 and over",
        "very old",
        "unknown",
    ]
    assert list(groups["deprivation"].cat.categories) == [*map(str, range(1, 11)), "unknown"]
    assert list(groups["sex"]) == list(frame["Gender"])
    assert list(groups["deprivation"] == "unknown") == list(frame["IMD 2019 decile"].isna())


def test_a_declared_number_is_banded_at_its_edges_or_in_fifths(source, frame):
    groups = groups_of(source, [{"column": "PULSE", "edges": ["100", "60"]}, "noise"])

    assert list(groups["PULSE"] == "60 to 99") == list(frame["pulse"].between(60, 99))
    assert groups["noise"].value_counts().drop("unknown").between(90, 150).tolist() == [True] * 5


def test_a_declared_group_replaces_the_usual_one_of_its_name(source):
    assert "fall" in set(groups_of(source, [{"column": "complaint", "name": "sex"}])["sex"])
    assert groups_of(source, {"usual": False}) == {}


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ("nowhere", "nowhere"),
        ("person", "different values"),
        ({"column": "Gender", "edges": 1}, "holds no numbers"),
        ({"column": "complaint", "edges": 1}, "numeric one"),
    ],
)
def test_a_column_that_cannot_make_groups_is_refused(source, group, message):
    with pytest.raises(InputError, match=message):
        groups_of(source, [group])


def test_the_description_matches_plain_sums(source, frame):
    tables = describe_cohort(source.rows, source.predictors, find_groups(source, Groups()))
    overall = tables["characteristics"]
    pulse, events = overall.query("kind == 'number'").iloc[0], frame.query("event == 1")
    falls = tables["by_cluster"].query("level == 'fall'")["share"]
    medians = tables["by_cluster"].query("kind == 'number'")["median"]
    never = tables["missingness"].query("never_recorded")

    expected = events["pulse"].describe()[["count", "mean", "std", "25%", "75%"]]
    found = pulse[["events", "mean_events", "sd_events", "q1_events", "q3_events"]]
    assert list(found) == pytest.approx(list(expected))
    shares = events["complaint"].value_counts(normalize=True).sort_index()
    assert list(overall.query("variable == 'complaint'")["share_events"][:-1]) == pytest.approx(
        list(shares)
    )
    np.testing.assert_allclose(
        falls, (frame["complaint"] == "fall").groupby(frame["hospital"]).mean()
    )
    np.testing.assert_allclose(medians, frame.groupby("hospital")["pulse"].median())
    assert never[["cluster", "variable"]].to_numpy().tolist() == [["H01", "pulse"]]


def test_a_study_is_judged_against_its_own_parameters_and_prevalence():
    variables = [
        Variable(name="a", kind="number"),
        Variable(name="b", kind="category", levels=tuple("abcdefghijklmnopqrst")),
    ]
    outcome = pd.Series([1] * 300 + [0] * 700)
    table = judge_sample_size(
        outcome, count_parameters(variables, "xgboost"), SampleSize(r2=0.1029)
    )

    assert table[["required", "met"]].to_numpy().tolist() == [
        [1648, False],
        [528, True],
        [323, True],
    ]


@pytest.mark.parametrize("main_model", [None, "external", "logistic", "points"])
def test_parameters_that_were_not_counted_are_judged_only_if_given(main_model):
    outcome = pd.Series([0, 1] * 50)
    counted = count_parameters([Variable(name="age", kind="number")], main_model)

    assert judge_sample_size(outcome, counted, SampleSize()).empty
    assert (judge_sample_size(outcome, counted, SampleSize(parameters=9))["parameters"] == 9).any()
