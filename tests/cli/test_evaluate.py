import pandas as pd
import pytest
from cohorts import small_cohort
from sklearn.metrics import roc_auc_score
from studies import call

import sinepost

COLUMNS = ["--outcome", "event", "--risk", "true_risk", "--cluster", "hospital"]


def test_evaluate_writes_both_tables_and_counts_incomplete_rows(tmp_path):
    frame = small_cohort(hospitals=4)
    frame.loc[:2, "true_risk"] = None
    frame.to_csv(tmp_path / "risks.csv", sep=";", decimal=",", index=False)

    said = call("sinepost", "evaluate", tmp_path / "risks.csv", *COLUMNS, "--out", tmp_path / "out")

    complete = frame.dropna(subset="true_risk").groupby("hospital")
    expected = [roc_auc_score(rows["event"], rows["true_risk"]) for _, rows in complete]
    assert pd.read_csv(tmp_path / "out/performance.csv")["c"].tolist() == pytest.approx(expected)
    in_python = sinepost.evaluate(frame, outcome="event", risk="true_risk", cluster="hospital")
    written = pd.read_csv(tmp_path / "out/pooled.csv")
    assert written["estimate"].tolist() == pytest.approx(in_python.pooled["estimate"].tolist())
    assert "No risk: 3 rows left out" in said.stdout


def test_percentages_are_refused_and_nothing_is_written(tmp_path):
    small_cohort().eval("true_risk = 100 * true_risk").to_csv(tmp_path / "risks.csv", index=False)

    said = call(
        "sinepost", "evaluate", "risks.csv", *COLUMNS, "--out", "out", cwd=tmp_path, status=2
    )

    assert "not percentages" in said.stderr
    assert "Traceback" not in said.stderr
    assert not (tmp_path / "out").exists()


def test_a_reading_setting_can_be_given_and_the_input_is_never_overwritten(tmp_path):
    frame = small_cohort().astype({"true_risk": object})
    frame.loc[0, "true_risk"] = "withheld"
    frame.to_csv(tmp_path / "performance.csv", index=False)
    arguments = ["evaluate", "performance.csv", *COLUMNS, "--set", "missing=withheld", "--out"]

    assert "No risk: 1 row left" in call("sinepost", *arguments, "out", cwd=tmp_path).stdout
    assert "is an input" in call("sinepost", *arguments, ".", cwd=tmp_path, status=2).stderr
