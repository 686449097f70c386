"""Vital signs. They are correlated because one hidden degree of illness drives them all."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from sinepost.synthetic.draws import Draws, labelled

Values = NDArray[np.float64]
FLAG = ("False", "True")
NEXT = "_next"

# National Early Warning Score 2 (Royal College of Physicians, 2017): the top of each band but
# the last, and each band's points.
_NEWS_BANDS = {
    "obspulsemanual": ([40, 50, 90, 110, 130], [3, 1, 0, 1, 2, 3]),
    "obsresprate": ([8, 11, 20, 24], [3, 1, 0, 2, 3]),
    "obsbpsystolic": ([90, 100, 110, 219], [3, 2, 1, 0, 3]),
    "obssp02air": ([91, 93, 95], [3, 2, 1, 0]),
    "obstempdeg": ([35, 36, 38, 39], [3, 1, 0, 1, 2]),
}
# The measures that are taken again: how far they drift, and their bounds.
_REPEATED = {
    "obspulsemanual": (6, 28, 210),
    "obsresprate": (2, 6, 60),
    "obsbpsystolic": (10, 60, 260),
    "obssp02air": (1, 60, 100),
}


def draw_observations(draws: Draws, age: Values, illness: Values, pain: Values) -> pd.DataFrame:
    """Return the first set of observations, and the next where one was taken."""
    unwell = np.logaddexp(0, 2 * illness - 1) / 2
    systolic = draws.normal(128 + 0.35 * (age - 40) - 7 * unwell, 21 + 4 * unwell)
    fever = draws.chance(expit(illness - 2.6)) * draws.normal(1.7, 0.6)
    drowsiness = draws.chance(expit(illness - 2.7)) * draws.rng.geometric(0.45, draws.size)
    pulse = draws.normal(80 + 11 * unwell + 6 * fever, 14 + 5 * unwell)
    first = {
        "obspulsemanual": pulse,
        "obsresprate": draws.normal(14 + 3.5 * unwell + pulse / 32, 2 + 1.5 * unwell),
        "obsbpsystolic": systolic,
        "obssp02air": draws.normal(98.2 - 2.7 * unwell - age / 90, 1.1 + 1.3 * unwell),
    }
    taken = {
        name: draws.measured(first[name], low, high, blank=0.03)
        for name, (_, low, high) in _REPEATED.items()
    }
    diastolic = draws.normal(25 + 0.4 * systolic, 9).clip(max=systolic.clip(min=60) - 12)
    taken |= {
        "obsbpdiastolic": draws.measured(diastolic, 30, 150, blank=0.04),
        "obstempdeg": draws.measured(
            draws.normal(36.6 + fever, 0.5), 32, 42, blank=0.07, decimals=1
        ),
        "obsbloodsugar": draws.measured(
            np.exp(draws.normal(1.85 + 0.1 * unwell, 0.32)), 1, 33, blank=0.22, decimals=1
        ),
        "obsgcsscore": draws.measured(15 - drowsiness, 3, 15, blank=0.03),
        "obspainscore": draws.measured(draws.normal(pain, 2.5), 0, 10, blank=0.18),
    }
    on_oxygen = draws.chance(expit(0.8 * (91 - first["obssp02air"])))
    taken["newsscore"] = _news(taken) + 2 * on_oxygen + 3 * (drowsiness > 0)
    taken_again = draws.chance(0.82)
    for name, (drift, low, high) in _REPEATED.items():
        again = draws.measured(draws.normal(first[name], drift), low, high, blank=0.03)
        taken[name + NEXT] = np.where(taken_again, again, np.nan)
    return pd.DataFrame(taken).assign(
        obsavpu=labelled(
            np.digitize(drowsiness, [1, 2, 5, 8]),
            ["Alert", "Confusion", "Voice", "Pain", "Unresponsive"],
            where=draws.chance(0.98),
        ),
        obssupplimentaloxy=labelled(on_oxygen, FLAG, where=draws.chance(0.95)),
    )


def _news(taken: dict[str, Values]) -> Values:
    """Return the vital signs' points, or a blank where any of them is blank."""
    points = [
        np.where(np.isnan(taken[name]), np.nan, np.take(worth, np.searchsorted(tops, taken[name])))
        for name, (tops, worth) in _NEWS_BANDS.items()
    ]
    return np.sum(points, axis=0)
