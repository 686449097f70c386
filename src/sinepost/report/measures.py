"""How each measure of performance is named and shown."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Measure:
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
    "c": Measure("C statistic", "0.5 is chance and 1 is perfect", 3, (0, 1)),
    "oe": Measure("O:E ratio", "observed over expected; 1 is ideal", 2, (1 / 8, 8), 1, True),
    "intercept": Measure("Calibration intercept", "0 is ideal", 2, (-3, 3), 0),
    "slope": Measure("Calibration slope", "1 is ideal; under 1 is too extreme", 2, (-1, 4), 1),
    "cox_snell": Measure("Cox-Snell R²", "higher is better", 3, (-0.6, 0.8)),
    "nagelkerke": Measure("Nagelkerke R²", "Cox-Snell R² over its maximum", 3, (-1, 1)),
    "brier": Measure("Brier score", "mean squared error; lower is better", 3, (0, 0.5)),
}
