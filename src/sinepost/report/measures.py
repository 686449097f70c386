"""How each measure of performance is named and shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

import pandas as pd

from sinepost.report.blocks import Columns
from sinepost.report.wording import estimates
from sinepost.validation import measures


@dataclass(frozen=True)
class Measure:
    """Anything with an axis: a measure of performance, a rate of error or a share."""

    label: str
    meaning: str = ""
    digits: int = 3
    widest: tuple[float, float] = (-inf, inf)
    """A plot's axis goes no further than this for an interval or a small cluster."""
    ideal: float | None = None
    """Marked with a dashed line."""
    logarithmic: bool = False
    share: bool = False
    """Shown as a percentage."""


MEASURES = {
    name: Measure(m.label, m.meaning, m.digits, m.widest, m.ideal, m.scale is measures.LOG)
    for name, m in measures.MEASURES.items()
}
_HEADINGS = {"c": "C", "oe": "O:E", "intercept": "Intercept", "slope": "Slope", "brier": "Brier"}


def measure_columns(table: pd.DataFrame, names: Iterable[str]) -> Columns:
    """For a table: each of these measures with its interval, under a short heading."""
    return {
        _HEADINGS.get(name, MEASURES[name].label): estimates(table, name, MEASURES[name].digits)
        for name in names
    }
