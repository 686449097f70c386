"""The C statistic alone, as fast as tuning needs it."""

import numpy as np
from numpy.typing import ArrayLike


def c_statistic(outcome: ArrayLike, risk: ArrayLike) -> float:
    """Return the chance that an event has a higher risk than a non-event.

    Ties count half (Hanley and McNeil 1982). With only one class the answer is NaN.
    """
    is_event = np.asarray(outcome) != 0
    risks = np.asarray(risk)
    # Sorting the values of each class is several times faster than ranking them together.
    fewer, more = np.sort(risks.compress(is_event)), np.sort(risks.compress(~is_event))
    events_are_more = fewer.size > more.size
    if events_are_more:
        fewer, more = more, fewer
    doubled_pairs = 2 * fewer.size * more.size
    if doubled_pairs == 0:
        return float("nan")
    doubled_wins = int(
        more.searchsorted(fewer, "left").sum() + more.searchsorted(fewer, "right").sum()
    )
    return (doubled_pairs - doubled_wins if events_are_more else doubled_wins) / doubled_pairs
