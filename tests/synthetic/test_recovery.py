"""The pipeline must find, in the files alone, what the generator knows to be true."""

from types import SimpleNamespace

import pandas as pd
import pytest

import sinepost
from sinepost.features.missingness import screen_predictors
from sinepost.records.preparation import prepare
from sinepost.records.problems import Problems
from sinepost.study.loading import load_study
from sinepost.synthetic.assessments import EVENT_ONLY
from sinepost.synthetic.cohort import synthetic_cohort

LAYOUTS = {
    "dars": {},
    "dars with faults, in 3 files": {"faults": True, "ed_files": 3},
    "hes": {"ed_layout": "hes"},
    "hes with faults": {"ed_layout": "hes", "faults": True},
    "ncdr": {"ed_layout": "ncdr"},
    "ncdr with faults": {"ed_layout": "ncdr", "faults": True},
    "ncdr_wide": {"ed_layout": "ncdr_wide"},
    "ncdr_wide with faults": {"ed_layout": "ncdr_wide", "faults": True},
    "sus, sections": {"ed_layout": "sus", "ambulance_layout": "sections"},
    "sus, sections with faults": {
        "ed_layout": "sus",
        "ambulance_layout": "sections",
        "faults": True,
    },
}


def analysed(folder, overrides=None, **settings):
    study_file = sinepost.synth(folder, **{"records": 5_000, "variables": 60} | settings)
    study = load_study(study_file, overrides)
    made = prepare(study, problems := Problems())
    problems.raise_any()
    read, linked, cohort = made.ingested, made.linked, made.cohort
    truth = pd.read_csv(folder / "synthetic_truth.csv", dtype={"attendance": "str"})
    found = zip(
        read.records["key"].take(linked["record"]),
        read.attendances["record"].take(linked["attendance"]),
        strict=True,
    )
    return SimpleNamespace(study=study, truth=truth, links=dict(found), cohort=cohort)


def true_links(truth):
    return truth.set_index("key")["attendance"].dropna().to_dict()


def assert_rows_are_true(run):
    columns = ["key", "cluster", "outcome"]
    expected = run.truth.query("in_cohort == 1").sort_values("key", ignore_index=True)
    assert len(expected) > 100
    pd.testing.assert_frame_equal(run.cohort.rows[columns], expected[columns], check_dtype=False)


def comparable(predictors):
    """Spell categories one way, and give a drug the same column whichever way it was recorded."""
    columns = {}
    for name, column in predictors.items():
        if column.dtype == "category":
            column = column.astype("str").str.lower().replace({"true": "1", "false": "0"})
        if name in EVENT_ONLY:
            column = column.fillna("none")
        if name.startswith("idadrugname") or column.dtype != "str":
            column = column.astype("float32")
        columns[name.replace("=", "_").replace(" ", "_")] = column
    return pd.DataFrame(columns).sort_index(axis="columns")


@pytest.fixture(scope="module", params=LAYOUTS)
def run(request, tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("extracts"), **LAYOUTS[request.param])


def test_links_are_exactly_the_true_ones(run):
    assert run.links == true_links(run.truth.query("linkable == 1"))


def test_the_cohort_has_the_true_members_hospitals_and_outcomes(run):
    assert_rows_are_true(run)


def test_every_layout_gives_the_predictors_that_the_crews_recorded(run):
    true = synthetic_cohort(run.truth["in_cohort"].sum())
    frame = true.frame.sort_values("id", ignore_index=True)
    expected = comparable(frame[true.numeric + true.categorical])

    assert (expected["previous_contact_24h"] == "1").sum() > 25
    assert run.cohort.rows["patient"].equals(frame["patient"])
    pd.testing.assert_frame_equal(comparable(run.cohort.predictors), expected)


def test_every_record_is_in_the_cohort_or_counted_out(run):
    flow = run.cohort.flow.query("source == 'ambulance'")

    assert len(run.truth) in flow["remaining"].tolist()
    assert flow["remaining"].iloc[0] - flow["removed"].sum() == run.truth["in_cohort"].sum()


@pytest.mark.parametrize("ed_layout", ["dars", "sus"])
def test_incident_numbers_find_true_links_even_without_a_person_id(tmp_path, ed_layout):
    run = analysed(tmp_path, {"linkage": {"by": "incident"}}, ed_layout=ed_layout, faults=True)

    assert run.links.items() <= true_links(run.truth).items()
    assert len(run.links) > 1.15 * run.truth["linkable"].sum()


@pytest.mark.parametrize("ed_layout", ["dars", "hes", "sus"])
def test_a_hospital_that_submits_no_investigations_stays_out(tmp_path, ed_layout):
    run = analysed(tmp_path, ed_layout=ed_layout, unsubmitted_investigations=True)

    assert_rows_are_true(run)
    assert run.cohort.rows["cluster"].nunique() == 15


def test_60_of_500_variables_pass_the_missingness_rule(tmp_path):
    run = analysed(tmp_path, variables=500)

    variables, decisions = screen_predictors(run.cohort.predictors, run.study.missingness)

    assert (len(variables), len(decisions)) == (60, 500)
