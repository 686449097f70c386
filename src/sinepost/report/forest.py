"""One measure in every cluster, above its pooled value."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Figure
from sinepost.report.drawing import ACCENT, BAND
from sinepost.report.measures import Measure
from sinepost.report.plots import draw_intervals, labelled_rows, say_blank, scale_for
from sinepost.report.wording import (
    capital,
    digits_held,
    number,
    pooled_interval,
    prediction,
    span,
    that_apply,
)

MOST_NAMED = 30
"""With more clusters than this, they are drawn in order of their estimates, without names."""

_UNNAMED_ROWS, _MOST_DRAWN = 15, 200
_INTERVAL = ["estimate", "lower", "upper"]
_PREDICTION = ["pi_lower", "pi_upper"]


def is_representative(values: pd.Series) -> bool:
    """Among many small clusters, the few with an estimate are those with unusually many events."""
    return len(values) <= MOST_NAMED or 2 * values.count() >= len(values)


def forest(
    column: str, measure: Measure, clusters: pd.DataFrame, pooled: pd.Series, unit: str
) -> Figure:
    """`clusters` has `column` with its interval, and `pooled` is a row like `pool/pooled`'s."""
    own = clusters.reindex(columns=["cluster", column, f"{column}_lower", f"{column}_upper"])
    own = own.set_axis(["cluster", *_INTERVAL], axis="columns")
    summary = pooled.reindex([*_INTERVAL, *_PREDICTION]).astype(float)
    digits = measure.digits if measure.share else digits_held(summary.to_frame(), measure.digits)
    estimate = pooled_interval(summary, digits, shares=measure.share)
    elsewhere = prediction(summary, digits, shares=measure.share)
    legend = {
        f"{capital(measure.meaning)}.": measure.meaning,
        f"Pooled {estimate}{elsewhere and f'; at a new {unit}, {elsewhere}'}.": True,
        "Lines and the diamond are 95% confidence intervals, cut at the edges.": True,
        "The bar is the 95% prediction interval.": elsewhere,
        f"The {unit}s that have an estimate are drawn in order, and a triangle marks one beyond "
        "the axis.": len(own) > MOST_NAMED,
        f"Only {_MOST_DRAWN} are drawn, evenly spaced from the lowest to the highest.": (
            own["estimate"].count() > _MOST_DRAWN
        ),
    }
    return Figure(
        f"forest-{column.replace('_', '-')}",
        f"{measure.label} by {unit}",
        " ".join(that_apply(legend)),
        lambda: _plot(measure, own, summary, unit),
        pd.concat([own, pd.DataFrame([{"cluster": "Pooled", **summary}])], ignore_index=True),
    )


def _printed(row: np.ndarray, measure: Measure) -> str:
    value, lower, upper = row
    scale, sign = (100, "%") if measure.share else (1, "")
    interval = span(scale * lower, scale * upper, measure.digits)
    return (
        ""
        if np.isnan(value)
        else f"{number(scale * value, measure.digits)}{sign}{interval and f' ({interval})'}"
    )


def _plot(measure: Measure, own: pd.DataFrame, summary: pd.Series, unit: str) -> Axes:
    crowded = len(own) > MOST_NAMED
    if crowded:
        own = own.dropna(subset="estimate").sort_values("estimate", kind="stable")
        labels = [""] * _UNNAMED_ROWS
        labels[_UNNAMED_ROWS // 2] = f"{len(own):,} {unit}s"
        own = own.iloc[np.linspace(0, len(own) - 1, min(len(own), _MOST_DRAWN), dtype=int)]
        rows = np.linspace(0, _UNNAMED_ROWS - 1, len(own))
    else:
        labels, rows = list(own["cluster"]), np.arange(len(own), dtype=float)
    foot = len(labels) + 1
    values, pooled = own[_INTERVAL].to_numpy(float), summary.to_numpy()
    by_row = (
        measure
        if measure.share
        else replace(measure, digits=digits_held(own[_INTERVAL], measure.digits))
    )
    printed = [
        *(_printed(row, by_row) for row in values),
        "",
        _printed(pooled[:3], measure),
        prediction(summary, measure.digits, shares=measure.share),
    ]
    axes = labelled_rows([*labels, "", "Pooled", f"New {unit}"], [foot], () if crowded else printed)
    needed = np.append(pooled[0], [] if crowded else values[:, 0])
    scale_for(axes, measure, np.append(values, pooled), needed)
    draw_intervals(axes, rows, values, crowded)

    estimate, low, high, *bar = pooled.clip(*axes.get_xlim())
    axes.axvline(estimate, color=ACCENT, lw=0.8)
    low, high = np.nan_to_num([low, high], nan=estimate)
    axes.fill([low, estimate, high, estimate], foot + np.array([0, 0.4, 0, -0.4]), color=ACCENT)
    axes.fill_between(bar, foot + 0.75, foot + 1.25, facecolor=BAND, edgecolor=ACCENT)
    say_blank(
        axes,
        np.append(rows[np.isnan(values[:, 0])], foot + np.flatnonzero(np.isnan(pooled[[0, 3]]))),
    )
    return axes
