"""What may leave of the `update` tables, and of the cohort's linked records."""

import numpy as np
import pandas as pd

from sinepost.release.cells import blanked
from sinepost.release.flow import protect_flow
from sinepost.release.rule import OUTCOMES, TOTAL, Rule, with_intervals
from sinepost.release.screen import Screen

_MEASURES = with_intervals(c=3, oe=2, intercept=2, slope=2, brier=3)
_OBSERVED = TOTAL | {"observed": lambda t: t["events"] / (t["events"] + t["non_events"])}
_TERM = ("term", "variable", "level")
_ESTIMATE = dict.fromkeys(["estimate", "lower", "upper"], 3)
_DAYS = ("continued_from", "first_day", "learnt_through", "compare_from")


def _performance(description: str, *labels: str, within: tuple[str, ...] | None = ()) -> Rule:
    return Rule(description, labels, _MEASURES, OUTCOMES, within, TOTAL)


def _months_only(summary: pd.DataFrame) -> pd.DataFrame:
    """A first or last day is one patient's."""
    return summary.assign(**{day: summary[day].astype("str").str[:7] for day in _DAYS})


def _enough_patients(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """For rows whose counts another table gives, and may have hidden: they leave without them."""
    counts = table[[*OUTCOMES]].to_numpy(np.float64)
    return table[~screen.cells.is_unfit(counts, outcomes=True)]


def _drift(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """With the totals, O:E before and after give the events on each side."""
    few = screen.cells.is_small(table[["events_before", "events_after"]].fillna(0).to_numpy())
    return blanked(table, few.any(axis=1), ["oe_before", "oe_after"])


def _net_benefit(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """The width of a difference's interval gives the events that crossed the threshold."""
    few = screen.cells.is_small(table["events_moved"].to_numpy())
    return _enough_patients(blanked(table, few, ["difference_lower", "difference_upper"]), screen)


def _common_terms(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["disclosive"].astype(bool)]


def _quarterly(paths: pd.DataFrame) -> pd.DataFrame:
    """One month's step in a coefficient may be a few patients' outcomes."""
    is_quarter = paths["month"].astype("str").str.endswith(("-01", "-04", "-07", "-10"))
    return _common_terms(paths[is_quarter & (paths["method"] == "dynamic")])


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
        protect=protect_flow,
    ),
    "update/overall": _performance("The unchanged model's performance.", within=None),
    "update/periods": _performance("The unchanged model's performance in each period.", "period"),
    "update/sites": _performance("The unchanged model's performance in each hospital.", "cluster"),
    "update/drift": Rule(
        "Tests of whether calibration moved, and when.",
        labels=("cluster", "aspect", "moved", "month", "direction"),
        statistics={"p": 4, "oe_before": 2, "oe_after": 2},
        protect=_drift,
    ),
    "update/comparison": Rule(
        "Each way of updating, on the same later patients.",
        labels=("method",),
        statistics=_MEASURES | with_intervals(brier_difference=4, c_difference=4) | {"delong_p": 4},
        counts=OUTCOMES,
        within=None,
        derived=TOTAL,
    ),
    "update/tracking": Rule(
        "Each method's O:E in each period.",
        labels=("method", "period"),
        statistics={"oe": 2},
        protect=_enough_patients,
    ),
    "update/calibration": Rule(
        "Each method's observed against predicted risk.",
        labels=("method",),
        statistics={"risk": 3},
        counts=OUTCOMES,
        within=("method",),
        derived=_OBSERVED,
    ),
    "update/net_benefit": Rule(
        "Each method's net benefit, and its difference from no change.",
        labels=("method", "threshold"),
        statistics={"net_benefit": 3} | with_intervals(difference=3),
        protect=_net_benefit,
    ),
    "update/reclassification": Rule(
        "The patients whom each method moves between risk groups.",
        labels=("method", "from_band", "to_band", "steps"),
        counts=OUTCOMES,
        within=("method", "from_band"),
        derived=_OBSERVED,
    ),
    "update/validation": Rule(
        "The static updates' performance, corrected by the bootstrap.",
        labels=("method", "measure", "resamples"),
        statistics=dict.fromkeys(["apparent", "optimism", "corrected"], 3),
    ),
    "update/coefficients": Rule(
        "Each method's coefficients, but for terms that few patients have.",
        labels=("method", *_TERM),
        statistics=_ESTIMATE,
        prepare=_common_terms,
    ),
    "update/paths": Rule(
        "The dynamic coefficients in each quarter, but for terms that few patients have.",
        labels=("method", "month", *_TERM),
        statistics=_ESTIMATE,
        prepare=_quarterly,
    ),
    "cohort/events": Rule(
        "The episodes with each kind of event in the linked records.",
        labels=("event", "system", "codes"),
        counts=("primary", "only_secondary"),
        within=None,
    ),
    "cohort/record_quality": Rule(
        "Faults in the linked records.",
        labels=("source", "check"),
        counts=("records",),
        within=None,
    ),
    "cohort/unsent_months": Rule(
        "The hospitals and months for which linked records were not sent.",
        labels=("source", "cluster", "month"),
    ),
}
