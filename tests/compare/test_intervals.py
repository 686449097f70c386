"""The intervals for areas and rates, where events are few."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtr
from statsmodels.stats.proportion import proportion_confint

from sinepost.analyses.compare.entries import Entry
from sinepost.analyses.compare.tables import _limits, measure
from sinepost.stats.bootstrap import Ranking, resamples

PLACE = np.arange(200)


def test_the_interval_for_auroc_holds_the_truth_95_times_in_100_with_a_dozen_events():
    random, outcome, held = np.random.default_rng(1), PLACE < 12, []
    counts = np.hstack([np.ones((200, 1), np.float32), *resamples(200, 200, 1)])

    for _ in range(500):
        risk = random.normal(1.2 * outcome)
        areas, _ = Ranking(outcome, risk, PLACE, 200).areas(counts)
        lower, upper = _limits(areas[0], areas[1:], 12, is_rate=False)
        held.append(lower < ndtr(1.2 / np.sqrt(2)) < upper)

    assert np.mean(held) == pytest.approx(0.95, abs=0.025)


def test_missing_none_of_a_dozen_events_is_not_certainty():
    cohort = SimpleNamespace(
        outcome=PLACE < 12, cluster=0 * PLACE, clusters=["test"], patient=PLACE, seed=1
    )
    choices = {"test": {"inner_log_loss": 1}}
    entry = Entry("any", "", "", 0.9 - PLACE / 250, np.full(200, 0.7), choices=choices)

    found = measure([entry], cohort, 200)[1].iloc[0]

    limits = found[["sensitivity_lower", "sensitivity_upper"]].tolist()
    assert limits == pytest.approx(proportion_confint(12, 12, method="wilson"))
