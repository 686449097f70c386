"""The count of every value that was blanked, left out or read by a rule."""

from typing import SupportsInt

import pandas as pd


class Adjustments:
    """One source's counts, by column and reason."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._counts: dict[tuple[str, str], int] = {}

    def note(self, column: str, reason: str, count: SupportsInt) -> None:
        if count:
            key = (column.casefold(), reason)
            self._counts[key] = self._counts.get(key, 0) + int(count)

    def note_outside(self, column: str, limits: tuple[float, float], count: SupportsInt) -> None:
        self.note(column, "outside {:g} to {:g}, so blanked".format(*limits), count)

    def table(self) -> pd.DataFrame:
        rows = [(self._source, *key, count) for key, count in sorted(self._counts.items())]
        table = pd.DataFrame(rows, columns=["source", "column", "reason", "count"])
        return table.astype({"count": "int64"})
