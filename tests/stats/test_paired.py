import json

import numpy as np
import pandas as pd
import pytest
from predictions import paired_difference
from scipy.special import expit, ndtr
from sklearn.metrics import roc_auc_score

from sinepost.stats.paired import Pairing


@pytest.mark.parametrize("folder", ["reference", "reference/simulated"])
def test_differences_match_proc(shared, folder):
    rows = pd.read_csv(shared / folder / "predictions.csv")
    expected = json.loads((shared / folder / "performance.json").read_text())
    for name, part in [("all", rows), *rows.groupby("cluster")]:
        for other in ("small", "tied"):
            found = paired_difference(part["y"], part["p_full"], part[f"p_{other}"])
            test = expected[name][f"full_vs_{other}"]
            assert found.estimate / found.se == pytest.approx(test["z"], abs=1e-9)
            assert found.p == pytest.approx(test["p"], rel=1e-7)
            assert (found.lower, found.upper) == pytest.approx((test["lower"], test["upper"]))


def two_markers(random, rows, base=-1.0):
    outcome = random.random(rows) < expit(base)
    common = random.normal(size=rows)
    first, second = (
        shift * outcome + (common + random.normal(size=rows)) / 2**0.5 for shift in (1.2, 0.8)
    )
    return outcome, first, second


TRUE_DIFFERENCE = ndtr(1.2 / 2**0.5) - ndtr(0.8 / 2**0.5)


def test_each_hospital_is_compared_within_itself():
    random = np.random.default_rng(0)
    outcome, first, second = two_markers(random, 600)
    cluster, second = random.integers(3, size=600), second.round()
    pairing = Pairing.of(outcome, cluster)

    found, _ = pairing.by_cluster(pairing.placements(first), pairing.placements(second))

    for at, rows in enumerate(cluster == number for number in range(3)):
        areas = [roc_auc_score(outcome[rows], risk[rows]) for risk in (first, second)]
        assert found[at] == pytest.approx(areas[0] - areas[1])


def test_repeating_each_patient_adds_no_precision():
    columns = two_markers(np.random.default_rng(1), 500)
    once = paired_difference(*columns)

    repeated = [np.repeat(column, 4) for column in columns]
    by_patient = paired_difference(*repeated, patient=np.repeat(np.arange(500), 4))

    assert by_patient.se == pytest.approx(once.se, rel=0.01)
    assert paired_difference(*repeated).se == pytest.approx(once.se / 2, rel=0.01)


@pytest.mark.parametrize(("hospitals", "rows"), [(200, 1600), (8, 1600)])
def test_pooled_intervals_cover_the_truth_in_tiny_and_large_hospitals(hospitals, rows):
    random = np.random.default_rng(2)
    found = [
        paired_difference(*two_markers(random, rows, -2), random.integers(hospitals, size=rows))
        for _ in range(300)
    ]

    assert np.mean([one.estimate for one in found]) == pytest.approx(TRUE_DIFFERENCE, abs=0.005)
    assert np.mean([one.lower < TRUE_DIFFERENCE < one.upper for one in found]) > 0.93
    # The error is floored at chance, so with few and equal hospitals it runs a little large.
    scatter = np.std([one.estimate for one in found])
    assert 0.9 < np.mean([one.se for one in found]) / scatter < 1.25


def test_equal_rankings_and_one_class_get_no_test():
    outcome, risk, _ = two_markers(np.random.default_rng(3), 100)

    same = paired_difference(outcome, risk, 2 * risk, np.arange(100) % 2)
    one_class = paired_difference(np.zeros(100), risk, -risk)

    assert same.estimate == 0
    assert np.isnan([same.p, same.lower, one_class.estimate]).all()
    assert one_class.clusters == 0
