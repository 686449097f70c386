import numpy as np
import pandas as pd
import pytest
from finished import fit_cohort
from tables import table

import sinepost
from sinepost.features.extracts import read_cohort
from sinepost.features.inputs import Input
from sinepost.features.missingness import screen_predictors
from sinepost.features.terms import Term
from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_extract
from sinepost.models.sums import Points
from sinepost.records.adjustments import Adjustments
from sinepost.records.ambulance import read_ambulance
from sinepost.records.cohort import assemble_cohort
from sinepost.records.further_columns import FurtherColumns
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import AmbulanceExtract, Extracts
from sinepost.study.loading import load_study
from sinepost.study.predictors import Predictors


@pytest.mark.parametrize("settings", [{}, {"ambulance_layout": "sections", "faults": True}])
def test_a_raw_extract_is_prepared_as_it_was_for_training(tmp_path, settings):
    study = load_study(sinepost.synth(tmp_path, records=1500, variables=60, **settings))
    extract = study.extracts.ambulance
    read = read_ambulance(extract, study.predictors)
    predictors = read.predictors.apply(lambda c: c.astype("float32") if c.dtype == bool else c)
    outcome = np.random.default_rng(0).random(len(predictors)) < 0.3
    rows = read.records[["key"]].assign(cluster="a", outcome=outcome)
    cohort = assemble_cohort(rows, predictors, read.flow, {}, Adjustments("cohort"))
    variables, _ = screen_predictors(cohort.predictors, study.missingness)
    model = with_extract(fit_cohort(cohort, variables).model, extract, study.eligibility)
    (tmp_path / "model.json").write_bytes(model.to_bytes())

    children = [child.file[0] for child in extract.children]
    scored = sinepost.predict(tmp_path / "model.json", extract.file[0], children=children)

    expected = pd.Series(model.risks(cohort.predictors), cohort.rows["key"])
    given = scored.rename(columns=str.lower).dropna(subset="risk")
    assert len(given) > 0.75 * len(scored) and len(model.inputs) > 20
    assert np.array_equal(given["risk"], expected[given["unique_epr_id"]])
    ready = sinepost.predict(model, cohort.predictors, any_population=True)["risk"]
    assert np.array_equal(ready.dropna(), expected.to_numpy()[ready.notna()])
    assert tmp_path.name.encode() not in model.to_bytes()
    if children:
        with pytest.raises(sinepost.InputError, match="Give each with --child"):
            sinepost.predict(model, extract.file[0])


def echo(term, extract=None, **fields):
    """A model whose points are one term's value."""
    score = Points(terms=[term], coefficients=[1], intercept=0, slope=0.01)
    model = ModelFile.of(score, [Input(name=term.variable, **{"kind": "number"} | fields)])
    settings = {"missing_in": {"unused": "9"}} | (extract or {})
    return with_extract(model, AmbulanceExtract(file="x", **settings), Eligibility())


CALLS = table("""
    unique_epr_id | patient_id | incdate          | pcrage | obspulsemanual | idadrugname
    a             | p1         | 2020-01-01 09:00 | 50     | 80             | aspirin
    b             | p1         | 2020-01-02 08:00 | 50     | 900            | oxygen
    b             | p1         | 2020-01-02 08:00 | 50     |                | Aspirin
    c             | p2         | 2020-01-03 09:00 | 50     | fast           |
    d             | p3         | 2020-01-03 09:00 | 6M     | 120            |
                  | p4         | 2020-01-03 09:00 | 50     | 80             |
""")


def points(model, rows):
    return sinepost.predict(model, rows)["points"].tolist()


def test_previous_contact_comes_from_the_file_or_from_a_column_of_its_own():
    model = echo(Term(variable="previous_contact_24h", fill=-1), indicator=True)

    assert points(model, CALLS[:4]) == [-1, 1, 1, 0]
    assert points(model, CALLS[1:2]) == [-1]
    assert points(model, CALLS[1:2].assign(previous_contact_24h="yes")) == [1]


def test_each_row_is_told_what_became_of_its_record():
    scored = sinepost.predict(echo(Term(variable="obspulsemanual", fill=-1)), CALLS)

    np.testing.assert_array_equal(scored["points"], [80, -1, -1, np.nan, np.nan, np.nan])
    assert scored["risk_notes"][2:].tolist() == [
        "obspulsemanual: implausible, so taken as missing",
        "obspulsemanual: unreadable or ambiguous",
        "age_years: outside the model's population",
        "no record id, or the record's rows differ in person or time",
    ]


