"""What a crew can enter, and what the page then says."""

import pytest
from calculators import ADULTS, AGE, BANDS, INPUTS, MODELS, PULSE, Crew, constant

from sinepost.calculator.page import render_calculator
from sinepost.features.inputs import Input
from sinepost.features.terms import Term
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Linear
from sinepost.study.calculator import PROTOCOL_SENTENCE, Calculator
from sinepost.study.cohort import Criterion

BY_NAME = {entry.name: entry for entry in INPUTS}


@pytest.fixture
def crew_with(open_page):
    return lambda model, **settings: Crew(
        open_page(render_calculator(model, Calculator(**settings)))
    )


def test_the_result_is_the_protocols_sentence_a_picture_and_the_average(crew_with):
    crew = crew_with(constant(0.324, average_risk=0.09), sentence=PROTOCOL_SENTENCE)
    crew.types("Age", "40")
    crew.types("Pulse", "80")

    assert crew.result.startswith(
        "The probability of this patient having an avoidable attendance at ED is 32%. "
        "About 32 in 100 similar patients The average in the study was 9%."
    )
    assert crew.page.locator("circle.filled").count() == 32
    assert crew.page.locator("circle:not(.filled)").count() == 100
    assert crew.page.get_by_role("status").text_content().endswith("attendance at ED is 32%.")
    assert "safe" not in crew.page.content().lower()


def test_a_points_score_shows_its_points_band_and_contributors(crew_with):
    crew = crew_with(MODELS["start"]())
    crew.types("Age", "85")
    crew.ticks("Arrived", "Yes")
    crew.ticks("Australasian", "2")
    crew.ticks("Admitted", "No")
    crew.types("Time", "9.30")
    crew.types("Presenting", "eye")

    points = crew.page.evaluate("judge(fields.map(answerIn), model).points")
    assert f"Points: {points} (" in crew.result
    assert "most Australasian Triage Scale category: 2 Raises Age: 85 years Raises" in crew.result


def test_an_untouched_question_holds_back_the_score(crew_with):
    crew = crew_with(constant(0.3, [AGE, BY_NAME["fall"], BY_NAME["aspirin"]]))
    crew.types("Age", "40")
    assert "1 of 3 answered" in crew.result
    assert "Still to do: Fall; Aspirin." in crew.result

    crew.presses("Mark the rest as not measured")
    assert "30%" in crew.result
    assert "Not known, and scored as “no” or “none”: Fall; Aspirin." in crew.result


def test_a_value_and_not_measured_each_withdraw_the_other(crew_with):
    crew = crew_with(constant(0.3))
    crew.types("Age", "40")
    crew.types("Pulse", "80")

    crew.ticks("Pulse", "Not measured")
    assert crew.question("Pulse").get_by_role("textbox").input_value() == ""
    assert "Scored without: Pulse." in crew.result
    crew.types("Pulse", "0")
    assert not crew.question("Pulse").get_by_label("Not measured").is_checked()
    assert "Scored without" not in crew.result
    assert "few patients had values like this: Pulse." in crew.result


def test_the_first_keystroke_withdraws_a_score_and_half_a_number_raises_no_flag(open_page):
    settings = Calculator(red_flags={"variable": "pulse", "below": 40})
    crew = Crew(open_page(render_calculator(constant(0.3), settings), own_window=True))
    crew.page.clock.install()
    crew.types("Age", "40")
    crew.types("Pulse", "80")
    crew.page.clock.pause_at(4e9)

    crew.question("Pulse").get_by_role("textbox").fill("9")
    assert crew.result == "Updating…"
    assert "30%" not in crew.page.inner_text("body")
    crew.page.clock.run_for(1000)
    assert crew.result.startswith("Red flag Pulse: 9 beats/min")


