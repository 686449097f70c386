"""One spelling for each category, whichever a file uses."""

import html
import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

YES_OR_NO = {"1": "1", "yes": "1", "true": "1", "y": "1"}
YES_OR_NO |= {"0": "0", "no": "0", "false": "0", "n": "0"}
INVISIBLE = "\0\u200b\ufeff"

_HTML_ESCAPE = re.compile(r"&#?\w{1,8};")
_DECIMAL = re.compile(r"(-?\d+)[.,](\d\d?)")
# Office programs curl quotation marks and lengthen dashes as people type.
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---", INVISIBLE)


def folded(text: str) -> str:
    """Return text without the differences of case, spacing and type that people overlook."""
    if "&" in text:
        text = _HTML_ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)
    text = unicodedata.normalize("NFC", text.translate(_AS_TYPED))
    return " ".join(text.split()).casefold()


@lru_cache(maxsize=8)
def folded_names(columns: tuple[object, ...]) -> frozenset[str]:
    """Patients who are scored one at a time come with the same names each time."""
    return frozenset(folded(str(column)) for column in columns)


def code_label(text: str) -> str:
    """Return the spelling that text has in a `code` column."""
    return folded(text).upper()


def category_label(text: str, levels: Collection[str] = ()) -> str:
    """Return the label that text has in a `category` column: lower case, and 1 or 0 for yes or no.

    Give the `levels` to be matched, from a column or a model, whenever they are known: among
    one-letter codes, Y and N stay letters.
    """
    label = _plain_label(text)
    if label in levels or label not in YES_OR_NO:
        return label
    answer = YES_OR_NO[label]
    letter = "y" if answer == "1" else "n"
    return letter if letter in levels and answer not in levels else answer


def column_labels(spellings: Sequence[str]) -> list[str]:
    """Return the label for each of the different values in one column."""
    labels = [_plain_label(text) for text in spellings]
    other_codes = {label for label in labels if len(label) == 1} - YES_OR_NO.keys()
    # N is an ethnic group in the NHS's codes, and "normal" between L and H.
    letters = ("y", "n") if len(other_codes) > 1 or "2" in other_codes else ()
    return [label if label in letters else YES_OR_NO.get(label, label) for label in labels]


def _plain_label(text: str) -> str:
    label = folded(text)
    if number := _DECIMAL.fullmatch(label):
        # Other zeros stay: 01 and 1, or 250.1 and 250.10, are different codes.
        return number[1] if number[2] == "0" else f"{number[1]}.{number[2]}"
    return label
