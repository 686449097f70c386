from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from sinepost.analyses.triage.cut_off import GRID, choose_cut_off, confident_cut_off, most_misses
from sinepost.analyses.triage.repeat import Sets, judge
from sinepost.stats.thresholds import confusion_at
from sinepost.study.triage import Trial


def by_brute_force(outcome, risk, target, cap):
    tried = []
    for step in range(1001):
        sent = risk >= step / 1000
        under = Fraction(int((outcome & ~sent).sum()), int(outcome.sum()))
        over = Fraction(int((~outcome & sent).sum()), int((~outcome).sum()))
        if over < Fraction(cap):
            tried.append((under, over, step))
    if meeting := [
        (over, under, -step) for under, over, step in tried if under <= Fraction(target)
    ]:
        return -min(meeting)[2] / 1000, True
    return -min((under, over, -step) for under, over, step in tried)[2] / 1000, False


def on_grid(events, non_events):
    outcome = np.repeat([1, 0], [len(events), len(non_events)])
    return confusion_at(outcome, [*events, *non_events], GRID)


def test_the_cut_off_equals_a_brute_force_search():
    random, met = np.random.default_rng(1), []
    for _ in range(60):
        # Few risks, some on the grid, and classes of 20 and 40, so that every bound is hit exactly.
        risks = np.sort(
            random.uniform(0, 0.99, random.integers(1, 12)).round(random.choice([2, 6]))
        )
        outcome = np.arange(60) < 20
        place = stats.norm.cdf(random.normal(random.uniform(-1, 4) * (outcome - 0.5)))
        risk = risks[(place * len(risks)).astype(int)]
        target, cap = random.choice(["0.05", "0.1", "0.35"]), random.choice(["0.5", "0.1", "1"])

        found = choose_cut_off(confusion_at(outcome, risk, GRID), float(target), float(cap))

        assert found == by_brute_force(outcome, risk, target, cap)
        met.append(found[1])
    assert 15 < sum(met) < 45


@pytest.mark.parametrize(
    ("events", "non_events", "expected"),
    [
        ([0.1] + [0.6] * 19, [0.05] * 6 + [0.3] * 4, (0.6, True)),  # exactly 5% meets the target
        ([0.4] + [0.6] * 19, [0.1] * 10, (0.4, True)),  # the same overtriage misses nobody
        ([0.2] * 2 + [0.6] * 18, [0.1] * 5 + [0.3] * 5, (0.6, False)),  # exactly 50% is too many
        ([0.3] * 20, [0.3] * 10, (1.0, False)),  # one risk: all or nobody
        ([0.3004] * 20, [0.3001] * 10, (1.0, False)),  # the grid cannot part them
    ],
)
def test_ties_and_impossible_targets(events, non_events, expected):
    assert choose_cut_off(on_grid(events, non_events), 0.05, 0.5) == expected


def test_the_confident_cut_off_allows_what_the_exact_bound_does():
    assert [most_misses(events, 0.05) for events in (0, 58, 59, 200)] == [-1, -1, 0, 4]
    for events in range(59, 900, 37):
        misses = most_misses(events, 0.05) + np.array([0, 1])
        within, beyond = stats.beta.ppf(0.95, misses + 1, events - misses)
        assert within <= 0.05 < beyond
    assert np.isnan(confident_cut_off(on_grid([0.9] * 58, [0.1]), 0.05))


def test_only_the_confident_cut_off_keeps_its_promise_in_new_patients():
    random, others = np.random.default_rng(2), np.linspace(0, 0.1, 1000)
    # Events' risks are uniform, so a cut-off is its own true undertriage.
    samples = [on_grid(random.random(200), others) for _ in range(600)]

    usual = np.array([choose_cut_off(sample, 0.05, 1)[0] for sample in samples])
    confident = np.array([confident_cut_off(sample, 0.05) for sample in samples])

    assert (usual > 0.05).mean() > 0.45
    assert 0.005 < (confident > 0.05).mean() <= 0.05


def test_the_cut_off_comes_from_the_validation_set_and_the_errors_from_the_test_set():
    validation, test = np.array([[70, 20, 10], [2, 38, 60]]), np.array([[50, 30, 20], [5, 5, 10]])

    facts = judge(np.array([0.1, 0.2, 0.7]), Sets(None, validation, test), Trial())

    assert (facts["cut_off"], facts["target_missed"]) == (0.2, 0)
    assert facts["undertriage"] == 5 / 20
    assert facts["overtriage"] == 50 / 100
    assert facts["overtriage_of_sent"] == 50 / 65
    assert facts["c"] == pytest.approx((5 * 25 + 5 * 65 + 10 * 90) / 2000)
    assert (facts["confident_cut_off"], facts["confident_overtriage"]) == (0.1, 1)
