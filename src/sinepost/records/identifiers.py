"""Ids that can be matched."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# What gets typed where an id is required and not known. Matching on these joins strangers.
PLACEHOLDER = r"(?i)0+|9{8,}|-1|-+|\?+|none|unknown|not ?known|n/?k|missing"
PLACEHOLDER_BLANKED = "a placeholder for an id, so blanked"


def without_placeholders(ids: pd.Series) -> tuple[pd.Series, int]:
    """Return the ids with placeholders blanked, and how many there were."""
    placeholder = ids.str.fullmatch(PLACEHOLDER)
    return ids.mask(placeholder), int(placeholder.sum())


def positions(ids: pd.Series, among: pd.Series) -> NDArray[np.intp]:
    """Return where each id is among some distinct ids, or -1. A blank is never found."""
    numbers, known = shared_numbers(ids, among)
    place = np.full(len(ids) + len(among) + 1, -1)
    place[known] = np.arange(len(among))
    place[-1] = -1
    return place[numbers]


def translated(ids: pd.Series, meanings: pd.Series) -> pd.Series:
    """Return what each id stands for, or a blank. `meanings` is indexed by distinct ids."""
    found = positions(ids, pd.Series(meanings.index, dtype="str"))
    return pd.Series(meanings.array.take(found, allow_fill=True), index=ids.index)


def shared_numbers(left: pd.Series, right: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number two columns of ids alike. A blank is -1."""
    numbers, _ = pd.factorize(pd.concat([left, right], ignore_index=True))
    return numbers[: len(left)], numbers[len(left) :]


def ranks(ids: pd.Series) -> NDArray[np.intp]:
    """Number ids in sorted order, so that the order of rows has no say. A blank is -1."""
    return pd.factorize(ids, sort=True)[0]
