"""Hospitals and months for which linked records were not sent.

No record there does not mean no event. Nor can the events that other files show be kept: the
hospital would seem to have no other patients.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtr

# A shortfall that chance gives more often than this is believed. With no records, 9.2 were due.
_CHANCE = 1e-4


def unsent_months(
    exposure: NDArray[np.float64], records: NDArray[np.intp], min_share: float
) -> pd.DataFrame:
    """Return `site`, `month`, `records` and `expected` for the months that were not sent.

    Both arrays are by site (rows) and month. `exposure` counts the episodes whose record, if they
    have one, is due then. A spell of thin months is judged as one, against the site's own rate. A
    site with next to nothing is judged against the others'.
    """
    episodes, sent = exposure.sum(axis=1), records.sum(axis=1)
    others = (sent.sum() - sent) / np.maximum(episodes.sum() - episodes, 1)
    # Hospitals differ more than one hospital's months do.
    silent = sent < min_share**2 * others * episodes
    rate = np.where(silent, others, sent / np.maximum(episodes, 1))
    site, month = np.nonzero(exposure)
    cells = pd.DataFrame({"site": site, "month": month, "records": records[site, month]})
    cells["expected"] = rate[site] * exposure[site, month]
    thin = (cells["records"] < min_share * cells["expected"]) | silent[site]
    spell = np.cumsum(np.diff(2 * site + thin, prepend=-1) != 0)
    totals = cells.groupby(spell)[["records", "expected"]].transform("sum")
    return cells[thin & (pdtr(totals["records"], totals["expected"]) < _CHANCE)]
