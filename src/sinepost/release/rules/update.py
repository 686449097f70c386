"""What may leave of the `update` tables. Coefficients are a model, and stay inside."""

import numpy as np
import pandas as pd

from sinepost.release import episodes
from sinepost.release.flow import analysis_flow
from sinepost.release.rule import OUTCOMES, TOTAL, Rule, with_intervals
from sinepost.stats.thresholds import wilson_interval

_MEASURES = with_intervals(c=3, oe=2, intercept=2, slope=2, brier=3)
_SIZES = ("n", "events")
_OBSERVED = TOTAL | {
    "observed": lambda t: t["events"] / (t["events"] + t["non_events"]),
    "lower": lambda t: _limits(t)["lower"],
    "upper": lambda t: _limits(t)["upper"],
}
_DAYS = ("continued_from", "first_day", "learnt_through", "compare_from")


def _limits(table: pd.DataFrame) -> pd.DataFrame:
    events, non_events = table[[*OUTCOMES]].to_numpy(np.float64).T
    lower, upper = wilson_interval(events, events + non_events)
    return pd.DataFrame({"lower": lower, "upper": upper}, table.index)


def _months_only(summary: pd.DataFrame) -> pd.DataFrame:
    """A first or last day is one patient's."""
    return summary.assign(**{day: summary[day].astype("str").str[:7] for day in _DAYS})


RULES = {
    "update/summary": Rule(
        "The model that was updated, its months, and the dynamic method's memory.",
        labels=(
            *("model", "taken_whole", *_DAYS, "delay_days", "sample_size", "forgetting"),
            *("static_waited", "overlaps_development"),
        ),
        prepare=_months_only,
    ),
    "update/flow": Rule(
        "The episodes that were not learnt, by reason.",
        labels=("source", "step"),
        counts=("removed", "remaining"),
        protect=analysis_flow,
    ),
    "update/overall": Rule(
        "The unchanged model's performance.",
        counts=_SIZES,
        statistics=_MEASURES,
        protect=episodes.overall,
    ),
    "update/periods": Rule(
        "The unchanged model's performance in each period.",
        labels=("period",),
        counts=_SIZES,
        statistics=_MEASURES,
        protect=episodes.by_period,
    ),
    "update/clusters": Rule(
        "The unchanged model's performance in each hospital.",
        labels=("cluster",),
        counts=_SIZES,
        statistics=_MEASURES,
        protect=episodes.clusters,
    ),
    "update/drift": Rule(
        "Tests of whether calibration moved, and when.",
        labels=("cluster", "aspect", "moved", "month", "direction"),
        statistics={"p": 4, "oe_before": 2, "oe_after": 2},
        protect=episodes.drift,
    ),
    "update/comparison": Rule(
        "Each way of updating, on the same later patients.",
        labels=("method",),
        statistics=_MEASURES | episodes.DIFFERENCES,
        counts=_SIZES,
        protect=episodes.comparison,
    ),
    "update/tracking": Rule(
        "Each method's O:E in each period.",
        labels=("method", "period"),
        statistics={"oe": 2},
        protect=episodes.by_period,
    ),
    "update/calibration": Rule(
        "Each method's observed against predicted risk, in groups of which small ones are merged.",
        labels=("method",),
        statistics={"risk": 3},
        counts=OUTCOMES,
        derived=_OBSERVED,
        protect=episodes.calibration,
    ),
    "update/net_benefit": Rule(
        "Each method's net benefit, and its difference from no change.",
        labels=("method", "threshold"),
        statistics={"net_benefit": 4} | with_intervals(difference=4),
        protect=episodes.net_benefit,
    ),
    "update/reclassification": Rule(
        "The patients whom each method moves between risk groups.",
        labels=("method", "from_band", "to_band", "steps"),
        counts=OUTCOMES,
        derived=_OBSERVED,
        protect=episodes.reclassification,
    ),
    "update/validation": Rule(
        "The static updates' performance, corrected by the bootstrap.",
        labels=("method", "measure", "resamples"),
        statistics=dict.fromkeys(["apparent", "optimism", "corrected"], 3),
        protect=episodes.validation,
    ),
}
