"""Figures of drift and updating."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sinepost.report.drawing import (
    ACCENT,
    BAND,
    COLOURS,
    FAINT,
    INK,
    LONGEST_NAME,
    WIDTH,
    new_axes,
    shortened,
    tick_numbers,
)
from sinepost.report.measures import MEASURES
from sinepost.report.plots import add_legend, square_axes
from sinepost.report.sections.update_words import METHODS

SHOWN = ("oe", "intercept", "slope", "c", "brier")
MOST_PATHS = 12
_TICKS = 5

_STYLES: dict[str, dict[str, Any]] = {
    method: {"color": colour, "marker": marker, "label": METHODS[method], "ms": 3, "lw": width}
    for method, colour, marker, width in zip(
        METHODS, (INK, *COLOURS[1:5], ACCENT), "sv^DPo", (1.4, 0.8, 0.8, 0.8, 0.8, 1.8), strict=True
    )
}


def without_stubs(periods: pd.DataFrame) -> pd.DataFrame:
    """Leave out a period of a few days, whose noise would set the scale."""
    return periods[~(periods["n"] < periods["n"].median() / 10)] if "n" in periods else periods


def measures_by(table: pd.DataFrame, names: pd.Series, changed: float | None = None) -> Axes:
    """Draw a panel for each measure. `changed` is where to mark drift, in rows."""
    upright = "cluster" in table
    longest = min(names.str.len().max(), LONGEST_NAME)
    panels = _grid(len(SHOWN), 1, inches=0.95, below=0.25 + 0.07 * longest * upright)
    at = np.arange(len(table))
    for axes, name in zip(panels, SHOWN, strict=True):
        measure = MEASURES[name]
        value, lower, upper = (
            table[name + end].to_numpy(float).clip(*measure.widest)
            for end in ("", "_lower", "_upper")
        )
        axes.vlines(at, lower, upper, ACCENT, lw=min(1, 40 / len(at)))
        axes.plot(at, value, "o", color=ACCENT, ms=3 if len(at) < 40 else 1.5)
        if measure.ideal is not None:
            axes.axhline(measure.ideal, color=FAINT, lw=0.8, ls="--", zorder=0.5)
        if changed is not None:
            axes.axvline(changed, color=COLOURS[1], lw=0.8)
        axes.set_title(measure.label, loc="left", size=8, pad=2)
        axes.set(xlim=(-0.6, len(at) - 0.4), xticks=[])
    if upright:
        panels[-1].set_xticks(at, list(map(shortened, names)), size=7.5, rotation=90)
    else:
        _tick_periods(panels[-1], names)
    return panels[0]


def tracking(table: pd.DataFrame) -> Axes:
    axes = new_axes(3.9, top=0.5)
    wide = without_stubs(table).pivot(index="period", columns="method", values="oe")
    for method in table["method"].unique():
        axes.plot(np.arange(len(wide)), wide[method].to_numpy(float), **_STYLES[method])
    axes.axhline(1, color=FAINT, lw=0.8, ls="--", zorder=0.5)
    axes.set_ylabel(MEASURES["oe"].label)
    tick_numbers(axes.yaxis)
    _tick_periods(axes, wide.index.to_series())
    _legend_above(axes)
    return axes


def calibration(points: pd.DataFrame) -> Axes:
    """The axes are square roots, since the low risks at which patients go home matter most."""
    top = min(1.1 * max(points.filter(["risk", "observed", "upper"]).max().max(), 0.01), 1)
    axes = square_axes("Predicted risk", "Observed risk", top)
    ticks = [x for x in (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 1) if x <= top]
    for scale, axis in ((axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)):
        scale("function", functions=(lambda x: np.sqrt(np.abs(x)), np.square))
        axis.set_ticks(ticks, [f"{100 * x:g}%" for x in ticks])
    axes.plot([0, top], [0, top], color=FAINT, lw=0.8, ls="--")
    for method, own in points.groupby("method", sort=False):
        axes.plot(own["risk"], own["observed"], **_STYLES[str(method)])
        if method in ("unchanged", "dynamic") and "lower" in own:
            colour = _STYLES[str(method)]["color"]
            axes.vlines(own["risk"], own["lower"], own["upper"], colour, lw=0.6)
    add_legend(axes)
    return axes


def net_benefit(table: pd.DataFrame) -> Axes:
    axes = new_axes(3.9, top=0.5)
    for method, own in table.groupby("method", sort=False):
        axes.plot(own["threshold"], 1000 * own["difference"], **_STYLES[str(method)])
        if method == "dynamic":
            limits = 1000 * own["difference_lower"], 1000 * own["difference_upper"]
            axes.fill_between(own["threshold"], *limits, color=BAND, lw=0)
    axes.set(xlabel="Risk threshold", ylabel="Gain in net benefit, per 1,000")
    tick_numbers(axes.xaxis, shares=True)
    tick_numbers(axes.yaxis)
    _legend_above(axes)
    return axes


def paths(table: pd.DataFrame, labels: dict[str, str]) -> Axes:
    terms = table.groupby("term", sort=False)
    panels = _grid(math.ceil(terms.ngroups / 2), 2, inches=1.05)
    for axes, (term, own) in zip(panels, terms, strict=False):
        at = own["month"].to_numpy(str).astype("datetime64[M]").astype(int)
        axes.fill_between(at, own["lower"], own["upper"], color=BAND, lw=0, step="post")
        axes.step(at, own["estimate"], color=ACCENT, lw=1, where="post")
        axes.axhline(own["estimate"].iloc[0], color=FAINT, lw=0.8, ls="--")
        axes.set_title(shortened(labels[str(term)]), loc="left", size=8, pad=2)
        axes.set_xticks([])
    for axes in panels[max(terms.ngroups - 2, 0) : terms.ngroups]:
        axes.set_xticks(at[[0, -1]], own["month"].iloc[[0, -1]])
    for unused in panels[terms.ngroups :]:
        unused.set_axis_off()
    return panels[0]


def _grid(rows: int, columns: int, inches: float, below: float = 0.3) -> list[Axes]:
    """Return small axes, each with its own scale and room for a title."""
    height = rows * inches + below + 0.1
    margins = {
        "left": 0.5 / WIDTH,
        "right": 0.94,
        "bottom": below / height,
        "top": 1 - 0.2 / height,
    }
    grid = Figure(figsize=(WIDTH, height)).subplots(
        rows, columns, squeeze=False, gridspec_kw=margins | {"hspace": 0.35, "wspace": 0.35}
    )
    for axes in grid.flat:
        tick_numbers(axes.yaxis)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=7.5)
    return list(grid.flat)


def _tick_periods(axes: Axes, names: pd.Series) -> None:
    at = np.arange(0, len(names), math.ceil(len(names) / _TICKS))
    axes.set_xticks(at, list(names.iloc[at]), size=7.5)


def _legend_above(axes: Axes) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=3, columnspacing=1)
