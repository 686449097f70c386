"""Predictors that say so much about the outcome that they were probably recorded after it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.stats.concordance import c_statistic

SUSPECT_C = 0.9
FEWEST_OF_EACH_OUTCOME = 20
# Where so many were expected, none at all is a rule and not a tendency.
EXPECTED_BUT_ABSENT = 30
_FEW_LEVELS = 12
_BANDS = 20


def sign_of_leak(predictor: pd.Series, outcome: NDArray[np.bool_]) -> str | None:
    """Say what is suspect, if anything. A blank counts as a value: it too can give things away."""
    share = outcome.mean() if len(outcome) else 0
    rarer = min(share, 1 - share)
    if rarer * len(outcome) < FEWEST_OF_EACH_OUTCOME:
        return None
    level = _levels(predictor)
    rows, events = np.bincount(level), np.bincount(level, outcome)
    if (c := _held_out_c(level, outcome)) >= SUSPECT_C:
        return f"alone it gives a C of {c:.2f}"
    # The far end of a measurement, or one complaint among hundreds, may truly have no events.
    is_category = isinstance(predictor.dtype, pd.CategoricalDtype)
    tried = slice(None if level.max() <= (_FEW_LEVELS if is_category else 2) else 1)
    absent = [(events == 0) * rows * share, (events == rows) * rows * (1 - share)]
    if max(expected[tried].max() for expected in absent) >= EXPECTED_BUT_ABSENT:
        return "one of its values, or a blank, always has the same outcome"
    return None


def _levels(predictor: pd.Series) -> NDArray[np.intp]:
    """Number the levels, or the bands of a measurement, from 1. A blank is 0."""
    codes, values = pd.factorize(predictor, sort=True)
    if isinstance(predictor.dtype, pd.CategoricalDtype) or len(values) <= _BANDS:
        return codes + 1
    # Bands of equal size would merge a rare outcome's values with the rest at either end.
    counts = np.bincount(codes[codes >= 0])
    middle = (np.cumsum(counts) - counts / 2) / counts.sum()
    band = (np.arccos(1 - 2 * middle) / np.pi * _BANDS).astype(np.intp)
    return np.append(band + 1, 0)[codes]


def _held_out_c(level: NDArray[np.intp], outcome: NDArray[np.bool_]) -> float:
    """Score each half of the rows by the other's rates, so that many levels earn nothing."""
    half = np.empty(len(outcome), dtype=bool)
    # Rows alike in level and outcome are interchangeable, so the file's order has no say.
    dealt = np.random.default_rng(0).random(len(outcome)) < 0.5
    half[np.argsort(2 * level + outcome, kind="stable")] = dealt
    risk = np.empty(len(outcome))
    for seen in (half, ~half):
        rows = np.bincount(level, seen)
        rate = (np.bincount(level, seen & outcome) + outcome.mean()) / (rows + 1)
        risk[~seen] = rate[level[~seen]]
    return c_statistic(outcome, risk)
