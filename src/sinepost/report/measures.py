"""How each measure of performance is named and shown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Measure:
    label: str
    meaning: str
    digits: int
    widest: tuple[float, float]
    """A forest plot's axis goes no further than this for an interval or a small hospital."""
    ideal: float | None = None
    logarithmic: bool = False


MEASURES = {
    "c": Measure("C statistic", "0.5 is chance; 1 is perfect", 3, (0, 1)),
    "oe": Measure("O:E", "observed over expected events; 1 is ideal", 2, (1 / 8, 8), 1, True),
    "intercept": Measure("Calibration intercept", "0 is ideal", 2, (-3, 3), 0),
    "slope": Measure("Calibration slope", "1 is ideal; under 1 is too extreme", 2, (-1, 4), 1),
    "cox_snell": Measure("Cox-Snell R²", "higher is better", 3, (-0.6, 0.8)),
    "brier": Measure("Brier score", "mean squared error; lower is better", 3, (0, 0.5)),
    "nagelkerke": Measure("Nagelkerke R²", "Cox-Snell over its maximum", 3, (-1, 1)),
}

_BEYOND_MEANING = 1e4


def number(value: float, digits: int) -> str:
    """Format with a true minus sign; a dash stands for a blank."""
    if pd.isna(value):
        return "–"
    if abs(value) > _BEYOND_MEANING:
        return f"{'over ' if value > 0 else 'under −'}{_BEYOND_MEANING:,.0f}"
    return f"{value:z,.{digits}f}".replace("-", "−")


def span(lower: float, upper: float, digits: int) -> str:
    """Format an interval, or give nothing if there is none."""
    if np.isnan([lower, upper]).any():
        return ""
    return f"{number(lower, digits)} to {number(upper, digits)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
