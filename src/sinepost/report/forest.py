"""One measure in every hospital, above its pooled value."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from sinepost.report.drawing import ACCENT, BAND, FAINT, INK, new_axes
from sinepost.report.measures import MEASURES, Measure

MOST_NAMED = 30
"""With more hospitals than this, they are drawn in order of their estimates, without names."""

_LONGEST_NAME = 22
_ROW_INCHES = 0.18
_UNNAMED_ROWS = 15


def forest_plot(measure: str, performance: pd.DataFrame, pooled: pd.Series) -> Axes:
    style, named = MEASURES[measure], len(performance) <= MOST_NAMED
    if named:
        names = [_shortened(name) for name in performance["cluster"]]
        rows = np.arange(len(names), dtype=float)
        labels = dict(zip(rows, names, strict=True))
    else:
        performance = performance.dropna(subset=measure).sort_values(measure, kind="stable")
        rows = np.linspace(0, _UNNAMED_ROWS - 1, len(performance))
        labels = {(_UNNAMED_ROWS - 1) / 2: f"{len(performance):,}\nhospitals"}
    foot = (len(rows) if named else _UNNAMED_ROWS) + 0.5
    labels |= {foot: "Pooled", foot + 1: "New hospital"}
    longest = max(len(line) for label in labels.values() for line in label.split("\n"))
    axes = new_axes(0.6 + _ROW_INCHES * (foot + 2.5), left=0.15 + 0.075 * longest)

    value, lower, upper = (
        performance[measure + part].to_numpy(float) for part in ("", "_lower", "_upper")
    )
    summary = pooled[["estimate", "lower", "upper", "pi_lower", "pi_upper"]].to_numpy(float)
    must_show = np.append(summary[0], value if named else [])
    limits = _limits(style, np.concatenate([value, lower, upper, summary]), must_show)
    _dress(axes, style, limits)
    axes.set_ylim(foot + 1.8, -0.8)
    axes.tick_params(axis="y", length=0, labelsize=8)
    axes.set_yticks(list(labels), list(labels.values()))

    thin = min(1, 90 / max(len(rows), 1))
    axes.hlines(rows, lower.clip(*limits), upper.clip(*limits), INK if named else FAINT, lw=thin)
    sides = {"<": value < limits[0], ">": value > limits[1]}
    for marker, chosen in {"s": ~(sides["<"] | sides[">"]), **sides}.items():
        at = value[chosen].clip(*limits)
        axes.plot(at, rows[chosen], marker, color=INK, ms=4 if named else 1.5, clip_on=False)
    estimate, low, high, *prediction = summary.clip(*limits)
    axes.axvline(estimate, color=ACCENT, lw=0.8)
    low, high = np.nan_to_num([low, high], nan=estimate)
    axes.fill([low, estimate, high, estimate], foot + np.array([0, 0.4, 0, -0.4]), color=ACCENT)
    axes.fill_between(prediction, foot + 0.75, foot + 1.25, facecolor=BAND, edgecolor=ACCENT)
    blanks = [*rows[np.isnan(value)], *(foot + np.flatnonzero(np.isnan(summary[[0, 3]])))]
    for row in blanks:
        place = axes.get_yaxis_transform()
        axes.text(0.03, row, "not estimable", transform=place, va="center", size=7, style="italic")
    return axes


def _shortened(name: str) -> str:
    """Cut from the middle, since long names often differ only at one end."""
    name, half = " ".join(name.split()), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _limits(style: Measure, wanted: np.ndarray, needed: np.ndarray) -> tuple[float, float]:
    """Span the needed values, and the wanted ones as far as the measure's widest axis."""
    shown = np.concatenate([wanted.clip(*style.widest), needed])
    shown = shown[np.isfinite(shown) & ((shown > 0) | (not style.logarithmic))]
    shown = np.append(shown, [] if style.ideal is None else style.ideal)
    if shown.size == 0 or np.ptp(shown) < 1e-6:
        shown = np.append(shown, style.widest)
    scaled = np.log(shown) if style.logarithmic else shown
    ends = np.array([scaled.min(), scaled.max()]) + np.ptp(scaled) * np.array([-0.04, 0.04])
    low, high = np.exp(ends) if style.logarithmic else ends
    return float(low), float(high)


def _dress(axes: Axes, style: Measure, limits: tuple[float, float]) -> None:
    narrow = not style.logarithmic or limits[1] / limits[0] < 5
    if style.logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_locator(
        MaxNLocator(6, steps=[1, 2, 5, 10]) if narrow else LogLocator(base=2, numticks=5)
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:.4g}".replace("-", "−")))
    axes.set(xlim=limits, xlabel=style.label)
    axes.spines["left"].set_visible(False)
    if style.ideal is not None:
        axes.axvline(style.ideal, color=FAINT, lw=0.8, ls="--")
