"""The report: one HTML file that needs nothing else and asks for nothing."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sinepost.report.curves import calibration_plot, hospitals_with_curves, roc_plot
from sinepost.report.drawing import house_style, inline_svg
from sinepost.report.forest import MOST_NAMED, forest_plot
from sinepost.report.measures import MEASURES, counted, number, span
from sinepost.report.summary import summarise
from sinepost.report.tables import ReportTables
from sinepost.validation.pool import LARGE_CLUSTER

# Nagelkerke's R² only rescales Cox and Snell's, so it is left to the pooled table.
_BY_HOSPITAL = [measure for measure in MEASURES if measure != "nagelkerke"]


def render_report(tables: ReportTables) -> str:
    """Return the page. The same tables always give the same text."""
    performance, pooled = tables.performance, tables.pooled.set_index("measure")
    hospitals = hospitals_with_curves(performance)
    with house_style():
        forests = {
            measure: inline_svg(
                forest_plot(measure, performance, pooled.loc[measure]),
                f"Forest plot: {MEASURES[measure].label} by hospital",
            )
            for measure in _BY_HOSPITAL
        }
        roc = inline_svg(roc_plot(tables.roc, hospitals), "ROC curves")
        calibration = inline_svg(calibration_plot(tables.calibration, hospitals), "Calibration")
    return (
        _environment()
        .get_template("report.html")
        .render(
            title=tables.title,
            optimistic=tables.optimistic,
            departures=tables.departures,
            notes=tables.notes,
            summary=summarise(performance, pooled),
            flow={name: _rows(steps) for name, steps in tables.flow.groupby("source", sort=False)},
            pooled=_rows(tables.pooled),
            apparent=_rows(tables.apparent)[0],
            hospitals=_rows(performance),
            forests=forests,
            roc=roc,
            calibration=calibration,
            curve_count=len(hospitals),
            variables=_rows(
                tables.variables.sort_values("gain_share", ascending=False, kind="stable")
            ),
            missingness=_rows(tables.missingness),
            choices=_rows(_in_order(tables.choices, performance)),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sinepost.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "counted": counted,
        "whole": "{:,.0f}".format,
        "percent": "{:.1%}".format,
        "text": lambda value: "" if pd.isna(value) else str(value),
    }
    environment.globals |= {
        "span": span,
        "measures": MEASURES,
        "large_cluster": LARGE_CLUSTER,
        "most_named": MOST_NAMED,
    }
    return environment


def _in_order(choices: pd.DataFrame, performance: pd.DataFrame) -> pd.DataFrame:
    """Put the final model first, then the hospitals as their results list them."""
    places = pd.Index(performance["cluster"]).get_indexer(choices["held_out"])
    return choices.iloc[places.argsort(kind="stable")]


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.to_dict("records")
