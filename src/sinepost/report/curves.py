"""ROC and calibration plots: all patients together, over the larger hospitals' own curves."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sinepost.report.drawing import ACCENT, FAINT, INK, new_axes
from sinepost.validation.pool import LARGE_CLUSTER

_MOST_CURVES = 30


def hospitals_with_curves(performance: pd.DataFrame) -> list[str]:
    """Return the largest of the hospitals whose own curves are more than noise."""
    events = performance["events"]
    rarer = events.clip(upper=performance["n"] - events)
    large = rarer[rarer >= LARGE_CLUSTER]
    # Among small hospitals, the few with enough events are those with unusually many.
    if 2 * len(large) < len(performance):
        return []
    return performance.loc[large.nlargest(_MOST_CURVES).index, "cluster"].tolist()


def roc_plot(roc: pd.DataFrame, hospitals: list[str]) -> Axes:
    axes = _plot(roc, ["false_positive_rate", "true_positive_rate"], hospitals, "Chance", top=1)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
    return axes


def calibration_plot(calibration: pd.DataFrame, hospitals: list[str]) -> Axes:
    overall = _overall(calibration)
    drawn = calibration[calibration["cluster"].isin(hospitals)]
    highest = pd.concat([overall["risk"], overall["upper"], drawn["risk"], drawn["observed"]]).max()
    top = min(1, 1.05 * highest)
    axes = _plot(calibration, ["risk", "observed"], hospitals, "Perfect calibration", top)
    axes.vlines(overall["risk"], overall["lower"], overall["upper"], ACCENT, lw=1, zorder=3)
    axes.plot(overall["risk"], overall["observed"], "o", color=ACCENT, ms=4, clip_on=False)
    axes.set(xlabel="Predicted risk", ylabel="Observed rate")
    return axes


def _overall(points: pd.DataFrame) -> pd.DataFrame:
    return points[points["cluster"].fillna("") == ""]


def _plot(
    points: pd.DataFrame, columns: list[str], hospitals: list[str], diagonal: str, top: float
) -> Axes:
    axes = new_axes(height=3.9, left=0.7)
    axes.plot(*_overall(points)[columns].to_numpy().T, color=ACCENT, lw=2, label="All patients")
    if hospitals:
        own = points[points["cluster"].isin(hospitals)].groupby("cluster")
        lines = [part[columns].to_numpy() for _, part in own]
        axes.add_collection(
            LineCollection(lines, color=FAINT, lw=0.6, zorder=1, label="One hospital")
        )
    axes.plot([0, top], [0, top], color=INK, lw=0.8, ls="--", label=diagonal)
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.legend(loc="lower right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.06 else None))
    return axes
