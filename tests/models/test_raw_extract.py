import numpy as np
import pandas as pd
import pytest
from finished import fit_cohort
from tables import table

import sinepost
from sinepost.features.inputs import Input
from sinepost.features.missingness import screen_predictors
from sinepost.features.terms import Term
from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_extract
from sinepost.models.sums import Points
from sinepost.records.ambulance import read_ambulance
from sinepost.records.cohort import assemble_cohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.loading import load_study


@pytest.mark.parametrize("settings", [{}, {"ambulance_layout": "sections", "faults": True}])
def test_a_raw_extract_is_prepared_as_it_was_for_training(tmp_path, settings):
    study = load_study(sinepost.synth(tmp_path, records=1500, variables=60, **settings))
    extract = study.extracts.ambulance
    read = read_ambulance(extract, study.predictors)
    predictors = read.predictors.apply(lambda c: c.astype("float32") if c.dtype == bool else c)
    outcome = np.random.default_rng(0).random(len(predictors)) < 0.3
    rows = read.records[["key"]].assign(cluster="a", outcome=outcome)
    cohort = assemble_cohort(rows, predictors, read.flow)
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


def echo(term, **fields):
    """A model whose points are one term's value."""
    score = Points(terms=[term], coefficients=[1], intercept=0, slope=0.01)
    model = ModelFile.of(score, [Input(name=term.variable, **{"kind": "number"} | fields)])
    return with_extract(
        model, AmbulanceExtract(file="x", missing_in={"unused": "9"}), Eligibility()
    )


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
    model = echo(Term(variable="previous_contact_24h", fill=-1))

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


def test_an_item_that_nobody_in_the_file_had_was_not_given():
    model = echo(Term(variable="idadrugname=oxygen"), indicator=True)

    assert points(model, CALLS[:4]) == [0, 1, 1, 0]
    assert points(model, CALLS[:1]) == [0]


def test_a_list_gathers_the_items_of_a_records_rows():
    term = Term(variable="idadrugname", kind="level", levels=["oxygen"])

    assert points(echo(term, kind="multiple", levels=["oxygen"]), CALLS[:4]) == [0, 1, 1, 0]
