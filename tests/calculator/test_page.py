"""The page keeps nothing, sends nothing, takes the study's text as text, and suits everyone."""

import pytest
from browser import DESKTOP, PHONE, accessibility_faults, scrolls_sideways
from calculators import AGE, MODELS, Crew, constant

from sinepost.calculator.page import render_calculator
from sinepost.features.inputs import Input
from sinepost.models.sums import Band
from sinepost.study.calculator import Calculator

ENTERED = """[...document.querySelectorAll('input')]
    .filter((input) => (input.type === 'text' ? input.value : input.checked)).length"""
SMALLEST_CONTROL = """Math.min(...[...document.querySelectorAll('button, .option, [type=text]')]
    .filter((control) => control.offsetParent)
    .flatMap((control) => [control.offsetWidth, control.offsetHeight]))"""


def fill_in(crew):
    for label, text in {"Age": "40", "Pulse": "35", "Temp": "37", "Pain": "0"}.items():
        crew.types(label, text)
    crew.types("Complaint", "complaint 7")
    crew.ticks("Sex", "Female")
    crew.ticks("History", "Asthma")
    crew.presses("Mark the rest")
    assert "similar patients" in crew.result


def test_nothing_outlasts_clear_all_a_reload_or_going_back(open_page):
    page = open_page(render_calculator(MODELS["regression"]()))
    crew = Crew(page)

    def leave_and_return():
        page.goto("about:blank")
        page.go_back()

    def freeze():  # as the browser does, to show the page again as it was
        page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")

    for forget in (lambda: crew.presses("Clear all"), page.reload, leave_and_return, freeze):
        fill_in(crew)
        assert page.evaluate("localStorage.length + sessionStorage.length") == 0
        assert page.evaluate("document.cookie + location.hash + location.search") == ""
        forget()
        assert page.evaluate(ENTERED) == 0
        assert crew.result.startswith("0 of 11 answered")
    assert page.locator("input:not([autocomplete=off]), form").count() == 0


def test_the_policy_lets_nothing_be_loaded_or_run(chromium):
    page = chromium.new_page(offline=True)
    page.set_content(render_calculator(constant(0.3)))

    refused = page.evaluate("""async () => {
        const refused = [];
        addEventListener('securitypolicyviolation', (e) => refused.push(e.effectiveDirective));
        document.body.append(element('script', {}, 'window.ran = true'));
        await fetch('data:,text').catch(() => {});
        await new Promise((onerror) => element('img', {src: 'data:,', onerror}));
        await new Promise((done) => setTimeout(done, 100));
        return refused.sort();
    }""")

    assert refused == ["connect-src", "img-src", "script-src-elem"]
    page.close()


def test_the_studys_text_stays_text(open_page):
    text = """</script><!--<i id="planted">&amp; {{ 7 * 7 }} ${x} $& '"""
    inputs = [
        Input(name="__proto__", kind="number", label=text, unit=text),
        Input(name="short", kind="category", levels=[text, "<92%", ">92%"]),
        Input(name="long", kind="multiple", levels=[text, *map(str, range(20))]),
    ]
    model = constant(0.3, inputs, title=text, bands=[Band(name=text)])
    model = model.replace(score=model.score.model_copy(update={"coefficients": (0.1, 0.2, 0.3)}))
    settings = Calculator(
        title=text, sentence=text + "{risk}", red_flags={"question": text}, red_flag_advice=text
    )
    crew = Crew(open_page(render_calculator(model, settings)))

    crew.ticks("Red flags", text)
    assert crew.result.count(text) == 2
    crew.ticks("Red flags", "None of these")
    crew.page.locator(".number").fill("1")
    crew.ticks("Short", text)
    crew.types("Long", "planted")

    assert crew.result.count(text) == 6  # sentence, band, a label, a unit and two levels
    assert crew.page.inner_text("h1") == text
    assert crew.page.locator("#planted").count() == 0


@pytest.mark.parametrize(
    ("viewport", "scheme"), [(PHONE | {"width": 320}, "dark"), (DESKTOP, "light")]
)
def test_every_state_is_accessible_and_fits_the_screen(open_page, viewport, scheme):
    settings = Calculator(red_flags={"variable": "pulse", "above": 130}, review_date="2020-01-01")
    page = open_page(render_calculator(MODELS["points"](), settings), viewport)
    page.emulate_media(color_scheme=scheme)
    crew = Crew(page)

    def check():
        assert accessibility_faults(page) == {}
        assert not scrolls_sideways(page)
        assert page.evaluate(SMALLEST_CONTROL) >= 48

    fill_in(crew)
    check()
    crew.types("Pulse", "400")
    crew.types("Complaint", "comp")
    assert crew.result.startswith("Red flag")
    check()


def test_the_page_says_what_it_is_and_how_its_model_did(open_page):
    model = constant(
        0.3,
        [AGE],
        title="Visits",
        provenance={"records": 52960, "clusters": 16, "period": ["2019-07", "2020-02"]},
        validation=[
            {"measure": "c", "estimate": 0.812, "lower": 0.79, "upper": 0.834},
            {"measure": "slope", "estimate": None},
        ],
    )
    page = open_page(
        render_calculator(model, Calculator(review_date="2030-01-31")), own_window=True
    )

    assert page.locator("dd").all_inner_texts() == [
        "Visits. Logistic regression",
        model.id,
        "No limits were set",
        "About 52,960 records, 16 hospitals, 2019-07 to 2020-02",
        "C statistic 0.81 (95% CI 0.79 to 0.83)",
        "None were set, so nothing overrides the score",
        "2030-01-31",
    ]
    assert "For research only" in page.inner_text("header")
    for now, overdue in [("2030-01-30T12:00", False), ("2030-02-02T12:00", True)]:
        page.clock.set_fixed_time(now)
        page.reload()
        assert page.get_by_text("past its review date").is_visible() == overdue


def test_without_scripts_there_is_a_message_and_no_form(open_page):
    page = open_page(render_calculator(constant(0.3)), java_script_enabled=False)

    assert page.get_by_text("The calculator is not running").is_visible()
    assert page.get_by_role("textbox").count() == 0