@pytest.mark.parametrize(
    "column, bad, notes",
    [
        ("incdate", "yesterday", "a date or time: unreadable or ambiguous"),
        ("obstimecompleteduser", "2020-01-03 25:61", "a date or time: unreadable or ambiguous"),
        ("pcrage", "fifty", "age_years: needed to check the model's population"),
        ("obspulsemanual", "N", "obspulsemanual: unreadable or ambiguous"),
        ("obspulsemanual", "80,0", None),
        ("poctransported", "not yet", None),
    ],
)
def test_an_odd_cell_affects_its_own_record_alone_or_in_a_batch(column, bad, notes):
    model = echo(Term(variable="obspulsemanual"))
    usual = {"obstimecompleteduser": "2020-01-01 09:10", "poctransported": "1"}
    calls = CALLS.loc[[0, 0, 0]].assign(unique_epr_id=list("abc"), obspulsemanual="80.0", **usual)
    calls.iloc[1, calls.columns.get_loc(column)] = bad

    scored = sinepost.predict(model, calls)

    np.testing.assert_array_equal(scored["points"], [80, np.nan if notes else 80, 80])
    assert scored["risk_notes"].fillna("").tolist() == ["", notes or "", ""]
    assert sinepost.predict(model, calls.iloc[1].to_dict())["risk_notes"] == notes


def test_one_bad_cell_leaves_the_rest_of_a_yes_or_no_column_readable():
    model = echo(Term(variable="fall"), indicator=True)

    found = points(model, CALLS[:4].assign(fall=["Y", "N", "0", "maybe"]))

    np.testing.assert_array_equal(found, [1, 0, 0, np.nan])


def test_an_unreadable_age_is_not_scored_as_a_blank_one():
    calls = CALLS[:2].assign(pcrage=["fifty", "Unknown"])

    scored = sinepost.predict(echo(Term(variable="pcrage", fill=-1)), calls, any_population=True)

    np.testing.assert_array_equal(scored["points"], [np.nan, -1])


@pytest.mark.parametrize("dates", [["01/07/2019", "02/07/2019"], ["13/07/2019", "07/14/2019"]])
def test_a_doubtful_order_of_day_and_month_is_never_guessed(dates):
    calls = CALLS[:2].assign(incdate=[f"{date} 09:00" for date in dates])

    with pytest.raises(sinepost.InputError, match="date_order"):
        sinepost.predict(echo(Term(variable="obspulsemanual")), calls)


def test_a_whole_column_that_cannot_be_read_is_explained():
    with pytest.raises(sinepost.InputError, match="a count of days"):
        sinepost.predict(echo(Term(variable="pcrage")), CALLS[:2].assign(incdate=[43831, 43832]))


def test_an_infants_months_are_never_read_as_years():
    model = echo(Term(variable="pcrage"))
    infant = CALLS.iloc[0].to_dict() | {"pcrage": 23, "pcragetype": "Months"}

    assert sinepost.predict(model, infant)["risk"] is None
    assert sinepost.predict(model, infant | {"pcragetype": "Years"})["points"] == 23
    with pytest.raises(sinepost.InputError, match="no column for 'record'"):
        sinepost.predict(model, {"pcrage": 23, "pcragetype": "Months"})


def test_an_age_in_years_decides_the_population_though_it_is_no_input():
    calls = CALLS[:2].drop(columns="pcrage").assign(age_years=[50, 9])

    found = points(echo(Term(variable="obspulsemanual", fill=-1)), calls)

    np.testing.assert_array_equal(found, [80, np.nan])


def test_a_missing_code_does_not_reach_another_table_or_what_is_worked_out():
    of_a_child = {"children": {"file": "y", "missing": "80"}}
    contact = echo(Term(variable="previous_contact_24h", fill=-1), {"missing": "0"})

    assert points(echo(Term(variable="obspulsemanual"), of_a_child), CALLS[:1]) == [80]
    assert points(contact, CALLS[:4]) == [-1, 1, 1, 0]


def test_an_external_study_makes_the_inputs_as_the_models_own_did(tmp_path):
    model = echo(Term(variable="lactate"), {"observations": "lactate"})
    sets = CALLS[1:3].assign(lactate=[2, 7], obsobservationtype=["Primary", "Secondary"])
    sets.to_csv(tmp_path / "calls.csv", index=False)
    source = Extracts(ambulance={"file": tmp_path / "calls.csv"}, emergency={"file": "unused"})
    rows, nothing = pd.DataFrame({"key": ["b"]}), pd.DataFrame()
    cohort = FurtherColumns(source, Predictors(), rows, nothing, nothing)

    assert read_cohort(model.reader, cohort, model.extract).predictors["lactate"].tolist() == [2]


def test_an_item_that_nobody_in_the_file_had_was_not_given():
    model = echo(Term(variable="idadrugname=oxygen"), indicator=True)

    assert points(model, CALLS[:4]) == [0, 1, 1, 0]
    assert points(model, CALLS[:1]) == [0]


def test_a_list_gathers_the_items_of_a_records_rows():
    term = Term(variable="idadrugname", kind="level", levels=["oxygen"])

    assert points(echo(term, kind="multiple", levels=["oxygen"]), CALLS[:4]) == [0, 1, 1, 0]
