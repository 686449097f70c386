"""Kinds of plot that several sections use."""

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.transforms import blended_transform_factory

from sinepost.report.drawing import (
    ACCENT,
    FAINT,
    INK,
    LONGEST_NAME,
    WIDTH,
    new_axes,
    shortened,
    tick_numbers,
)
from sinepost.report.measures import Measure

_MOST_WRAPPED_ROWS = 33
_LETTER_INCHES, _DIGIT_INCHES, _LEAST_PLOT_INCHES = 0.068, 0.056, 1.5


def labelled_rows(
    labels: Sequence[str], bold: Sequence[int] = (), values: Sequence[str] = ()
) -> Axes:
    """Return axes with a row for each label, the first at the top, where y is 0.

    `values` are printed at the right, if the labels leave room.
    """
    wrapped = [_lines(label, len(labels) <= _MOST_WRAPPED_ROWS) for label in labels]
    names = ["\n".join(lines) for lines in wrapped]
    widest = max(_letters(line) for lines in wrapped for line in lines)
    row_inches = 0.06 + 0.115 * max(map(len, wrapped))
    left = 0.15 + _LETTER_INCHES * widest
    right = 0.15 + _DIGIT_INCHES * max(map(len, values), default=0)
    if WIDTH - left - right < _LEAST_PLOT_INCHES:
        values = ()
    axes = new_axes(0.7 + row_inches * len(names), left, right=right if values else 0.2)
    axes.set_ylim(len(names) - 0.3, -0.7)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    # Plain text is drawn several times faster than ticks.
    place = axes.get_yaxis_transform()
    for row, name in enumerate(names):
        font: dict[str, Any] = {"size": 8, "weight": "bold" if row in bold else "normal"}
        middle = "center" if "\n" in name else "center_baseline"
        axes.text(-0.02, row, name, transform=place, ha="right", va=middle, linespacing=1, **font)
    margin = blended_transform_factory(axes.figure.transSubfigure, axes.transData)
    for row, value in enumerate(values):
        axes.text(0.985, row, value, transform=margin, ha="right", va="center_baseline", size=7)
    return axes


def _letters(line: str) -> float:
    """Return a line's width, in ordinary letters."""
    is_wide = [unicodedata.east_asian_width(letter) == "W" for letter in line]
    return min(len(line) + sum(map(str.isupper, line)) / 5 + 0.7 * sum(is_wide), 1.3 * LONGEST_NAME)


def _lines(label: str, may_wrap: bool) -> list[str]:
    """Give a long label two lines, and cut it only if that is not enough."""
    if not may_wrap or len(label) <= LONGEST_NAME:
        return [shortened(label)]
    for width in range(len(label) // 2, LONGEST_NAME + 1):
        if len(lines := textwrap.wrap(label, width, break_long_words=False)) <= 2:
            return [shortened(line) for line in lines] or [""]
    first, *rest = textwrap.wrap(label, LONGEST_NAME) or [""]
    return [first, shortened(" ".join(rest))]


def interval_plot(
    labels: Sequence[str], values: pd.DataFrame, measure: Measure, headings: Sequence[int] = ()
) -> Axes:
    """Draw a row for each label. `values` has three columns: estimate, lower and upper.

    `measure` is one of `MEASURES`, or `Measure("Axis label")`. Rows in `headings` are titles.
    """
    axes, table = labelled_rows(labels, headings), values.to_numpy(float, na_value=np.nan)
    scale_for(axes, measure, table.ravel(), table[:, 0])
    draw_intervals(axes, np.arange(len(table)), table)
    say_blank(axes, np.setdiff1d(np.flatnonzero(np.isnan(table[:, 0])), headings))
    return axes


def draw_intervals(axes: Axes, rows: np.ndarray, values: np.ndarray, crowded: bool = False) -> None:
    """Cut intervals at the edges, and mark an estimate beyond them with a triangle."""
    low, high = axes.get_xlim()
    value, lower, upper = values.T
    width = min(1, 90 / max(len(rows), 1))
    axes.hlines(
        rows, lower.clip(low, high), upper.clip(low, high), FAINT if crowded else INK, lw=width
    )
    for marker, chosen in {
        "s": (low <= value) & (value <= high),
        "<": value < low,
        ">": value > high,
    }.items():
        if chosen.any():
            at = value[chosen].clip(low, high)
            axes.plot(
                at, rows[chosen], marker, color=INK, ms=1.5 if crowded else 3.5, clip_on=False
            )


def say_blank(axes: Axes, rows: np.ndarray) -> None:
    for row in rows:
        place = axes.get_yaxis_transform()
        axes.text(0.03, row, "not given", transform=place, va="center", size=7, color="#52606d")


def scale_for(axes: Axes, measure: Measure, wanted: np.ndarray, needed: np.ndarray) -> None:
    """Span the needed values, and the wanted ones as far as the measure's widest axis."""
    ideal = [] if measure.ideal is None else [measure.ideal]
    shown = np.concatenate([wanted.clip(*measure.widest), needed, ideal])
    shown = shown[np.isfinite(shown) & ((shown > 0) | (not measure.logarithmic))]
    if shown.size == 0 or np.ptp(shown) < 1e-6:
        shown = np.append(shown, np.nan_to_num(measure.widest, neginf=-1, posinf=1))
    scaled = np.log(shown) if measure.logarithmic else shown
    ends = np.array([scaled.min(), scaled.max()]) + np.ptp(scaled) * np.array([-0.04, 0.04])
    low, high = np.exp(ends) if measure.logarithmic else ends
    if measure.logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    tick_numbers(
        axes.xaxis, shares=measure.share, most=round(2.2 * WIDTH * axes.get_position().width)
    )
    if measure.logarithmic and high / low > 5:
        axes.xaxis.set_major_locator(LogLocator(base=2, numticks=4))
        axes.xaxis.set_major_formatter("{x:.3g}")
    axes.set(xlim=(low, high), xlabel=measure.label)
    if measure.ideal is not None:
        axes.axvline(measure.ideal, color=FAINT, lw=0.8, ls="--", zorder=0.5)


def bar_plot(
    labels: Sequence[str], values: Sequence[float], label: str, *, shares: bool = True
) -> Axes:
    axes = labelled_rows(labels)
    lengths = np.nan_to_num(np.asarray(values, dtype=float))
    axes.hlines(np.arange(len(labels)), 0, lengths, ACCENT, lw=8)
    axes.set(xlim=(0, 1.03 * lengths.max() or 1), xlabel=label)
    tick_numbers(axes.xaxis, shares=shares)
    return axes


def square_axes(across: str, up: str, top: float = 1) -> Axes:
    """Return axes for one share against another, each from 0 to `top`."""
    axes = new_axes(height=3.9)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel=across, ylabel=up)
    tick_numbers(axes.xaxis, shares=True)
    tick_numbers(axes.yaxis, shares=True)
    return axes


def faint_lines(axes: Axes, points: pd.DataFrame, by: str, columns: list[str], label: str) -> None:
    """Draw a grey line behind the rest for each value of `by`."""
    lines = [part[columns].to_numpy(float) for _, part in points.groupby(by, sort=False)]
    if lines:
        axes.add_collection(LineCollection(lines, color=FAINT, lw=0.6, zorder=1, label=label))


def add_legend(axes: Axes, corner: Any = "lower right") -> None:
    """Name the corner: matplotlib's search for the best one is slow."""
    axes.legend(loc=corner, handlelength=1.8, frameon=True, edgecolor="none", framealpha=0.85)
