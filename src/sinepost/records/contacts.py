"""Whether a patient had called an ambulance in the day before."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.records.clock import seconds

DAY_SECONDS = 24 * 3600


def previous_contact(person: pd.Series, utc: pd.Series) -> NDArray[np.float64]:
    """Return 1 where the same person had an incident under 24 elapsed hours earlier, else 0.

    It is NaN with no person or time, and in the extract's first 24 hours unless one is seen.
    """
    who, when = pd.factorize(person)[0], seconds(utc)
    known = np.flatnonzero((who >= 0) & ~np.isnan(when))
    contact = np.full(len(who), np.nan)
    if len(known):
        since_start = when[known] - np.nanmin(when)
        # People are set far apart on one line of time, so that one search serves them all.
        place = who[known] * (since_start.max() + DAY_SECONDS) + since_start
        line = np.concatenate([[-np.inf], np.sort(place)])
        seen = place - line[np.searchsorted(line, place) - 1] < DAY_SECONDS
        contact[known] = np.where(seen | (since_start >= DAY_SECONDS), seen, np.nan)
    return contact
