import re

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from walks.pages import follow, text_of


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """Where the analyst has finished."""
    folder = tmp_path_factory.mktemp("a desk")
    assert follow("analyst", folder) == []
    return folder


def assert_has_the_sections_named(walk, report):
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", report.read_text(encoding="utf-8"))
    assert set(re.findall(r"\*\*(.+?)\*\*", text_of(walk))) <= set(headings)


def test_the_analyst_finds_the_true_cohort_and_risks_that_rank_it(desk):
    results = desk / "pilot/results/pilot"
    truth = pd.read_csv(desk / "pilot/data/synthetic_truth.csv", index_col="key")
    held_out = pd.read_parquet(results / "evaluate/predictions.parquet").set_index("key")
    risks = pd.read_csv(desk / "pilot/risks.csv", index_col="unique_epr_id")["risk"]

    assert held_out["outcome"].to_dict() == truth.query("in_cohort == 1")["outcome"].to_dict()
    unseen = truth.assign(risk=risks).query("in_cohort == 0").dropna(subset="risk")
    assert roc_auc_score(unseen["outcome"], unseen["risk"]) > 0.7
    assert_has_the_sections_named("analyst", results / "report.html")


def test_the_reviewer_is_stopped_only_by_the_changed_file(desk):
    failed = follow("reviewer", desk)

    assert failed == ["sinepost verify study.yaml", "sinepost run study.yaml --stage pool"]
    assert_has_the_sections_named("reviewer", desk / "paper/report.html")
