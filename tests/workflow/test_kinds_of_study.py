"""Studies other than XGBoost across hospitals, each through the workflow to its release."""

import numpy as np
import pandas as pd
import pytest
from cohorts import small_cohort
from studies import write_study

import sinepost


@pytest.mark.parametrize(
    ("model", "kind", "hospitals", "settings"),
    [
        (
            "lasso",
            "linear",
            5,
            {"decision": {"cap": 0.1, "danger": "false_positive", "recalibrate": "isotonic"}},
        ),
        (
            "points",
            "points",
            1,
            {"cohort": {"cluster": None}, "decision": {"cap": 0.1, "danger": "false_positive"}},
        ),
    ],
)
def test_a_simple_model_is_validated_shipped_and_scored(tmp_path, model, kind, hospitals, settings):
    frame = small_cohort(hospitals=hospitals)

    found = sinepost.run(write_study(tmp_path, frame, model=model, **settings), cores=2)

    assert found.model.score.kind == kind
    assert found.pooled["estimate"].iloc[0] > 0.7
    scored = sinepost.predict(found.folder / "model" / "model.json", frame)
    assert np.corrcoef(scored["risk"], frame["true_risk"])[0, 1] > 0.85
    assert (found.folder / "model" / "calculator.html").is_file()
    flow = pd.concat([found.flow, found.table("evaluate/flow")])
    assert flow["removed"].sum() + found.performance["n"].sum() == len(frame)
    assert "XGBoost was" not in (found.folder / "report.html").read_text(encoding="utf-8")
    assert sinepost.rebuild_report(found.folder / "release", tmp_path / "outside.html").is_file()
