"""One name for each hospital, as the user spelt it."""

import re

import pandas as pd

from sinepost.readers.labels import code_label
from sinepost.records.adjustments import Adjustments

# Before a digit a mark may matter: 1.1 is not 11.
_MARKS = re.compile(r"[.,'](?!\d)|(?<=\d)\.0$")
_BETWEEN_WORDS = re.compile(r"(?<=[A-Z])[-_](?=[A-Z])")


def hospital_key(name: str) -> str:
    """Return what all spellings of a name share: `St. Anne's` and `ST ANNES` are one hospital."""
    bare = _MARKS.sub("", code_label(name))
    return " ".join(_BETWEEN_WORDS.sub(" ", bare).split())


def hospital_keys(names: pd.Series) -> pd.Series:
    return names.map({name: hospital_key(name) for name in names.dropna().unique()}).astype("str")


def one_spelling(names: pd.Series, adjustments: Adjustments) -> pd.Series:
    """Give each hospital its commonest spelling or, of equals, the first in order.

    Pass every row that was read, so that no outcome has a say.
    """
    counts = names.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    chosen: dict[str, str] = {}
    spellings = {
        name: chosen.setdefault(hospital_key(name), " ".join(name.split())) for name in counts.index
    }
    spelt = names.map(spellings).astype("str")
    respelt = names.notna() & (spelt != names)
    adjustments.note(str(names.name), "another spelling of a hospital, so joined", respelt.sum())
    return spelt
