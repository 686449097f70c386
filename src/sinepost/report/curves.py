"""Curves for all tested patients together, over the larger clusters' own."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Figure
from sinepost.report.drawing import ACCENT, BAND, COLOURS, INK
from sinepost.report.plots import add_legend, faint_lines, square_axes
from sinepost.report.sources import Sources, everyone
from sinepost.report.wording import counted
from sinepost.validation.pool import LARGE_CLUSTER

_MOST_CURVES = 30
_ALL = "All patients"


def curve_figures(sources: Sources) -> list[Figure]:
    clusters = _clusters_with_curves(sources)
    unit, figures = sources.unit, []

    def drawn(points: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """Return the points to draw, and a sentence on the grey lines."""
        own = points["cluster"].isin(clusters)
        count = points.loc[own, "cluster"].nunique()
        words = f" Grey shows the {counted(count, unit)} with enough events for a curve."
        return pd.concat([everyone(points), points[own]]), words if count else ""

    if (roc := sources.get("evaluate/roc")) is not None:
        points, grey = drawn(roc)
        legend = "Each point is a threshold at or above which a patient is flagged."
        mixed = f" The blue line also compares {unit}s, so its area is not the pooled C."
        draw = partial(_roc, points, unit)
        figures.append(
            Figure("roc", "ROC curve", legend + grey + mixed * sources.by_cluster, draw, points)
        )
        if "precision" in roc:
            legend = f"Precision is the share {sources.account.events} among those flagged."
            draw = partial(_precision_recall, points, unit)
            figures.append(
                Figure("precision-recall", "Precision-recall curve", legend + grey, draw, points)
            )

    if (grouped := sources.get("evaluate/calibration")) is not None:
        grouped, smooth = everyone(grouped), sources.get("evaluate/smooth_calibration")
        legend = "Points are groups of patients in order of risk, with 95% confidence intervals."
        lines, grey = drawn(grouped[:0] if smooth is None else smooth)
        if not lines.empty:
            legend += f" The blue line is a smooth curve, in its 95% confidence band.{grey}"
        table = pd.concat([grouped.assign(part="group"), lines.assign(part="curve")])
        figures.append(
            Figure(
                "calibration",
                "Calibration",
                legend,
                partial(_calibration, grouped, lines, unit),
                table,
            )
        )

    if (bands := sources.get("evaluate/bands")) is not None and len(everyone(bands)) > 1:
        bands = everyone(bands)
        legend = "The further apart the lines are, the better the model tells patients apart."
        draw = partial(_distribution, bands, sources)
        figures.append(Figure("risks", "Distribution of predicted risk", legend, draw, bands))
    return figures


def _clusters_with_curves(sources: Sources) -> list[str]:
    """Return the largest of the clusters whose own curves are more than noise."""
    performance = sources.get("evaluate/performance")
    if performance is None or not sources.by_cluster:
        return []
    rarer = np.minimum(performance["events"], performance["n"] - performance["events"])
    large = rarer[rarer >= LARGE_CLUSTER]
    # Among small clusters, the few with enough events are those with unusually many.
    if 2 * len(large) < len(performance):
        return []
    return performance.loc[large.nlargest(_MOST_CURVES).index, "cluster"].tolist()


def _lines(axes: Axes, points: pd.DataFrame, columns: list[str], unit: str) -> None:
    overall = everyone(points)
    if not overall.empty:
        axes.plot(*overall[columns].to_numpy(float).T, color=ACCENT, lw=2, label=_ALL)
    own = points[points["cluster"].fillna("") != ""]
    faint_lines(axes, own, "cluster", columns, f"One {unit}")


def _roc(points: pd.DataFrame, unit: str) -> Axes:
    axes = square_axes("1 − specificity", "Sensitivity")
    _lines(axes, points, ["false_positive_rate", "true_positive_rate"], unit)
    axes.plot([0, 1], [0, 1], color=INK, lw=0.8, ls="--", label="Chance")
    add_legend(axes)
    return axes


def _precision_recall(points: pd.DataFrame, unit: str) -> Axes:
    axes = square_axes("Recall (sensitivity)", "Precision (positive predictive value)")
    _lines(axes, points, ["true_positive_rate", "precision"], unit)
    overall = everyone(points)
    chance = overall.loc[overall["false_positive_rate"] == 1, "precision"].min()
    axes.plot([0, 1], [chance, chance], color=INK, lw=0.8, ls="--", label="Chance")
    add_legend(axes, "lower left" if chance > 0.3 else "upper right")
    return axes


def _calibration(grouped: pd.DataFrame, smooth: pd.DataFrame, unit: str) -> Axes:
    overall = everyone(smooth)
    highest = pd.concat([grouped["risk"], grouped["upper"], overall["risk"], overall["observed"]])
    top = float(np.clip(np.nan_to_num(1.05 * highest.max(), nan=1), 0.01, 1))
    axes = square_axes("Predicted risk", "Observed rate", top)
    _lines(axes, smooth, ["risk", "observed"], unit)
    axes.fill_between(
        overall["risk"], overall["lower"], overall["upper"], color=BAND, lw=0, zorder=0
    )
    axes.plot([0, top], [0, top], color=INK, lw=0.8, ls="--", label="Perfect calibration")
    axes.vlines(grouped["risk"], grouped["lower"], grouped["upper"], INK, lw=1, zorder=3)
    axes.plot(grouped["risk"], grouped["observed"], "o", color=INK, ms=3.5, label="A group")
    add_legend(axes)
    return axes


def _distribution(bands: pd.DataFrame, sources: Sources) -> Axes:
    """Cumulative, because the bands are of unequal width."""
    axes = square_axes("Predicted risk", "Patients below that risk")
    kinds = {"events": sources.account.events, "non_events": sources.account.non_events}
    for (column, words), colour, dashes in zip(kinds.items(), COLOURS, ("-", "--"), strict=False):
        count = bands[column].to_numpy(float, na_value=0)
        below = (count.cumsum() - count) / max(count.sum(), 1)
        axes.plot(
            bands["from_risk"], below, color=colour, ls=dashes, lw=1.6, label=f"Patients {words}"
        )
    axes.set_xlim(0, max(bands["from_risk"].max(), 0.01))
    add_legend(axes)
    return axes
