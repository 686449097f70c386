"""The count of every record that is read, and of why each one that leaves does so."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class Flow:
    """Follows one source's records through a series of exclusions."""

    def __init__(self, source: str, records: int, *, start: str | None = None) -> None:
        """`start` labels the opening count; leave it out to carry on an earlier stage's flow."""
        self.source = source
        self.kept: NDArray[np.bool_] = np.ones(records, dtype=bool)
        self._steps = [] if start is None else [(source, start, 0, records)]

    def exclude(self, reason: str, excluded: ArrayLike) -> None:
        """Remove the marked records. Each is counted under the first reason that applies."""
        leaving = self.kept & np.asarray(excluded, dtype=bool)
        self.kept = self.kept & ~leaving
        self._steps.append((self.source, reason, int(leaving.sum()), int(self.kept.sum())))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._steps, columns=["source", "step", "removed", "remaining"])