def test_each_reason_for_no_score_is_given(crew_with):
    pain, fall = BY_NAME["pain"], BY_NAME["fall"].model_copy(update={"required": True})
    crew = crew_with(constant(0.3, [PULSE, pain, fall], population=ADULTS, max_missing=1))
    assert crew.labels[0] == "Age years, 0 to 120"  # though the model does not use it

    crew.types("Age", "17.9")
    assert crew.result.endswith("Age: 17.9 years. The model is only for: Age 18 years or more.")
    crew.presses("Mark the rest")
    crew.ticks("Age", "Not known")
    assert crew.result == "No score: an answer is needed The model needs Age; Fall."
    crew.types("Age", "18")
    crew.ticks("Fall", "No")
    assert crew.result == "No score: too much is missing The model lacks Pulse; Pain."
    for typed, problem in [("301", "It should be from 0 to 300"), ("8o", "Type one number")]:
        crew.types("Pulse", typed)
        assert crew.result == "No score: check a value Correct Pulse."
        assert problem in crew.question("Pulse").inner_text()
    crew.types("Pulse", "300")
    assert "30%" in crew.result


def test_a_population_may_be_a_category_that_the_model_does_not_use(crew_with):
    arrived = Criterion(column="by_ambulance", values=["yes"])
    crew = crew_with(constant(0.3, [PULSE], population=[arrived]))
    crew.types("Pulse", "80")

    crew.ticks("By ambulance", "No")
    assert crew.result.endswith("The model is only for: By ambulance: Yes.")
    crew.ticks("By ambulance", "Yes")
    assert "30%" in crew.result


def test_red_flags_override_the_score_and_must_be_answered(crew_with):
    flags = [
        {"question": "Chest pain"},
        {"variable": "SpO2", "below": 92},
        {"variable": "Pulse", "at_most": 40, "at_least": 131},
        {"variable": "history", "values": "Epilepsy"},
    ]
    crew = crew_with(constant(0.3, [PULSE, BY_NAME["history"]]), red_flags=flags)
    crew.types("Pulse", "130")
    crew.ticks("History", "Asthma")
    crew.presses("Mark the rest")
    assert crew.result.endswith("Still to do: Red flags.")
    crew.ticks("Red flags", "None of these")
    assert "30%" in crew.result
    assert "Red flags not checked: Oxygen saturation." in crew.result

    crew.types("Oxygen saturation", "92%")
    assert "30%" in crew.result
    assert "Red flag" not in crew.result
    crew.types("Oxygen saturation", "91")
    crew.types("Pulse", "131")
    crew.ticks("History", "Epilepsy")
    crew.ticks("Red flags", "Chest pain")
    assert crew.page.locator(".red-flag li").all_inner_texts() == [
        "Chest pain",
        "Oxygen saturation: 91%",
        "Pulse: 131 beats/min",
        "History: Asthma, Epilepsy",
    ]
    assert not crew.page.get_by_label("None of these").first.is_checked()
    assert "30%" not in crew.page.inner_text("body")


def test_a_level_too_rare_for_the_model_can_be_offered_and_flagged(crew_with):
    levels = {"avpu": {"A": "Alert", "P": "Pain", "U": "Unresponsive"}}
    model = constant(0.3, [AGE, Input(name="avpu", kind="category", levels=["a", "v"])])
    crew = crew_with(model, levels=levels, red_flags={"variable": "avpu", "values": "U"})
    crew.types("Age", "40")

    crew.ticks("Avpu", "Unresponsive")
    assert crew.result.startswith("Red flag Avpu: Unresponsive")
    crew.ticks("Avpu", "Pain")
    assert "the model does not know the answer to: Avpu." in crew.result


def test_a_required_answer_may_be_something_else_if_the_model_scores_that(crew_with):
    reason = Input(name="reason", kind="category", levels=["cut", "fall"], required=True)
    score = Linear(intercept=0, terms=[Term(variable="reason", kind="other")], coefficients=[1])
    crew = crew_with(ModelFile(inputs=[AGE, reason], score=score))

    crew.ticks("Reason", "Something else")

    assert "is 73%" in crew.result


