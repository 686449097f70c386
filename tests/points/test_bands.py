from itertools import combinations

import numpy as np
import pytest
from scipy.special import xlogy

from sinepost.analyses.points.bands import band_label, learn_edges
from sinepost.analyses.points.score import whole_points


def edges_for(sample, risk, most=5):
    values, patients = np.unique(np.float32(sample), return_counts=True)
    return learn_edges(values, patients.astype(float), patients * risk(values), most, 30)


@pytest.mark.parametrize(
    ("mean", "spread", "digits", "edge"),
    [
        (85, 16, 0, 100),
        (37, 0.6, 1, 37.5),
        (0.05, 0.02, 4, 0.03),
        (0, 4, 1, -5),
        (3e6, 1e6, 0, 4e6),
    ],
)
def test_a_step_in_risk_is_found_at_its_round_number(mean, spread, digits, edge):
    sample = np.random.default_rng(0).normal(mean, spread, 5000).round(digits)

    assert edges_for(sample, lambda x: np.where(x >= np.float32(edge), 0.5, 0.1)) == [edge]


@pytest.mark.parametrize("seed", range(5))
def test_the_edges_are_the_best_of_all_sets(seed):
    random = np.random.default_rng(seed)
    patients = random.integers(150, 200, 6).astype(float)
    events = random.binomial(patients.astype(int), random.uniform(0.1, 0.4, 6)).astype(float)

    def merit(edges):
        n, hits = (np.add.reduceat(counts, [0, *edges]) for counts in (patients, events))
        fit = xlogy(hits, hits / n) + xlogy(n - hits, 1 - hits / n)
        return 2 * fit.sum() - len(edges) * np.log(events.sum())

    best = max((e for size in (1, 2, 3) for e in combinations(range(1, 6), size)), key=merit)
    assert learn_edges(np.arange(6, dtype=np.float32), patients, events, 4, 30) == list(best)


def test_a_constant_or_a_thin_tail_gives_no_edge():
    assert edges_for([7] * 500, lambda x: 0.2) == []
    assert edges_for([0] * 500 + [1] * 29, lambda x: 0.1 + x / 2) == []


def test_labels_leave_no_gap():
    assert band_label(20, 40, whole=True) == "20 to 39"
    assert band_label(20, 40, whole=False) == "20 to under 40"
    assert band_label(14, 15, whole=True) == "14"
    assert band_label(None, -2.5, whole=True) == "Under −2.5"


def test_halves_round_away_from_zero():
    assert whole_points([0.25, -0.25, 1.25, 0.24], 0.5).tolist() == [1, -1, 3, 0]
