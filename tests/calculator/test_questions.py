"""Which questions a study's calculator asks, and which settings it refuses."""

import pytest
from calculators import AGE, INPUTS, MODELS, PULSE, constant

from sinepost.calculator.form import plan_form
from sinepost.errors import InputError
from sinepost.features.inputs import Input
from sinepost.models.provenance import with_extract
from sinepost.study.calculator import PROTOCOL_SENTENCE, Calculator
from sinepost.study.loading import check_settings
from sinepost.study.study import Study
from sinepost.study.variables import VariableDetails
from sinepost.workflow.job import Job
from sinepost.workflow.plan import Plan


def questions(model, details=None, **settings):
    return plan_form(model, Calculator(**settings), details or {}, model.population)


def test_the_population_comes_first_and_then_the_studys_order():
    asked = questions(MODELS["regression"](), order=["SEX", "p*", "unused"])

    assert [question.label for question in asked][:5] == [
        "Age",
        "Sex",
        "Pulse",
        "Pain",
        "Do any of these apply?",
    ]
    assert [member.name for member in asked[4].members] == ["paracetamol", "aspirin", "oxygen"]


def test_an_input_that_no_term_uses_is_not_asked_for():
    model = constant(0.3, [PULSE]).replace(inputs=INPUTS)

    assert [question.name for question in questions(model)] == ["pulse"]


def test_levels_take_the_studys_words_and_order_and_otherwise_count_upwards():
    grade = Input(name="grade", kind="category", levels=["10", "9", "care_home", "f", "i21", "m"])

    [asked] = questions(constant(0.3, [grade]), levels={"Grade": {"M": "Male", "rare": "Rare"}})

    assert [x.label for x in asked.levels] == ["Male", "Rare", "9", "10", "Care home", "F", "I21"]


@pytest.mark.parametrize("words", [{"1": "Woman", "2": "Man"}, {"male": "Man", "f": "Female"}])
def test_words_for_the_wrong_codes_are_refused(words):
    with pytest.raises(InputError, match="the codes for sex are not those"):
        questions(MODELS["regression"](), levels={"sex": words})


def test_a_red_flags_own_variable_is_described_by_the_study():
    details = {"Lactate": VariableDetails(label="Blood lactate", unit="mmol/L", possible=(0, 30))}

    asked, _ = questions(
        constant(0.3, [AGE]), details, red_flags={"variable": "lactate", "above": 4}
    )

    assert (asked.label, asked.hint, asked.modelled) == ("Blood lactate", "mmol/L, 0 to 30", False)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ({"variable": "history", "values": "epilepsey"}, "Did you mean 'epilepsy'"),
        ({"variable": "sex", "above": 1}, "sex is a category, so give values"),
        ({"variable": "pulse", "values": "fast"}, "pulse is a number"),
    ],
)
def test_a_red_flag_that_could_never_be_raised_is_refused(flag, message):
    with pytest.raises(InputError, match=message):
        questions(MODELS["regression"](), red_flags=flag)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sentence": "The risk is high."}, "write {risk} once"),
        ({"sentence": "{risk} are safe to leave at home"}, "cannot show that a patient is safe"),
        ({"red_flags": {"variable": "pulse"}}, "either limits"),
        ({"red_flags": {"question": "Fits", "above": "1"}}, "a question alone"),
        ({"red_flags": {"variable": "pulse", "above": "40", "below": "130"}}, "low must be under"),
    ],
)
def test_unsound_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        check_settings(Calculator, settings, source="study.yaml")


EXTRACTS = {"extracts": {"ambulance": {"file": "a.csv"}, "emergency": {"file": "e.csv"}}}
COHORT = {
    "cohort": {"file": "a.csv", "outcome": "admitted", "include": {"column": "age", "min": 16}}
}


@pytest.mark.parametrize(
    ("source", "sentence", "population"),
    [
        (EXTRACTS, PROTOCOL_SENTENCE, "Age 18 years or more"),
        (COHORT, "outcome \\u201cadmitted\\u201d for this patient", "Age 16 years or more"),
    ],
)
def test_the_stage_takes_its_words_and_population_from_the_study(
    tmp_path, source, sentence, population
):
    study = Study(name="visits", predictors={"numeric": ["pulse"]}, **source)
    model, page = tmp_path / "model.json", tmp_path / "calculator.html"
    model.write_bytes(constant(0.3, [PULSE]).to_bytes())

    Job(tmp_path, {"model": [model]}, {"page": [page]}, Plan(study).recipe("calculator"), 1).run()

    assert sentence in page.read_text(encoding="utf-8")
    assert f"<dd>{population}</dd>" in page.read_text(encoding="utf-8")


def test_age_is_asked_once_whatever_an_extract_calls_it(tmp_path):
    study = Study(name="visits", predictors={"numeric": ["pcrage"]}, **EXTRACTS)
    bare = constant(0.3, [AGE.model_copy(update={"name": "pcrage"})])
    model, page = tmp_path / "model.json", tmp_path / "calculator.html"
    model.write_bytes(with_extract(bare, study.extracts.ambulance, study.eligibility).to_bytes())

    Job(tmp_path, {"model": [model]}, {"page": [page]}, Plan(study).recipe("calculator"), 1).run()

    assert page.read_text(encoding="utf-8").count("<legend") == 1
