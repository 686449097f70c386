"""The cut-off. A patient whose risk is at or above it is sent for the care."""

import numpy as np
from scipy.special import bdtr

from sinepost.stats.thresholds import Confusion

GRID = np.arange(1_001) / 1_000
CONFIDENCE = 0.95


def choose_cut_off(on_grid: Confusion, target: float, cap: float) -> tuple[float, bool]:
    """Return the cut-off, and whether it meets the target.

    Among those with overtriage under the cap, it has the least overtriage with undertriage at
    most the target or, failing that, the least undertriage. Ties go to the lower other error, and
    then to the higher cut-off.
    """
    under, over = on_grid.false_negatives, on_grid.false_positives
    # Only a risk of exactly 1 could break the cap at the top of the grid.
    allowed = (over / np.maximum(on_grid.non_events, 1) < cap) | (GRID == 1)
    meeting = allowed & (under / np.maximum(on_grid.events, 1) <= target)
    met = bool(meeting.any())
    order = np.lexsort((-GRID, under, over, ~meeting) if met else (-GRID, over, under, ~allowed))
    return float(GRID[order[0]]), met


def most_misses(events: int, target: float) -> int:
    """Return the most misses whose exact one-sided upper bound is within the target, or -1.

    The bound is Clopper and Pearson's (1934).
    """
    return int((bdtr(np.arange(events + 1), events, target) <= 1 - CONFIDENCE).sum()) - 1


def confident_cut_off(on_grid: Confusion, target: float) -> float:
    """Return the cut-off that meets the target with 95% confidence, whatever its overtriage.

    It is NaN if there are too few events to be that sure of any.
    """
    events = int(on_grid.events[0])
    misses = most_misses(events, target)
    return np.nan if misses < 0 else choose_cut_off(on_grid, misses / events, np.inf)[0]
