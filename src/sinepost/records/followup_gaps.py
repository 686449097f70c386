"""Hospitals and months for which linked records were not sent.

No record there does not mean no event. Nor can the events that other files show be kept: the
hospital would seem to have no other patients.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtr

Integers = NDArray[np.intp]

# A shortfall that chance gives more often than this is believed. With no records, 9.2 were due.
_CHANCE = 1e-4


def unsent_months(episodes: Integers, records: Integers, min_share: float) -> pd.DataFrame:
    """Return `site`, `month`, `episodes`, `records` and `expected` for the months not sent.

    Both arrays count by site (rows) and month (columns). A spell of thin months is judged as one,
    against the site's own rate. A site with next to nothing is judged against the others'.
    """
    site_episodes, site_records = episodes.sum(axis=1), records.sum(axis=1)
    others = (site_records.sum() - site_records) / np.maximum(
        site_episodes.sum() - site_episodes, 1
    )
    # Hospitals differ more than one hospital's months do.
    silent = site_records < min_share**2 * others * site_episodes
    rate = np.where(silent, others, site_records / np.maximum(site_episodes, 1))
    expected = rate[:, None] * episodes
    site, month = np.nonzero(episodes)
    cells = pd.DataFrame({"site": site, "month": month}).assign(
        episodes=episodes[site, month], records=records[site, month], expected=expected[site, month]
    )
    thin = (cells["records"] < min_share * cells["expected"]) | silent[site]
    spell = np.cumsum(np.diff(2 * site + thin, prepend=-1) != 0)
    totals = cells.groupby(spell)[["records", "expected"]].transform("sum")
    return cells[thin & (pdtr(totals["records"], totals["expected"]) < _CHANCE)]
