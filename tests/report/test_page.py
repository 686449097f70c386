import base64
import re
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE, accessibility_faults, scrolls_sideways
from predictions import awkward, hospital, simulated
from reports import MARKUP, Parsed, block, changed, sources_for, words

from sinepost.report.drawing import house_style, saved
from sinepost.report.page import compose, figure_files, render_report
from sinepost.report.plots import labelled_rows
from sinepost.report.sources import Sources

# The exception is raised inside SciPy 1.18, by NumPy 2.6.
pytestmark = pytest.mark.filterwarnings("error", "ignore:numpy.isfortran is deprecated")

LONG_NAME = "Calderdale and Huddersfield NHS Foundation Trust, Royal Infirmary"
STRAY = r"\b(nan|inf|None|NA)\b"


@pytest.fixture(scope="module")
def sources():
    predictions = simulated([900] * 6).replace({"cluster": {"0": MARKUP, "1": LONG_NAME}})
    return sources_for(
        predictions.assign(threshold=0.3, sex=np.resize([f"{MARKUP}-->", "male"], 5400)),
        variable=f"={MARKUP}",
        title=MARKUP,
        decision={"cap": 0.05},
        danger="false_positive",
        notes=["The cohort names no patient."],
        departures=["No predictor was eliminated."],
        inputs=[("visits.csv", "ab" * 32)],
    )


@pytest.fixture(scope="module")
def report(sources):
    return render_report(sources, pdf=True)


@pytest.fixture(scope="module")
def page(report):
    return Parsed(report.page)


def test_the_page_gives_the_tables_figures(sources, page):
    c, apparent = sources.tables["pool/pooled"].iloc[0], sources.tables["model/apparent"].iloc[0]
    assert (
        f"{c.estimate:.3f} {c.lower:.3f} to {c.upper:.3f} {c.pi_lower:.3f} to {c.pi_upper:.3f} "
        f"{apparent.c:.3f}"
    ) in page.text
    for row in sources.tables["evaluate/performance"].itertuples():
        assert f"{row.cluster} 900 {row.events} {row.c:.3f}" in page.text
    events = int(apparent.events)
    assert f"Records 5,400 {events} {5400 - events:,}" in page.text
    assert "Under 18 40 5,400" in page.text
    assert "20.0% 40.0% blank, read as none" in page.text
    assert "January 2020 to June 2020" in page.text
    assert f"visits.csv {'ab' * 32}" in page.text
    assert all(words in page.text for words in sources.account.notes + sources.account.departures)


def test_every_link_finds_one_place_in_the_page(page):
    ids = [f"#{value}" for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert len(ids) == len(set(ids))
    assert {link for link in links if not link.startswith("data:")} <= set(ids)


def test_each_figure_is_also_vector_files_and_a_table(report, page):
    names = report.figures["captions.csv"]["file"]
    shown = [base64.b64decode(v.split(",")[1]) for name, v in page.attributes if name == "src"]
    assert len(names) > 20
    assert shown == [report.figures[f"{name}.svg"] for name in names]
    for name in names:
        assert not report.figures[f"{name}.csv"].empty
        assert report.figures[f"{name}.pdf"].startswith(b"%PDF")
        assert not re.search(rb"/BaseFont|/Image\b", report.figures[f"{name}.pdf"])


def test_markup_in_a_name_stays_text(report, page):
    assert report.page.count("<b>$") == 0
    assert page.text.count(MARKUP) > 10
    for name, file in report.figures.items():
        if name.endswith(".svg"):
            tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(file).iter()}
            assert tags <= {"svg", "defs", "style", "g", "path", "use", "clipPath", "rect", "text"}
    assert MARKUP in ElementTree.fromstring(report.figures["forest-c.svg"]).itertext()


def test_a_figure_is_the_same_whatever_the_users_matplotlib_settings(sources, report):
    with mpl.rc_context({"lines.linewidth": 9, "text.usetex": True}), house_style():
        axes = block(sources, "roc").draw()
        assert saved(axes, "svg") == report.figures["roc.svg"]
        assert saved(axes, "pdf") == report.figures["roc.pdf"]


