import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

from sinepost.stats.thresholds import capped_threshold, confusion_at, youden_threshold

REFERENCE = Path(__file__).parent / "reference"


def assert_matches_dcurves(patients, expected, names):
    patients = patients.assign(p_2dp=patients["p_full"].map(lambda risk: round(risk, 2)))
    for name in names:
        rows = expected[expected["variable"] == name]
        thresholds = rows["threshold"].to_numpy()
        at = confusion_at(patients["y"], patients[name], thresholds)
        assert len(rows) >= 5
        np.testing.assert_allclose(at.net_benefit(thresholds), rows["net_benefit"], atol=1e-9)
        avoided = rows["net_intervention_avoided"]
        np.testing.assert_allclose(at.reversed_net_benefit(thresholds), avoided, atol=1e-9)


def test_net_benefit_matches_r_in_both_directions():
    tables = (pd.read_csv(REFERENCE / f"{name}.csv") for name in ("predictions", "net_benefit"))
    assert_matches_dcurves(*tables, ["p_full"])


def test_net_benefit_matches_r_on_gusto(shared):
    patients = pd.read_csv(shared / "reference/predictions.csv")
    for name, rows in json.loads((shared / "reference/net_benefit.json").read_text()).items():
        chosen = patients if name == "all" else patients[patients["cluster"] == name]
        assert_matches_dcurves(chosen, pd.DataFrame(rows), ["p_full", "p_small", "p_2dp"])


@pytest.mark.parametrize("danger", ["false_positive", "false_negative"])
def test_the_cap_holds_through_ties_and_no_threshold_does_better(danger):
    random = np.random.default_rng(1)
    for _ in range(200):
        event = np.append(random.random(random.integers(1, 40)) < 0.4, [True, False])
        risk, cap = random.integers(0, 9, event.size) / 8, random.choice([0.05, 0.1, 0.25, 0.5])

        def errors(threshold, event=event, risk=risk):
            both = (risk[~event] >= threshold).mean(), (risk[event] < threshold).mean()
            return both if danger == "false_positive" else both[::-1]

        capped, other = errors(capped_threshold(event, risk, cap, danger))
        tried = [errors(threshold) for threshold in np.arange(10) / 8]
        assert capped <= cap
        assert (other, capped) == min((b, a) for a, b in tried if a <= cap)


def test_an_error_exactly_at_the_cap_is_allowed():
    risk = np.arange(100) / 100
    assert capped_threshold([0] * 100 + [1] * 100, [*risk, *risk], 0.29, "false_positive") == 0.71


def test_one_class_gives_no_threshold():
    assert np.isnan(capped_threshold([1, 1], [0.1, 0.2], 0.05, "false_positive"))
    assert np.isnan(youden_threshold([1, 1], [0.1, 0.2]))


def test_youdens_threshold_is_the_highest_point_above_the_diagonal():
    patients = pd.read_csv(REFERENCE / "predictions.csv")
    false, true, thresholds = roc_curve(patients["y"], patients["p_full"])
    assert (
        youden_threshold(patients["y"], patients["p_full"]) == thresholds[(true - false).argmax()]
    )
