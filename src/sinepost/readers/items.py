"""Cells that list several things, such as complaints or past diagnoses."""

import re
from collections.abc import Iterable

from sinepost.readers.labels import folded

JOINER = "; "

_SEPARATOR = re.compile("[;,]")
_ICD10 = re.compile(r"([a-z]\d\d)\.?[\dx-]{0,2}[\dad]?[*†]?")


def items_of(text: str, icd10: bool = False) -> list[str]:
    """Return each item's label once, in order. With `icd10`, I21.0 and I219 are both i21."""
    items = {item.strip() for item in _SEPARATOR.split(folded(text))} - {""}
    if icd10:
        items = {code[1] if (code := _ICD10.fullmatch(item)) else item for item in items}
    return sorted(items)


def are_short_icd10(items: Iterable[str]) -> bool:
    """Say whether there are ICD-10 codes among the items, and all have three characters."""
    return {len(item) == 3 for item in items if _ICD10.fullmatch(item)} == {True}
