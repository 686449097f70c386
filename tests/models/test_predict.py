import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from calculators import PULSE, constant
from finished import KINDS, finished, fitted
from typer.testing import CliRunner

import sinepost
from sinepost import InputError
from sinepost.calculator.form import plan_form
from sinepost.cli.main import app
from sinepost.features.inputs import Input
from sinepost.features.terms import Term
from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_cohort
from sinepost.models.sums import Linear
from sinepost.readers import delimited
from sinepost.study.calculator import Calculator
from sinepost.study.cohort import ReadyCohort

PATIENT = {"age": 50, "pulse": 80, "pain": 2, "temp": 37.2, "fall": "no"}
PATIENT |= {"complaint": "cut", "ethnic": "N", "history": "I21"}
CHEST_PAIN = dict.fromkeys(["ecg_ischaemia", "crescendo_angina", "right_arm_pain", "vomiting"], 0)
CHEST_PAIN |= {"sweating": 0, "hypotension": 0}


def command(tmp_path, text, *options, model=None):
    (tmp_path / "model.json").write_bytes((model or finished("trees")).to_bytes())
    (tmp_path / "in.csv").write_text(text)
    files = [tmp_path / "model.json", tmp_path / "in.csv", "--out", tmp_path / "out.csv"]
    done = CliRunner().invoke(app, ["predict", *map(str, files), *options], catch_exceptions=False)
    return done.output, pd.read_csv(tmp_path / "out.csv")


@pytest.mark.parametrize("kind", KINDS)
def test_new_patients_are_read_as_the_training_cohort_was(kind):
    run = fitted()

    scored = sinepost.predict(finished(kind), run.frame.set_axis(range(5000, 6600)))

    assert np.array_equal(scored["risk"], finished(kind).risks(run.cohort.predictors))
    assert scored.index[0] == 5000 and list(scored)[: run.frame.shape[1]] == list(run.frame)


@pytest.mark.parametrize("kind", KINDS)
def test_a_patient_scores_the_same_alone_or_in_a_batch_however_cells_are_spelt(kind):
    spellings = {
        "age": [50, "50", " 64 ", 17, "1e1", 18.0, None, "old", True],
        "pulse": [80, 0, "NA", "", None, "80,5", "1,234", 1e40, np.float32(80.1), "inf"],
        "pain": [0, "0", 3, np.nan, "-0"],
        "temp": [37.2, "37,2", "37.200", "37,200", 36.5, '="38"', 98.6],
        "fall": ["Y", "n", True, 0, "1.0", "FALSE", 2, "t"],
        "complaint": ["cut", " Chest  Pain", "burn", None, "NULL", 3.0],
        "ethnic": ["N", "n", "A", "no", "Z"],
        "history": ["I21.9", "e11, I10", "Z99", "Z99;I21", None, ";", ["J45", "i21.0"]],
    }
    random = np.random.default_rng(0)
    patients = [
        PATIENT
        | {n: c[random.integers(len(c))] for n, c in spellings.items() if random.random() < 0.3}
        for _ in range(150)
    ]
    frame = pd.DataFrame(patients, dtype=object)

    batch = sinepost.predict(finished(kind), frame, contributors=2).drop(columns=list(frame))

    assert 30 < batch["risk"].notna().sum() < 140
    for row, patient in enumerate(patients):
        expected = batch.iloc[row].astype(object).where(batch.iloc[row].notna(), None).to_dict()
        alone = sinepost.predict(finished(kind), patient, contributors=2)
        assert alone["risk"] == expected["risk"] and alone == pytest.approx(expected), patient
    one_row = sinepost.predict(finished(kind), frame[3:4], contributors=2)
    pd.testing.assert_frame_equal(one_row[list(batch)], batch[3:4])


@pytest.mark.parametrize(
    "change, scored, notes",
    [
        ({}, True, None),
        ({"pulse": None}, True, None),
        ({"complaint": "burn"}, True, "complaint: a level that is new, or was rare in training"),
        ({"history": "I21;Z99"}, True, "history: has an item that is new, or was rare in training"),
        ({"pulse": 250}, True, "pulse: beyond the usual range"),
        ({"pulse": 301}, False, "pulse: impossible"),
        ({"fall": 2}, False, "fall: impossible"),
        ({"temp": "warm"}, False, "temp: unreadable or ambiguous"),
        ({"complaint": "1.08829E+15"}, False, "complaint: unreadable or ambiguous"),
        ({"age": 17}, False, "age: beyond the usual range; age: outside the model's population"),
        (dict.fromkeys(["pulse", "complaint", "ethnic"]), True, None),
        (
            dict.fromkeys(["pulse", "complaint", "ethnic", "fall"]),
            False,
            "too many inputs are missing",
        ),
    ],
)
def test_the_stated_rules_are_followed_and_noted(change, scored, notes):
    answer = sinepost.predict(finished("trees"), PATIENT | change)

    assert (answer["risk"] is not None, answer["risk_notes"]) == (scored, notes)
    assert (answer["flagged"] is not None) == scored


