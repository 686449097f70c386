"""What may leave of the `update` tables. Coefficients are a model, and stay inside."""

import numpy as np
import pandas as pd

from sinepost.release.bands import merged_deciles
from sinepost.release.cells import blanked
from sinepost.release.flow import protect_flow
from sinepost.release.performance import following_counts
from sinepost.release.rule import OUTCOMES, TOTAL, Rule, with_intervals
from sinepost.release.screen import Screen, with_non_events
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.sample import Mask
from sinepost.stats.thresholds import wilson_interval

_MEASURES = with_intervals(c=3, oe=2, intercept=2, slope=2, brier=3)
_DIFFERENCES = with_intervals(brier_difference=4, c_difference=4) | {"delong_p": 4}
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


def _measures(table: pd.DataFrame, hidden: Mask, screen: Screen) -> pd.DataFrame:
    """The same protection as the main model's measures have."""
    table = table.assign(
        expected=table["events"] / table["oe"],
        intercept_se=(table["intercept_upper"] - table["intercept_lower"]) / (2 * NORMAL_QUANTILE),
    )
    return following_counts(table, table["events"] / table["n"], hidden, screen.cells)


def _has_few(table: pd.DataFrame, screen: Screen) -> Mask:
    return np.asarray(table[[*OUTCOMES]].min(axis="columns") < screen.cells.least_for_measures)


def _everyone(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Each row has the same patients."""
    hidden = screen.cells.is_unfit(table[[*OUTCOMES]].to_numpy(), outcomes=True)
    return blanked(_measures(table, hidden, screen), _has_few(table, screen), [*_DIFFERENCES])


def _periods(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    return _measures(table, screen.cells.rows_to_hide(table[[*OUTCOMES]], outcomes=True), screen)


def _sites(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    dropped = screen.is_hidden(table["cluster"])
    hidden = screen.cells.rows_to_hide(table[[*OUTCOMES]], dropped, outcomes=True)
    return _measures(table, hidden, screen)[~dropped]


def _tracking(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """A period that is hidden among all the episodes is hidden among the later ones too."""
    periods = _periods(with_non_events(screen.tables["update/periods"]), screen)
    hidden = np.array(table["period"].isin(periods["period"][periods["hidden"]]))
    for rows in table.groupby("method").indices.values():
        counts = table[[*OUTCOMES]].iloc[rows]
        hidden[rows] = screen.cells.rows_to_hide(counts, hidden[rows], outcomes=True)
    return _measures(table, hidden, screen)


def _drift(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """With the totals, O:E before and after give the events on each side."""
    events = table[["events_before", "events_after"]].to_numpy(np.float64)
    ratios = ["oe_before", "oe_after"]
    table = table.copy()
    table[ratios] = table[ratios].astype(float) * screen.cells.rounded(events) / events.clip(min=1)
    shown = blanked(table, screen.cells.is_small(events).any(axis=1), ratios)
    return shown[~screen.is_hidden(table["cluster"])]


def _net_benefit(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Net benefit is a count of patients, so it moves in steps larger than any hidden count.

    The width of a difference's interval gives the events that crossed the threshold.
    """
    cells, profile = screen.cells, screen.cells.profile
    step = profile.round_to * (profile.hide_up_to // profile.round_to + 1)
    exact_step, shown_step = step / table["n"], step / cells.total(table[[*OUTCOMES]])
    benefit = (table["net_benefit"] / exact_step).round() * shown_step
    # No change is the first method.
    difference = benefit - benefit.groupby(table["threshold"]).transform("first")
    margin = np.ceil((table["difference_upper"] - table["difference"]) / exact_step) * shown_step
    margin = margin.mask(cells.is_small(table["events_moved"]))
    return table.assign(
        net_benefit=benefit,
        difference=difference,
        difference_lower=difference - margin,
        difference_upper=difference + margin,
    )[~_has_few(table, screen)]


def _validation(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    if not table.empty:
        screen.require_enough(screen.tables["update/overall"])
    return table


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
    "update/overall": Rule(
        "The unchanged model's performance.",
        counts=_SIZES,
        statistics=_MEASURES,
        protect=_everyone,
    ),
    "update/periods": Rule(
        "The unchanged model's performance in each period.",
        labels=("period",),
        counts=_SIZES,
        statistics=_MEASURES,
        protect=_periods,
    ),
    "update/sites": Rule(
        "The unchanged model's performance in each hospital.",
        labels=("cluster",),
        counts=_SIZES,
        statistics=_MEASURES,
        protect=_sites,
    ),
    "update/drift": Rule(
        "Tests of whether calibration moved, and when.",
        labels=("cluster", "aspect", "moved", "month", "direction"),
        statistics={"p": 4, "oe_before": 2, "oe_after": 2},
        protect=_drift,
    ),
    "update/comparison": Rule(
        "Each way of updating, on the same later patients.",
        labels=("method",),
        statistics=_MEASURES | _DIFFERENCES,
        counts=_SIZES,
        protect=_everyone,
    ),
    "update/tracking": Rule(
        "Each method's O:E in each period.",
        labels=("method", "period"),
        statistics={"oe": 2},
        protect=_tracking,
    ),
    "update/calibration": Rule(
        "Each method's observed against predicted risk, in groups of which small ones are merged.",
        labels=("method",),
        statistics={"risk": 3},
        counts=OUTCOMES,
        derived=_OBSERVED,
        protect=lambda table, screen: merged_deciles(table, ["method"], screen.cells),
    ),
    "update/net_benefit": Rule(
        "Each method's net benefit, and its difference from no change.",
        labels=("method", "threshold"),
        statistics={"net_benefit": 4} | with_intervals(difference=4),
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
        protect=_validation,
    ),
}
