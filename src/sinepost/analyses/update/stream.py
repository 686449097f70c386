"""Episodes in the order in which they are learnt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.records.identifiers import ranks, without_placeholders
from sinepost.stats.sample import Floats, Integers, Mask

Days = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False)
class Stream:
    rows: pd.DataFrame
    """A cohort's rows, with their index, in order of time."""
    design: Floats

    @classmethod
    def in_order(cls, rows: pd.DataFrame, design: Floats, own: int) -> Self:
        """Shuffle equal times by their content, so that no file's order or cut has a say.

        Only the model's `own` columns decide what is learnt first. The rest settle what is left.
        """
        outcome = rows["outcome"].to_numpy(dtype=np.int64)
        learnt = pd.DataFrame(design[:, :own]).assign(time=_ticks(rows), outcome=outcome)
        content = row_hashes(learnt)
        named = rows[["cluster", "patient"]].reset_index(drop=True)
        rest = row_hashes(pd.concat([named, pd.DataFrame(design[:, own:])], axis="columns"))
        order = np.lexsort((rest, content))
        # Without this, a day's identical patients would come in a row, and its events together.
        repeat = pd.Series(content[order]).groupby(content[order], sort=False).cumcount()
        shuffled = row_hashes(pd.DataFrame({"content": content[order], "repeat": repeat}))
        order = order[np.lexsort((shuffled, _ticks(rows)[order]))]
        return cls(rows.iloc[order], design[order])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | Mask) -> "Stream":
        return Stream(self.rows.iloc[chosen], self.design[chosen])

    @cached_property
    def day(self) -> Days:
        return self.rows["time"].to_numpy().astype("datetime64[D]")

    @cached_property
    def outcome(self) -> Floats:
        return self.rows["outcome"].to_numpy(dtype=np.float64)

    @cached_property
    def patient(self) -> Integers:
        """A number for each person. An episode with no id is a person."""
        numbers = ranks(without_placeholders(self.rows["patient"])[0])
        return np.where(numbers >= 0, numbers, numbers.max(initial=-1) + np.cumsum(numbers < 0))

    def known_by(self, days: Days, delay_days: int) -> Integers:
        """Return how many of the first episodes' outcomes are known as each day begins.

        An event waits as long as a non-event, or the latest episodes would all be events.
        """
        return self.day.searchsorted(days - delay_days)


def row_hashes(columns: pd.DataFrame) -> NDArray[np.uint64]:
    return pd.util.hash_pandas_object(columns, index=False).to_numpy()


def _ticks(rows: pd.DataFrame) -> NDArray[np.int64]:
    return rows["time"].to_numpy().astype("datetime64[us]").view(np.int64)
