"""What should worry an analyst, though it does not stop a run."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from sinepost.guidance.words import first_few

NAMED_IN_A_LINE = 5
CHANCE = 0.001


class Concerns:
    """One line for each kind of trouble, however many hospitals have it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.by_cluster: Counter[str] = Counter()

    def add(self, what: str, cases: Sequence[str], advice: str) -> None:
        """`cases` come worst first. With none, there is no concern."""
        if cases:
            self.lines.append(f"{what}: {first_few(cases, NAMED_IN_A_LINE)}. {advice}")

    def at_hospitals(self, what: str, details: pd.Series, advice: str) -> None:
        """`details` are indexed by hospital, worst first. One hospital may have several."""
        own: dict[str, list[str]] = {}
        for cluster, detail in details.items():
            own.setdefault(str(cluster), []).append(detail)
        self.by_cluster.update(own.keys())
        self.add(what, [f"{name} ({first_few(own[name], 3)})" for name in own], advice)

    def where_common(
        self, what: str, counts: pd.Series, totals: pd.Series, limit: float, advice: str
    ) -> None:
        """Name the hospitals whose share is over the limit by more than chance."""
        share = (counts / totals)[beyond_chance(counts, totals, limit)]
        details = share.sort_values(ascending=False, kind="stable").map("{:.0%}".format)
        self.at_hospitals(what, details, advice)


def beyond_chance(counts: pd.Series, totals: pd.Series, share: float | pd.Series) -> pd.Series:
    """Mark the counts that so low a share would hardly give, so that small hospitals stay quiet."""
    tail = bdtrc(counts - 1, totals.to_numpy(dtype=np.int64), np.clip(share, 0, 1))
    return (counts > 0) & (tail < CHANCE)