@pytest.mark.parametrize("columns", [["age", "temp"], list(PATIENT)])
@pytest.mark.parametrize("dtype", ["float32", "Float32", "float64"])
def test_a_frame_of_one_row_is_read_as_a_longer_one_whatever_its_types(columns, dtype):
    terms = [Term(variable="temp"), Term(variable="age")]
    inputs = [Input(name=term.variable, kind="number") for term in terms]
    model = ModelFile.of(Linear(intercept=0, terms=terms, coefficients=[0.01, 0.01]), inputs)
    frame = pd.DataFrame([PATIENT] * 2)[columns].astype({"temp": dtype, "age": "int32"})

    one, two = (sinepost.predict(model, rows) for rows in (frame[:1], frame))

    pd.testing.assert_frame_equal(one, two[:1], check_exact=True)


def test_an_unseen_level_scores_as_missing():
    burn, blank = (
        sinepost.predict(finished("trees"), PATIENT | {"complaint": c}) for c in ("burn", None)
    )

    assert burn["risk"] == blank["risk"] and burn["missing_inputs"] == 1


def test_a_regression_never_reads_a_blank_as_zero():
    answer = sinepost.predict(finished("linear"), PATIENT | {"temp": None})

    assert (answer["risk"], answer["risk_notes"]) == (None, "temp: required, but missing")


def test_a_criterion_on_the_outcome_is_not_asked_of_new_patients():
    include = [{"column": "ISS", "max": 75}, {"column": "age", "min": 16}]
    study = ReadyCohort(file="x", outcome="iss", outcome_over=15, include=include)

    assert [each.column for each in with_cohort(fitted().model, study).population] == ["age"]


def test_the_studys_missing_codes_and_population_travel_with_the_model():
    include = {"column": "arrival", "values": "Ambulance"}
    study = ReadyCohort(file="x", outcome="y", missing_in={"PULSE": "998"}, include=include)
    model = with_cohort(fitted().model, study)

    def notes(**change):
        return sinepost.predict(model, PATIENT | change)["risk_notes"]

    assert notes(pulse=998.0, arrival="ambulance") is None
    assert notes(arrival="walked") == "arrival: outside the model's population"
    assert notes(arrival=None) == "arrival: needed to check the model's population"
    for lacking in (PATIENT, pd.DataFrame([PATIENT] * 2)):
        with pytest.raises(InputError, match=r"no column 'arrival'.*--any-population"):
            sinepost.predict(model, lacking)
    anyone = sinepost.predict(model, PATIENT, any_population=True)
    assert anyone["risk_notes"] == "arrival: absent, so the population was not checked"
    assert sinepost.predict(model, PATIENT | {"arrival": "walked"}, any_population=True)["risk"]


def test_a_missing_code_is_known_in_a_column_that_only_decides_the_population():
    adults = {"column": "Years", "min": 18}
    cohort = ReadyCohort(file="x", outcome="y", include=adults, missing_in={"years": ["999"]})
    model = with_cohort(constant(0.3, [PULSE]), cohort)
    patients = pd.DataFrame({"pulse": 80, "years": [40, 999, 17]})

    scored = sinepost.predict(model, patients)

    assert scored["risk"].notna().tolist() == [True, False, False]
    assert scored["risk_notes"][1] == "Years: needed to check the model's population"
    assert sinepost.predict(model, {"pulse": 80, "years": 999})["risk"] is None
    assert plan_form(model, Calculator(), {}, model.population)[0].missing_codes == [999]


def test_a_frame_of_one_row_keeps_its_many_other_columns():
    model = constant(0.3, population=[{"column": "stay", "max": 5}])
    others = {f"other {number}": ["a", "b"] for number in range(100)}
    frame = pd.DataFrame({**others, "AGE": 50, "stay": [1, 9], "pulse": np.float32([80, 81])})

    alone = pd.concat([sinepost.predict(model, frame[at : at + 1]) for at in range(2)])

    pd.testing.assert_frame_equal(alone, sinepost.predict(model, frame))
    assert alone["risk"].notna().tolist() == [True, False]


@pytest.mark.parametrize("as_given", [dict, lambda patient: pd.DataFrame([patient])])
def test_a_missing_column_is_an_error_unless_it_is_named(as_given):
    patient = as_given(
        {"hr" if name == "pulse" else name.upper(): x for name, x in PATIENT.items()}
    )

    with pytest.raises(InputError, match="'pulse'"):
        sinepost.predict(finished("trees"), patient)
    renamed = sinepost.predict(finished("trees"), patient, columns={"pulse": "hr"})
    assert np.all(renamed["risk"] == sinepost.predict(finished("trees"), PATIENT)["risk"])


@pytest.mark.parametrize("as_given", [dict, lambda patient: pd.DataFrame([patient])])
def test_an_input_given_twice_is_an_error(as_given):
    with pytest.raises(InputError, match="2 columns named 'pulse'"):
        sinepost.predict(finished("trees"), as_given(PATIENT | {"Pulse": 140}))


def test_arguments_of_the_wrong_kind_are_explained():
    for arguments in [(fitted().frame, finished("trees")), ("tmacs", [CHEST_PAIN])]:
        with pytest.raises(InputError, match="a model or its path, and then a data frame"):
            sinepost.predict(*arguments)


