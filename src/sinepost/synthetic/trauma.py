"""An invented trauma registry, the size of the US National Trauma Data Bank's year 2014.

Its totals follow that year's published ones: 52% of records incomplete and 45% eligible, of whom
21% have major trauma and 38% are female, with a median age of 51. All else is made up.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.study.synthetic import TraumaRegistry
from sinepost.synthetic.draws import Draws, long_tailed

_HOSPITALS = [f"T{number:02}" for number in range(1, 21)]
# Quantiles of adults' ages, at equal steps.
_AGES = [16, 22, 30, 40.5, 51, 60, 69, 80, 96]
_INCOMPLETE = 0.519


def trauma_registry(settings: TraumaRegistry, seed: int) -> pd.DataFrame:
    """Return one row a patient, with the first vital signs at the scene."""
    draws = Draws(settings.patients, seed, 0, "trauma")
    adult = np.interp(draws.rng.random(draws.size), np.linspace(0, 1, len(_AGES)), _AGES)
    age = np.where(draws.chance(0.047), draws.between(0, 15), adult.round()).astype(int)
    # Most major trauma leaves the vital signs normal, which is why triage by them is hard.
    major = draws.chance(expit(-1.34 + 0.004 * (age - 51)))
    coma = draws.chance(np.where(major, 0.25, 0.055))
    shock = draws.chance(np.where(major, 0.07, 0.02) * (1 + coma))
    breathless = draws.chance(np.where(major, 0.07, 0.025))
    failing = draws.chance(np.where(coma, np.where(major, 0.16, 0.08), 0.003))

    sbp = np.where(shock, draws.normal(76, 17), draws.normal(128 + 0.25 * age, 23)).clip(20, 280)
    rr = np.select(
        [failing, breathless],
        [draws.between(-2, 9).clip(0), draws.normal(33, 6)],
        draws.normal(18.5, 3.2),
    )
    alert = 15 - draws.index([0.8, 0.15, 0.05])
    registry = pd.DataFrame(
        {
            "patient": np.char.mod("P%08d", np.arange(1, draws.size + 1)),
            "hospital": draws.category(long_tailed(_HOSPITALS)),
            "sex": np.where(draws.chance(expit(-0.52 + 0.022 * (age - 51))), "female", "male"),
            "age": age,
            "sbp": np.select([draws.chance(0.008), draws.chance(0.0005)], [0, 999], sbp.round()),
            "rr": np.where(draws.chance(0.002), draws.between(68, 99), rr.round()),
            "gcs": np.where(coma, draws.between(0, 12).clip(3), alert),
            "iss": np.where(major, _major_scores(draws), _minor_scores(draws)),
        }
    )
    incomplete = draws.chance(_INCOMPLETE)
    lacks = draws.index([0.7, 0.08, 0.08, 0.09, 0.05])  # every vital sign, or one column
    for at, column in enumerate(["sbp", "rr", "gcs", "iss"], start=1):
        blank = incomplete & ((lacks == at) | ((lacks == 0) & (column != "iss")))
        registry[column] = registry[column].astype("Int64").mask(blank)
    return registry


def _minor_scores(draws: Draws) -> np.ndarray:
    """An Injury Severity Score is a sum of up to three squares, so only some numbers occur."""
    return np.array([1, 2, 4, 5, 8, 9, 10, 13, 14])[draws.index([9, 3, 20, 12, 3, 28, 14, 5, 6])]


def _major_scores(draws: Draws) -> np.ndarray:
    scores = np.array([16, 17, 21, 22, 25, 26, 29, 34, 41, 50, 75])
    return scores[draws.index([16, 22, 9, 12, 11, 9, 9, 6, 3, 2, 1])]