def test_a_forest_plot_puts_each_estimate_beside_its_name():
    made = sources_for(pd.concat([simulated([800] * 3), hospital("0 none", [0, 0], [0.1, 0.2])]))
    with house_style():
        axes = block(made, "forest-c").draw()
    rows = {}
    for text in axes.texts:
        rows.setdefault(text.get_position()[1], []).append(text.get_text())
    [squares] = [line for line in axes.lines if line.get_marker() == "s"]
    own = made.tables["evaluate/performance"].set_index("cluster")["c"].dropna()
    assert {rows[y][0]: x for x, y in squares.get_xydata()} == own.to_dict()
    assert all(rows[y][1].startswith(f"{x:.3f} (") for x, y in squares.get_xydata())
    assert ["0 none", "", "not given"] in rows.values()


def test_a_long_name_is_wrapped_in_a_figure_and_cut_only_if_it_must_be():
    with house_style():
        axes = labelled_rows(["St James's University Hospital", LONG_NAME, "x" * 90])
    wrapped, cut, unbroken = (text.get_text() for text in axes.texts)
    assert wrapped == "St James's\nUniversity Hospital"
    assert re.fullmatch("Calderdale and Huddersfield\nNHS .*….* Infirmary", cut)
    assert max(map(len, unbroken.split())) <= 28


def test_hundreds_of_tiny_hospitals_are_all_listed_and_counted():
    made = sources_for(simulated([12] * 350, centre=-3))
    said, blank = words(made), made.tables["evaluate/performance"]["c"].isna().sum()
    assert len(block(made, "by-cluster").rows) == 350
    assert said.count("no events") >= blank > 100
    assert f"Of 350 hospitals, C is blank for {blank} " in said
    assert "pooled in one stage" in said
    assert "can be wide where τ² is 0" in said
    few = made.tables["evaluate/performance"].assign(c=lambda t: t["c"].where(t["events"] > 2))
    assert block(made, "forest-oe")
    assert block(changed(made, {"evaluate/performance": few}), "forest-c") is None
    assert "Median over 350 hospitals 900" in said
    with house_style():
        forest = block(made, "forest-oe")
        assert (
            sum(len(line.get_xdata()) for line in forest.draw().lines if line.get_ms() < 2) == 200
        )
    assert len(forest.table) == 351
    assert "by-cluster" in [table.name for table in compose(made)[-2].blocks]


@pytest.mark.parametrize(
    "predictions",
    [simulated([5] * 40).assign(outcome=0), hospital(["A", "B"], [0, 1], [0.0, 0.0]), awkward(0)],
)
def test_a_degenerate_study_is_still_drawn_with_no_stray_blanks(predictions):
    made = sources_for(predictions.assign(threshold=0.5), decision={"cap": 0.05})
    assert not re.search(STRAY, Parsed(render_report(made).page).text)


def test_any_table_may_be_absent(sources):
    for name in sources.tables:
        assert not re.search(STRAY, words(changed(sources, {name: pd.DataFrame()}))), name


def test_a_study_with_no_main_model_claims_none(sources):
    tables = {
        name: table
        for name, table in sources.tables.items()
        if name.startswith(("cohort", "describe"))
    }
    none = changed(Sources(tables, sources.account), model=None)
    assert [section.name for section in compose(none)][:3] == ["patients", "flow", "missing"]
    assert not re.search(r"The model|held out|tested on", words(none))
    assert set(figure_files(compose(none))["captions.csv"]["file"]) == {
        "flow-diagram",
        "missingness",
    }


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_chromium_shows_it_offline_within_the_screen(open_page, report, viewport):
    shown = open_page(report.page, viewport)
    assert shown.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert shown.locator("h1").inner_text() == MARKUP
    shown.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert not scrolls_sideways(shown)
    name = shown.locator("#settings th", has_text=LONG_NAME).bounding_box()
    assert name["width"] > 140
    if viewport == DESKTOP:
        assert accessibility_faults(shown) == {}


def test_folded_tables_open_on_screen_and_are_printed_whole(open_page, report):
    shown = open_page(report.page, {"width": 680, "height": 900})  # A4, less its margins
    table = shown.locator("#by-cluster table")
    assert not table.is_visible()
    shown.locator("#by-cluster summary").click()
    assert table.is_visible()

    shown.emulate_media(media="print")
    sizes = shown.locator("table").evaluate_all("all => all.map(table => table.offsetWidth)")
    assert 0 < min(sizes) <= max(sizes) <= 680
