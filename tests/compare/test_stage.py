"""The comparison as a stage of a study, and in its report."""

import numpy as np
import pandas as pd
import pytest
from cohorts import PREDICTORS, small_cohort
from studies import call, write_study

import sinepost
from sinepost.models.learners import trees
from sinepost.models.learners.interface import Fitted, Learner
from sinepost.release.folder import read_release
from sinepost.report.page import figure_files
from sinepost.report.sections.compare import section
from sinepost.report.sources import Sources
from sinepost.stats.thresholds import CELLS
from sinepost.study.account import Account

VARIABLES = {"variables": {"noise": {"possible": [-9, 9]}}}
OWN = {
    "learners": ["logistic", "xgboost"],
    "depths": [2],
    "bootstraps": 200,
    "scores": ["triage"],
    "sensitivity": {"<b>men</b>": {"include": {"column": "sex", "values": "male"}}},
}


@pytest.fixture(scope="module")
def frame():
    frame = small_cohort(1500, hospitals=3)
    frame.loc[:2, "noise"] = 99
    return frame.assign(triage=5 - pd.qcut(frame["true_risk"], 5, labels=False))


@pytest.fixture(scope="module")
def results(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    study = write_study(folder, frame, model="lasso", compare=OWN, **VARIABLES)
    call("sinepost", "run", study, "--cores", 2)
    return study.parent / "results" / "visits"


def test_the_stage_writes_what_the_api_returns(frame, results):
    roles = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}

    found = sinepost.compare(frame, **roles | PREDICTORS | OWN | VARIABLES, learner={"rounds": 8})

    for name in vars(found).keys() - {"flow"}:
        written = pd.read_parquet(results / "compare" / f"{name}.parquet")
        if name == "differences":
            written = written.query("between != 'main'")
        expected = getattr(found, name).reset_index(drop=True)
        pd.testing.assert_frame_equal(written, expected, check_exact=True)


def test_the_main_model_is_paired_with_each_learner_and_score(results):
    pairs = pd.read_csv(results / "compare" / "differences.csv").query("between == 'main'")
    rivals = pd.read_csv(results / "compare" / "comparison.csv").query(
        "predictors != 'age and sex'"
    )
    main = pd.read_csv(results / "pool" / "pooled.csv").set_index("measure")["estimate"]["c"]

    assert pairs["other_learner"].tolist() == ["logistic", "xgboost", "score"]
    assert pairs["difference"].tolist() == pytest.approx((main - rivals["c"]).tolist(), abs=0.01)


def test_the_report_gives_each_c_and_warns_of_a_score_read_backwards(results):
    page = (results / "report.html").read_text(encoding="utf-8")

    assert all(f"{c:.3f}" in page for c in pd.read_csv(results / "compare" / "comparison.csv")["c"])
    assert "triage does worse than chance" in page
    assert "&lt;b&gt;men" in page
    assert "<b>men" not in page


def test_only_rounded_counts_leave_and_the_released_report_has_the_comparison(results):
    tables, account = read_release(results / "release")
    released = Sources(tables, Account.model_validate(account))

    thresholds, calibration = (
        released.get(f"compare/{name}") for name in ("thresholds", "calibration")
    )
    assert (thresholds[list(CELLS)] % 5 == 0).all(axis=None)
    assert thresholds["ppv"].tolist() == pytest.approx(
        (
            thresholds["true_positives"]
            / (thresholds["true_positives"] + thresholds["false_positives"])
        ).tolist(),
        abs=1e-6,
    )
    assert not calibration["events"].between(1, 7).any()
    assert calibration["events"].min() >= 20
    assert "held_out" not in released.get("compare/choices")
    assert "favoured" in section(released).findings["Learners compared"]


@pytest.mark.parametrize(("upper", "warned"), [(-0.01, True), (0.01, False)])
def test_a_main_model_that_is_clearly_beaten_is_a_concern(results, upper, warned):
    comparison, differences = (
        pd.read_parquet(results / "compare" / f"{name}.parquet")
        for name in ("comparison", "differences")
    )
    tables = {
        "compare/comparison": comparison,
        "compare/differences": differences.assign(difference_upper=upper),
    }

    concerns = section(Sources(tables, Account(title=""))).concerns

    assert (
        any("lower C than Logistic regression (all predictors)" in one for one in concerns)
        == warned
    )


@pytest.mark.parametrize("others", [True, False], ids=["hidden cells", "absent tables"])
def test_the_section_is_drawn_with_every_number_hidden(results, others):
    tables = {
        f"compare/{path.stem}": pd.read_parquet(path)
        for path in (results / "compare").glob("[!p]*.parquet" if others else "comparison.parquet")
    }
    for table in tables.values():
        table[list(table.select_dtypes("number"))] = float("nan")

    found = section(Sources(tables, Account(title="")))

    assert "nan" not in " ".join([*found.findings.values(), *found.methods.values()])
    assert "compare-c.svg" in figure_files([found])


def test_a_new_learner_needs_only_its_class(frame, monkeypatch):
    class Oldest(Learner):
        title, method = "Rate by age", "Risk was the rate of events on either side of one age."

        def steps(self):
            return [[{"age": 25}, {"age": 60}]]

        def fit(self, training, settings):
            def risks(inputs):
                rates = []
                for setting in settings:
                    old, asked = (
                        x.predictors["age"] > setting["age"] for x in (training.inputs, inputs)
                    )
                    rates.append(
                        asked.map(pd.Series(training.outcome, old).groupby(level=0).mean())
                    )
                return np.array(rates)

            return Fitted(risks)

    monkeypatch.setattr(trees, "Oldest", Oldest, raising=False)

    found = sinepost.compare(
        frame, outcome="event", cluster="hospital", numeric="age", learners="oldest", bootstraps=200
    )

    assert set(found.choices["age"]) == {60}
    tables = {f"compare/{name}": table for name, table in found.tables.items()}
    shown = section(Sources(tables, Account(title="")))
    assert "favoured Rate by age" in shown.findings["Learners compared"]
    assert Oldest.method in " ".join(shown.methods.values())
