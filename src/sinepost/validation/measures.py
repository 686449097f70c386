"""The measures of performance. Evaluation, pooling, the report and the release follow this list."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np
from scipy.special import expit, logit

from sinepost.stats import measures
from sinepost.stats.sample import Sample


@dataclass(frozen=True)
class Scale:
    """The scale on which a measure is taken to vary normally between clusters."""

    name: str
    forward: Callable[[Any], Any]
    derivative: Callable[[Any], Any]
    back: Callable[[Any], Any]


RAW = Scale("raw", np.positive, np.ones_like, np.positive)
AT_MOST_ONE = replace(RAW, back=partial(np.minimum, 1))
LOG = Scale("log", np.log, np.reciprocal, lambda x: np.exp(np.minimum(x, 700)))
LOGIT = Scale("logit", logit, lambda p: 1 / (p * (1 - p)), expit)


@dataclass(frozen=True)
class Measure:
    """Small clusters are pooled as a mean weighted by size, unless `pool.py` has a better way."""

    label: str
    meaning: str
    estimate: Callable[[Sample], measures.Estimates]
    scale: Scale = RAW
    digits: int = 3
    widest: tuple[float, float] = (-inf, inf)
    """A plot's axis goes no further than this for an interval or a small cluster."""
    ideal: float | None = None
    tracks_events: bool = True
    """Whether it could give away a count of events. If so, a release shows it for a cluster or a
    group only where it knows how to move it to the rounded count."""


MEASURES = {
    "c": Measure(
        "C statistic",
        "0.5 is chance and 1 is perfect",
        measures.concordance,
        LOGIT,
        widest=(0, 1),
        tracks_events=False,
    ),
    "oe": Measure(
        "O:E ratio",
        "observed over expected; 1 is ideal",
        measures.observed_over_expected,
        LOG,
        digits=2,
        widest=(1 / 8, 8),
        ideal=1,
    ),
    "intercept": Measure(
        "Calibration intercept",
        "0 is ideal",
        measures.calibration_intercept,
        digits=2,
        widest=(-3, 3),
        ideal=0,
    ),
    "slope": Measure(
        "Calibration slope",
        "1 is ideal; under 1 is too extreme",
        measures.calibration_slope,
        digits=2,
        widest=(-1, 4),
        ideal=1,
        tracks_events=False,
    ),
    "cox_snell": Measure(
        "Cox-Snell R²",
        "higher is better",
        measures.cox_snell,
        AT_MOST_ONE,
        widest=(-0.6, 0.8),
        tracks_events=False,
    ),
    "nagelkerke": Measure(
        "Nagelkerke R²",
        "Cox-Snell R² over its maximum",
        measures.nagelkerke,
        AT_MOST_ONE,
        widest=(-1, 1),
    ),
    "brier": Measure(
        "Brier score",
        "mean squared error; lower is better",
        measures.brier_score,
        LOGIT,
        widest=(0, 0.5),
    ),
}