def test_five_thousand_levels_are_searched(crew_with):
    levels = [f"code {n}" for n in range(4998)] + ["ménière’s disease", "heart disease"]
    crew = crew_with(constant(0.3, [AGE, Input(name="reason", kind="category", levels=levels)]))
    shown = crew.page.locator(".matches .option")
    crew.types("Age", "40")

    crew.types("Reason", "code 12")
    assert shown.all_inner_texts() == ["Code 12"]
    crew.types("Reason", "disease")  # Two match, so Enter chooses neither, and Code 12 is gone.
    assert "1 of 2 answered" in crew.result
    crew.ticks("Reason", "Heart disease")
    assert shown.all_inner_texts() == ["Heart disease"]
    crew.types("Reason", " DISEASE meniere's")
    assert shown.all_inner_texts() == ["Ménière’s disease"]
    crew.types("Reason", "code")
    assert shown.count() == 6
    assert "4,998 matches" in crew.question("Reason").inner_text()
    crew.ticks("Reason", "Something else")
    assert "the model does not know the answer to: Reason." in crew.result


def test_several_items_are_gathered_from_a_long_list(crew_with):
    levels = [f"i{n}" for n in range(10, 40)]
    codes = Input(name="history", kind="multiple", levels=levels, icd10=True)
    crew = crew_with(constant(0.3, [codes]))
    answer = lambda: crew.page.evaluate("fields[0].answer().value")  # noqa: E731

    crew.types("History", "I21.9")
    crew.presses("Show all 30")
    crew.ticks("History", "I39")
    assert answer() == ["i21", "i39"]
    crew.ticks("History", "None")
    assert answer() is None


NUMBERS = {"37.2": 37.2, " 37,2 ": 37.2, "37·2": 37.2, "37.2 °c": 37.2, "37.2℃": 37.2, "37.": 37}
NUMBERS |= {"037": 37, ".5": 0.5, "0,125": 0.125, "−2": -2, "+2": 2, "1,200.5": 1200.5}
NUMBERS |= dict.fromkeys(["1,200", "120/80", "37 2", "1e3", "0x10", "3.7.2", "99F", "-", "5²"])
NUMBERS |= {"90+": 90, "2 +": 2, "+": None, "2++": None, "36+4": None}
TIMES = {"9:30": 570, "0930": 570, "930": 570, "21.30": 1290, "9:30 PM": 1290, "12:05am": 5}
TIMES |= dict.fromkeys(["24:00", "9:60", "9", "13:00 pm", "noon"])
LABORATORY = {"<5": 2.5, "≤ 5": 2.5, ">10000": 10000, "14 ng/L": 14, "<": None}


def test_numbers_are_read_as_people_type_them_or_refused(crew_with):
    page = crew_with(constant(0.3)).page

    def read(table, call):
        values = page.evaluate(f"(all) => all.map((typed) => {call}.value)", list(table))
        return {typed: x if x == x else None for typed, x in zip(table, values, strict=True)}

    plain = NUMBERS | {"<5": None}
    assert read(plain, "parseMeasurement(typed, {unit: '°C'})") == plain
    assert read(TIMES, "parseTime(typed)") == TIMES
    half = "parseMeasurement(typed, {unit: 'ng/L', below_limit: 'half'})"
    assert read(LABORATORY, half) == LABORATORY


@pytest.mark.parametrize(
    ("risk", "words"),
    [
        (1e-9, "is less than 0.1%. Fewer than 1 in 100"),
        (0.0042, "is 0.4%. Fewer than 1 in 100"),
        (0.9951, "is more than 99%. More than 99 in 100"),
        (0.1996, "is 19.96%. About 20 in 100 similar patients Band: low Below the study’s"),
        (0.2004, "is 20%. About 20 in 100 similar patients Band: middle At or above the"),
    ],
)
def test_rounding_reaches_neither_certainty_nor_another_band(crew_with, risk, words):
    crew = crew_with(constant(risk, [AGE], bands=BANDS, threshold=0.2))
    crew.types("Age", "40")

    assert words in crew.result