def test_a_file_is_streamed_in_order_with_its_own_cells_and_one_bad_cell_stops_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 30_000)
    frame = fitted().frame.astype({"pain": object}).assign(code="007", remark='a "b",\nc')
    frame.loc[900, "pain"] = "severe"

    said, scored = command(tmp_path, frame.to_csv(index=False))

    expected = finished("trees").risks(fitted().cohort.predictors)
    expected[900] = np.nan
    np.testing.assert_array_equal(scored["risk"], expected)
    before, after = (pd.read_csv(tmp_path / name, dtype=str) for name in ("in.csv", "out.csv"))
    pd.testing.assert_frame_equal(after[list(before)], before)
    assert "1,599 of 1,600 rows have a risk\n  no risk, unreadable or ambiguous: pain (1)" in said
    assert "severe" not in said


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "semicolons"])
def test_other_formats_give_the_same_risks(tmp_path, suffix):
    frame, path = fitted().frame[:60], tmp_path / f"in.{suffix}"
    write = {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(suffix)
    write(path) if write else frame.to_csv(path, sep=";", decimal=",")

    scored = sinepost.predict(finished("linear"), path)

    assert np.array_equal(scored["risk"], sinepost.predict(finished("linear"), frame)["risk"])


def test_a_number_with_two_meanings_is_read_only_if_something_settles_it():
    def scored(**settings):
        patients = pd.DataFrame(CHEST_PAIN | {"troponin_t_ng_l": ["12,5", "1,250"]})
        return sinepost.predict("tmacs", patients, **settings)["risk"].tolist()

    expected = [
        sinepost.predict("tmacs", CHEST_PAIN | {"troponin_t_ng_l": x})["risk"] for x in (12.5, 1.25)
    ]
    np.testing.assert_array_equal(scored(), [expected[0], np.nan])
    assert scored(decimal_mark="comma") == expected
    on_a_split = sinepost.predict(finished("trees"), PATIENT | {"temp": "37,200"})
    assert on_a_split == sinepost.predict(finished("trees"), PATIENT)


def test_a_file_with_no_rows_gives_a_header(tmp_path):
    said, scored = command(tmp_path, ",".join(PATIENT) + "\n", "--contributors", "1")

    assert scored.empty and "contributor_1" in scored and "0 of 0 rows" in said


def test_output_is_whole_or_absent_and_never_over_an_input(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 30_000)
    text = fitted().frame.to_csv(index=False)

    with pytest.raises(InputError, match="row 1602"):
        command(tmp_path, text + "cut,off")
    with pytest.raises(InputError, match="already has a column 'risk'"):
        command(tmp_path, text.replace("true_risk", "Risk"))
    with pytest.raises(InputError, match="is an input"):
        command(tmp_path, text, "--out", str(tmp_path / "in.csv"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "model.json"]
    assert (tmp_path / "in.csv").read_text() == text


def test_troponin_below_the_limit_counts_as_half_and_groups_use_the_unrounded_risk():
    def tmacs(troponin, **findings):
        return sinepost.predict("tmacs", CHEST_PAIN | findings | {"troponin_t_ng_l": troponin})

    assert tmacs("<5")["risk"] == tmacs(2.5)["risk"]
    assert tmacs(3, right_arm_pain="yes")["risk"] == pytest.approx(0.019996, abs=1e-6)
    assert tmacs(3, right_arm_pain="yes")["risk_band"] == tmacs(0)["risk_band"]
    assert tmacs(10)["risk_band"] != tmacs(9)["risk_band"]


def test_troponin_in_another_unit_is_refused():
    patients = pd.DataFrame(CHEST_PAIN | {"troponin_t_ng_l": np.linspace(0.003, 0.2, 30)})

    with pytest.raises(InputError, match="cannot be in ng/L"):
        sinepost.predict("tmacs", patients)
    assert sinepost.predict("tmacs", patients[:1])["risk_notes"].notna().all()


def test_troponin_i_is_not_taken_for_troponin_t():
    with pytest.raises(InputError, match="troponin I"):
        sinepost.predict("tmacs", CHEST_PAIN | {"hsTnI": 9}, columns={"troponin_t_ng_l": "hsTnI"})


def test_a_time_of_day_is_read_in_any_clear_spelling():
    times = "10:00|0800|759|5:59 pm|2019-07-01 18:00|31/07/2019 08:00|120000|24:00|10|25:00"
    text = "age,ambulance,triage_category,admitted_30_days,presenting_problem,arrival_time\n"
    text += "".join(f"85,1,2,yes,Respiratory,{time}\n" for time in times.split("|"))

    scored = sinepost.predict("start", pd.read_csv(io.StringIO(text)))

    np.testing.assert_array_equal(scored["points"], [33, 33, 32, 33, 32, 33, 33, 32] + [np.nan] * 2)
    assert scored.loc[0, "risk"] == 0.96


def test_help_imports_no_numerical_library():
    arguments = [sys.executable, "-X", "importtime", "-m", "sinepost", "--help"]

    done = subprocess.run(arguments, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "predict" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "scipy", "xgboost", "matplotlib"}
