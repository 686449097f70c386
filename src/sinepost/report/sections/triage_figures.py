"""The triage simulation's figures."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Figure
from sinepost.report.drawing import COLOURS, FAINT, INK, new_axes, tick_numbers
from sinepost.report.plots import add_legend
from sinepost.report.wording import whole

SIZE = "events_per_parameter"
LEARNERS = {"logistic": "Logistic regression", "xgboost": "XGBoost"}

_COLOUR = {"logistic": COLOURS[0], "xgboost": COLOURS[1], "difference": INK}
_BOXES = (
    "Boxes span the middle half of the repeats, with a mark at the median. Whiskers reach the "
    "furthest repeat within one and a half box lengths."
)


def errors_figure(boxes: pd.DataFrame, target: float, cap: float) -> Figure:
    shown = boxes[boxes["learner"] != "difference"]
    return Figure(
        "triage-errors",
        "Under- and overtriage in the test sets",
        f"{_BOXES} Dashed lines are the target and the cap.",
        partial(_box_plot, shown, "Share of patients", {"undertriage": target, "overtriage": cap}),
        shown,
    )


def differences_figure(boxes: pd.DataFrame) -> Figure:
    shown = boxes[boxes["learner"] == "difference"]
    return Figure(
        "triage-paired",
        "Logistic regression less XGBoost, on the same sets",
        f"Below zero, the regression made fewer errors. {_BOXES}",
        partial(_box_plot, shown, "Difference", {"undertriage": 0, "overtriage": 0}),
        shown,
    )


def learning_figure(summary: pd.DataFrame, learning: pd.DataFrame) -> Figure:
    keys = ["learner", SIZE]
    shown = learning[[*keys, "training"]].merge(summary[[*keys, "c", "c_lower", "c_upper"]])
    return Figure(
        "triage-learning-curve",
        "Discrimination by the size of the training set",
        "Lines join the median C statistic, and bands hold 95% of the repeats. Much of their "
        "width comes from the test set, which is the same at every size within a repeat.",
        partial(_curve, shown),
        shown,
    )


def _box_plot(boxes: pd.DataFrame, label: str, lines: dict[str, float]) -> Axes:
    """Undertriage is at the left and overtriage at the right, each by size."""
    axes, sizes = new_axes(3.2, top=0.25), np.unique(boxes[SIZE])
    first = dict(zip(lines, (0, len(sizes) + 1), strict=True))
    learners, width = boxes["learner"].unique(), min(8, 36 / len(sizes))
    for at, learner in enumerate(learners):
        own, colour = boxes[boxes["learner"] == learner], _COLOUR[learner]
        x = own["measure"].map(first).to_numpy(float) + sizes.searchsorted(own[SIZE])
        x += 0.38 * (at - (len(learners) - 1) / 2)
        axes.vlines(x, own["whisker_lower"], own["whisker_upper"], colour, lw=0.8)
        axes.vlines(x, own["q1"], own["q3"], colour, lw=width, alpha=0.45)
        axes.plot(x, own["median"], "_", color=colour, ms=width, mew=2, label=LEARNERS.get(learner))
    for measure, start in first.items():
        axes.hlines(lines[measure], start - 0.5, start + len(sizes) - 0.5, FAINT, ls="--", lw=0.8)
        middle, place = start + (len(sizes) - 1) / 2, axes.get_xaxis_transform()
        axes.text(middle, 1.02, measure.capitalize(), transform=place, ha="center")
    ticks = [start + at for start in first.values() for at in range(len(sizes))]
    axes.set_xticks(ticks, [whole(size) for size in sizes] * 2, size=min(8, 50 / len(sizes)))
    axes.set(xlabel="Events per parameter", ylabel=label)
    tick_numbers(axes.yaxis, shares=True)
    if len(learners) > 1:
        axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
        add_legend(axes, "upper right")
    return axes


def _curve(curve: pd.DataFrame) -> Axes:
    axes = new_axes(3.2)
    for learner, own in curve.groupby("learner"):
        colour = _COLOUR[str(learner)]
        axes.fill_between(own[SIZE], own["c_lower"], own["c_upper"], color=colour, alpha=0.15, lw=0)
        axes.plot(own[SIZE], own["c"], "o-", color=colour, ms=3.5, label=LEARNERS[str(learner)])
    sizes = curve.drop_duplicates(SIZE)
    sizes = sizes.iloc[:: 1 + len(sizes) // 6]
    axes.set(xscale="log", xlabel="Patients in the training set", ylabel="C statistic")
    axes.set_xticks(sizes[SIZE], [whole(patients) for patients in sizes["training"]])
    axes.minorticks_off()
    tick_numbers(axes.yaxis)
    add_legend(axes)
    return axes
