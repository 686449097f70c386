"""Numbers with either decimal mark, and yes or no."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.readers.cells import matches, refuse
from sinepost.readers.labels import YES_OR_NO

FLAGS = YES_OR_NO | {"t": "1", "f": "0"}
FLAGS |= {digit + zeros: digit for digit in "01" for zeros in (".0", ",0", ".00", ",00")}
_SPACERS = r" '’\x{a0}\x{2009}\x{202f}"
_SCIENTIFIC = r"[+\-−]?\d+\.\d+[eE][+-]?\d+"
_NOT_A_NUMBER = (
    "not a number. If it is a laboratory's limit, put a number in its place. If it means that "
    "there is no value, list it under `missing`"
)


def _pattern(mark: str, other: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+"
    return rf"[+\-−]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|{_SCIENTIFIC}"


PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
EITHER_WAY = r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}"


def decimal_marks_shown(text: pa.Array) -> set[str]:
    """Return the marks that some value needs: 36.5 needs a point, but 1.234 needs neither."""
    point, comma = (matches(text, pattern) for pattern in PATTERNS.values())
    needed = {"point": point & ~comma, "comma": comma & ~point}
    return {mark for mark, values in needed.items() if values.any()}


def read_numbers(
    text: pa.Array, mark: str | None, mark_elsewhere: Callable[[], str | None], semicolons: bool
) -> NDArray[np.float64]:
    """Read text as numbers. With no `mark` set, the column decides, and then its file."""
    if mark != "comma" and (plain := _plain_numbers(text)) is not None:
        return finite(plain)
    if _flag_places(text, YES_OR_NO).null_count == text.null_count:
        return read_flags(text)
    text = without_plus(text)
    present = np.asarray(text.is_valid())
    fits = {name: matches(text, pattern) for name, pattern in PATTERNS.items()}
    refuse(present & ~fits["point"] & ~fits["comma"], _NOT_A_NUMBER)

    if mark is None and (fits["point"] != fits["comma"]).any():
        mark = max(fits, key=lambda name: fits[name].sum())
    if mark is None and (doubtful := matches(text, EITHER_WAY)).any():
        mark = mark_elsewhere()
        # Files that group thousands with points are separated by semicolons.
        if mark is None and (semicolons or matches(text, ".*,.*").any()):
            refuse(
                doubtful,
                "nothing shows whether a number such as 1,234 or 1.234 is over a thousand or has "
                "three decimals. Set `decimal_mark` to point or comma",
            )
    mark = mark or "point"
    refuse(
        present & ~fits[mark],
        f"the decimal mark is not a {mark}, as it is for the column. Correct it, or `decimal_mark`",
    )
    return finite(with_mark(text, mark))


def without_plus(text: pa.Array) -> pa.Array:
    """Read 90+, which hides the oldest patients' ages, as 90."""
    return pc.replace_substring_regex(text, r"^(\d+) ?\+$", r"\1")


def with_mark(text: pa.Array, mark: str) -> pa.Array:
    """Read text that fits the mark's pattern."""
    digits = pc.replace_substring_regex(text, f"[{',' if mark == 'point' else '.'}{_SPACERS}]", "")
    digits = pc.if_else(matches(text, _SCIENTIFIC), text, pc.replace_substring(digits, ",", "."))
    return pc.replace_substring(digits, "−", "-").cast(pa.float64())


def _plain_numbers(text: pa.Array) -> pa.Array | None:
    """Read the usual column quickly: nothing but digits and points that must be decimal."""
    if matches(text, r"-?\d+(\.\d+(e[+-]\d+)?)?").sum() + text.null_count < len(text):
        return None
    opening = text[:1000]
    settled = (
        matches(opening, r"[^e]*\.(\d\d?|\d{4,})").any() or not matches(text, EITHER_WAY).any()
    )
    return text.cast(pa.float64()) if settled else None


def finite(values: pa.Array) -> NDArray[np.float64]:
    """Return typed numbers as float64, refusing infinity."""
    if pa.types.is_float32(values.type):  # Through text, so that 36.6 is not 36.599998.
        values = values.cast(pa.string())
    numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    refuse(np.isinf(numbers), "infinite. Correct it, or leave it blank")
    return numbers + 0.0  # So that -0 and 0 are one value to a hash.


def read_flags(text: pa.Array) -> NDArray[np.float64]:
    places = _flag_places(text, FLAGS)
    refuse(
        pc.and_(text.is_valid(), places.is_null()),
        "not yes or no (1 or 0, true or false, Y or N). Recode it, or list it under `missing` if "
        "it means that there is no value",
    )
    return finite(pa.array(FLAGS.values()).take(places))


def _flag_places(text: pa.Array, spellings: dict[str, str]) -> pa.Array:
    return pc.index_in(pc.utf8_lower(text), pa.array(list(spellings)))
