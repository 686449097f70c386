"""Random draws that the rest of the generator is written in."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class Draws:
    """Draws one value for each of `size` rows.

    Each purpose has a stream of its own, so a change of layout or of the number of variables
    leaves every other value as it was.
    """

    def __init__(self, size: int, seed: int, block: int, purpose: str) -> None:
        self.size = size
        self.rng = np.random.default_rng([seed, block, zlib.crc32(purpose.encode())])

    def chance(self, probability: ArrayLike) -> NDArray[np.bool_]:
        return self.rng.random(self.size) < np.asarray(probability)

    def normal(self, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> NDArray[np.float64]:
        return np.asarray(mean) + np.asarray(sd) * self.rng.standard_normal(self.size)

    def between(self, low: int, high: int) -> NDArray[np.int64]:
        """Draw whole numbers, with both ends included."""
        return self.rng.integers(low, high + 1, self.size)

    def index(self, weights: ArrayLike) -> NDArray[np.int64]:
        shares = np.asarray(weights, dtype=float)
        return self.rng.choice(len(shares), self.size, p=shares / shares.sum())

    def category(self, weights: Mapping[str, float], *, blank: float = 0.0) -> pd.Categorical:
        codes = self.index(list(weights.values()))
        return labelled(codes, list(weights), where=~self.chance(blank))

    def measured(
        self, values: ArrayLike, low: float, high: float, *, blank: float, decimals: int = 0
    ) -> NDArray[np.float64]:
        """Return values as a crew would write them: bounded, rounded and sometimes left out."""
        rounded = np.clip(np.asarray(values, dtype=float), low, high).round(decimals)
        return np.where(self.chance(blank), np.nan, rounded)


def labelled(codes: ArrayLike, levels: Sequence[str], *, where: ArrayLike = True) -> pd.Categorical:
    """Return the level at each position in `codes`, or a blank outside `where`."""
    return pd.Categorical.from_codes(np.where(where, codes, -1), pd.Index(levels, dtype="str"))


def long_tailed(levels: Sequence[str]) -> dict[str, float]:
    """Weight levels so that a few are common and most are rare."""
    return {level: 1 / (rank + 3) for rank, level in enumerate(levels)}
