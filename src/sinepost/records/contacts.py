"""Whether a patient had called an ambulance in the day before."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.records.clock import on_one_line, seconds

DAY_SECONDS = 24 * 3600


def previous_contact(person: pd.Series, utc: pd.Series) -> NDArray[np.float64]:
    """Return 1 where the same person had an incident under 24 elapsed hours earlier, else 0.

    It is NaN with no person or time, and in the extract's first 24 hours unless one is seen.
    """
    who, when = pd.factorize(person)[0], seconds(utc)
    known = np.flatnonzero((who >= 0) & ~np.isnan(when))
    contact = np.full(len(who), np.nan)
    if len(known):
        place = on_one_line(who[known], when[known])
        line = np.sort(place)
        seen = np.searchsorted(line, place) > np.searchsorted(line, place - DAY_SECONDS, "right")
        first_day = when[known] - np.nanmin(when) < DAY_SECONDS
        contact[known] = np.where(first_day & ~seen, np.nan, seen)
    return contact
