import re

import pytest
from browser import PHONE, accessibility_faults, scrolls_sideways
from cohorts import PREDICTORS, small_cohort

import sinepost

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def frame():
    frame = small_cohort(6000, hospitals=2, signal=1.5)
    return frame.assign(complaint=frame["complaint"].replace("rash", HOSTILE))


@pytest.fixture(scope="module")
def result(frame):
    return sinepost.points(frame, outcome="event", cluster="hospital", **PREDICTORS)


def covers(words, value):
    """Read a line as a person would."""
    if value != value:
        return words == "Not recorded"
    if isinstance(value, str):
        return words.casefold() == value
    limits = [float(x) for x in re.findall(r"-?[\d.]+", words.replace("−", "-"))]
    match re.sub(r"−?[\d.]+", "#", words):
        case "Under #":
            return value < limits[0]
        case "# or less":
            return value <= limits[0]
        case "# or more":
            return value >= limits[0]
        case "# to under #":
            return limits[0] <= value < limits[1]
    return bool(limits) and limits[0] <= value <= limits[-1]


def test_adding_up_the_printed_card_gives_the_models_total_and_risk(frame, result, open_page):
    page = open_page(result.card)
    texts = "nodes => nodes.map(node => [...node.children].map(cell => cell.textContent))"
    tables = {
        table.locator("caption").inner_text().split()[0].lower(): (
            table.locator("tr").evaluate_all(texts)
        )
        for table in page.locator("table").all()
    }
    risks = page.locator(".band dl div").evaluate_all(texts)

    assert {"age", "pulse", "complaint"} <= set(tables)
    for patient in sinepost.predict(result.model, frame[:400]).to_dict("records"):
        total = 0
        for name, lines in tables.items():
            [points] = [points for words, points in lines if covers(words, patient[name])]
            total += int(points.replace("−", "-"))
        assert total == patient["points"]
        [risk] = [risk for words, risk in risks if covers(words, total)]
        if risk[0].isdigit() and risk.endswith("%"):
            assert float(risk[:-1]) == pytest.approx(100 * patient["risk"], abs=0.5)


def test_the_card_prints_on_one_page_suits_a_phone_and_keeps_text_as_text(result, open_page):
    page = open_page(result.card, viewport=PHONE)

    assert "For research only" in page.inner_text("main")
    assert HOSTILE in page.inner_text("main")
    assert not scrolls_sideways(page)
    assert accessibility_faults(page) == {}
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_a_limit_on_missing_answers_is_printed_only_where_it_can_be_passed(frame):
    gappy = frame.assign(age=frame["age"].mask(frame["pulse"].notna() & (frame.index % 9 == 0)))
    given = {"outcome": "event", "numeric": ["age", "pulse"]}

    one_optional, two_optional = (sinepost.points(rows, **given).card for rows in (frame, gappy))

    assert "Do not score without: Age" in one_optional
    assert "Do not score if" not in one_optional
    assert "Do not score if more than 1 of the answers" in two_optional
