import re
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from predictions import awkward, hospital, simulated

from sinepost.records.flow import Flow
from sinepost.report.forest import forest_plot
from sinepost.report.page import render_report
from sinepost.report.summary import summarise
from sinepost.report.tables import ReportTables
from sinepost.validation.evaluate import curves, evaluate_clusters
from sinepost.validation.pool import pool_clusters

# The exception is raised inside SciPy 1.18, by NumPy 2.6.
pytestmark = pytest.mark.filterwarnings("error", "ignore:numpy.isfortran is deprecated")

MARKUP = '<script>$x^$ & "院"'
SETTINGS = "rounds max_depth min_child_weight gamma subsample colsample_bytree eta inner_c"
SIZES = "training_rows shared_patient_rows_removed shared_patient_rows_kept variables columns"


def tables_for(predictions):
    performance = evaluate_clusters(predictions)
    ambulance, emergency = Flow("ambulance", 5, start="Read"), Flow("emergency", 7, start="Read")
    ambulance.exclude("Under 18", [1, 1, 0, 0, 0])
    choices = dict.fromkeys(f"{SIZES} {SETTINGS}".split(), 1)
    return ReportTables(
        title="A study",
        optimistic=False,
        departures=["Folds were whole hospitals."],
        notes=["These data are synthetic."],
        flow=pd.concat([ambulance.table(), emergency.table()]),
        performance=performance,
        pooled=pool_clusters(predictions, performance),
        apparent=evaluate_clusters(predictions.assign(cluster="all")),
        **curves(predictions)._asdict(),
        missingness=pd.DataFrame(
            {"variable": ["age", "gcs"], "missing_share": [0, 0.7], "kept": [True, False]}
        ).assign(kind="number", blank_share=[0.4, 0.7], columns=[1, 0]),
        choices=pd.DataFrame({"held_out": [*performance["cluster"], ""], **choices}),
        variables=pd.DataFrame({"variable": ["age"], "gain_share": [1.0]}),
    )


class Page(HTMLParser):
    def __init__(self, tables):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.source = render_report(tables)
        self.feed(self.source)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.fixture(scope="module")
def tables():
    return tables_for(simulated([800] * 4))


@pytest.fixture(scope="module")
def page(tables):
    return Page(tables)


def summary_of(predictions):
    made = tables_for(predictions)
    return " ".join(summarise(made.performance, made.pooled.set_index("measure")).values())


def test_the_page_gives_the_tables_figures(tables, page):
    c, apparent = tables.pooled.iloc[0], tables.apparent.iloc[0]
    assert (
        f"{c.estimate:.3f} {c.lower:.3f} to {c.upper:.3f} {c.pi_lower:.3f} to {c.pi_upper:.3f} "
        f"{apparent.c:.3f}"
    ) in page.text
    for row in tables.performance.itertuples():
        assert f"{row.cluster} 800 {row.events} {row.c:.3f}" in page.text
    assert "Ambulance 5 at the start −2 Under 18 3 left 3 kept Emergency 7" in page.text
    assert "gcs number 70.0% dropped" in page.text
    assert all(sentence in page.text for sentence in tables.notes + tables.departures)
    assert page.tags.count("svg") == 8


def test_blanks_that_were_read_as_none_are_shown(page):
    assert "age number 0.0% 40.0% blank, read as none 1" in page.text


def test_the_page_refers_to_nothing_outside_itself(page):
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    links += re.findall(r"url\((.*?)\)", page.source)
    ids = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert set(links) - ids == {"data:,"}
    assert "script" not in page.tags


def test_the_page_is_the_same_whatever_the_users_matplotlib_settings(tables, page):
    with mpl.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert render_report(tables) == page.source


def test_only_an_optimistic_result_is_labelled_so(tables, page):
    assert "optimistic" not in page.text
    assert "These results are optimistic" in Page(replace(tables, optimistic=True)).text


def test_markup_in_a_name_stays_text():
    made = tables_for(simulated([300] * 3).replace({"cluster": {"0": MARKUP}}))
    page = Page(replace(made, title=MARKUP))
    assert "script" not in page.tags
    # Twice as the title, and once in each of six forest plots and two tables.
    assert page.text.count(MARKUP) == 10


def test_hundreds_of_tiny_hospitals_are_all_listed_and_counted():
    made = tables_for(simulated([12] * 350, centre=-3))
    page, blank = Page(made), made.performance["c"].isna().sum()
    assert page.text.count("not estimable: no events") == blank > 100
    assert f"Of 350 hospitals, C was not estimable in {blank} " in page.text
    assert "In one stage" in page.text
    assert len(page.source) < 1_500_000


@pytest.mark.parametrize(
    "predictions",
    [
        simulated([300]),
        simulated([5] * 40).assign(outcome=0),
        hospital(["A", "B"], [0, 1], [0.0, 0.0]),
        *map(awkward, range(3)),
    ],
)
def test_a_degenerate_study_still_has_a_page_with_no_stray_blanks(predictions):
    assert not re.search(r"\b(nan|inf|None)\b", Page(tables_for(predictions)).text)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ({"shift": 0.6}, "risks are too low"),
        ({"shift": -0.6}, "risks are too high"),
        ({"slope": 0.6}, "are too extreme"),
        ({"slope": 1.5}, "are too close to the average"),
        ({"slope": 0}, "could be chance"),
        ({}, "not clearly too extreme"),
    ],
)
def test_the_summary_names_the_way_in_which_risks_are_wrong(truth, words):
    assert words in summary_of(simulated([2000] * 6, **truth))


def test_the_summary_does_not_pass_off_pooled_oe_as_a_count_of_all_events():
    small = simulated([400] * 4, shift=1.2)
    predictions = pd.concat([small, simulated([20_000]).assign(cluster="large")])
    said = re.search(r"Averaged over hospitals, [^.]* (\d+) happened", summary_of(predictions))
    assert int(said[1]) > 150 * predictions["outcome"].sum() / predictions["risk"].sum()


def test_the_summary_promises_nothing_about_a_new_hospital_from_two():
    summary = summary_of(simulated([800] * 2))
    assert "In two stages" in summary
    assert "cannot say" in summary


def test_a_forest_plot_puts_each_estimate_beside_its_name():
    made = tables_for(pd.concat([simulated([800] * 3), hospital("0 none", [0, 0], [0.1, 0.2])]))
    axes = forest_plot("c", made.performance, made.pooled.iloc[0])
    names = {label.get_position()[1]: label.get_text() for label in axes.get_yticklabels()}
    [squares] = [line for line in axes.lines if line.get_marker() == "s"]
    drawn = {names[y]: x for x, y in squares.get_xydata() if np.isfinite(x)}
    assert drawn == made.performance.set_index("cluster")["c"].dropna().to_dict()
    assert [names[text.get_position()[1]] for text in axes.texts] == ["0 none"]
