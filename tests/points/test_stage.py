import numpy as np
import pandas as pd
import pytest
from cohorts import PREDICTORS, small_cohort
from sklearn.metrics import roc_auc_score
from studies import call, write_study

import sinepost
from sinepost.release.folder import read_release
from sinepost.report.sections.points import section
from sinepost.report.sources import Sources
from sinepost.study.account import Account

SETTINGS = {"bands": {"age": [40, 60, 80]}, "reference": {"complaint": "fall"}}


@pytest.fixture(scope="module")
def frame():
    """One hospital is tiny, and one complaint almost never has the outcome."""
    frame = small_cohort(4000, hospitals=4)
    frame.loc[:5, "hospital"] = "Cottage"
    frame.loc[frame.index[frame["complaint"] == "fit"][12:], "event"] = 0
    return frame


@pytest.fixture(scope="module")
def results(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("points")
    call("sinepost", "run", write_study(folder, frame, points=SETTINGS), "--cores", 1)
    return folder / "results" / "visits"


def test_the_stage_gives_what_the_function_gives_and_a_model_that_predicts(frame, results):
    roles = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}
    expected = sinepost.points(frame, **roles | PREDICTORS | SETTINGS)

    pd.testing.assert_frame_equal(
        pd.read_parquet(results / "points/points.parquet"), expected.points
    )
    scored = sinepost.predict(results / "points/model.json", frame)
    assert scored["risk"].tolist() == expected.model.risks(frame).tolist()


def test_the_loss_is_xgboosts_c_less_the_scores_within_each_hospital(results):
    rows = pd.read_parquet(results / "points/predictions.parquet")
    rows["main"] = pd.read_parquet(results / "fit/risks.parquet")["risk"]
    each = pd.read_csv(results / "points/losses_by_cluster.csv").query("against == 'main'")

    for cluster, loss in each[["cluster", "estimate"]].dropna().to_numpy():
        own = rows[rows["cluster"] == cluster]
        main, score = (roc_auc_score(own["outcome"], own[risk]) for risk in ("main", "points"))
        assert loss == pytest.approx(main - score)
    assert len(each) == 5


def test_the_report_gives_the_loss_and_each_odds_ratios_interval(results):
    report = (results / "report.html").read_text()
    cut = pd.read_csv(results / "points/points.csv").set_index("level").loc["cut"]

    assert "the C of XGBoost was" in report
    assert f"{cut['lower']:.2f} to {cut['upper']:.2f}" in report


@pytest.mark.parametrize(("upper", "warned"), [(0.65, True), (1.1, False)])
def test_a_card_that_is_clearly_overfitted_is_a_concern(results, upper, warned):
    pooled = pd.read_parquet(results / "points/pooled.parquet")
    pooled.loc[pooled["measure"] == "slope", ["estimate", "lower", "upper"]] = 0.4, 0.1, upper
    account = Account(title="", analyses={"points": {}})

    concerns = section(Sources({"points/pooled": pooled}, account)).concerns

    assert any("too extreme" in one for one in concerns) == warned


def test_the_release_hides_small_counts_and_its_tables_add_up(frame, results):
    tables, _ = read_release(results / "release")
    scores = tables["points/scores"]

    assert "points/points" not in tables  # it is the model
    assert min(scores["events"].min(), (scores["n"] - scores["events"]).min()) >= 20
    assert scores["n"].sum() == pytest.approx(len(frame), abs=5 * len(scores))
    assert tables["points/bands"]["events"].sum() == scores["events"].sum()
    steps = -np.diff(tables["points/cut_offs"]["true_positives"].to_numpy(int))
    assert steps.tolist() == scores["events"][1:-1].tolist()
    assert "Cottage" not in set(tables["points/losses_by_cluster"]["cluster"])
    assert "A points score" in sinepost.rebuild_report(results / "release").read_text()
