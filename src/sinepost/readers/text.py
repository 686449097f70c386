"""Any column as tidy text, and ids and codes kept exact."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sinepost.readers.cells import matches, refuse
from sinepost.readers.labels import INVISIBLE, code_label

MISSING_MARKERS = ("NA", "N/A", "NULL", "NaN", "NaT", ".", "#N/A", "<NA>", "\\N")
"""What R, SQL, pandas, Stata, SAS and Excel write for a missing value."""

# ="007" and '=x keep a cell as text in a spreadsheet. After a space, a cell keeps its quotes.
_WRAPPED = r"""^(?:(?:=| +)"(.*)" *|'(\s*[=+\-@].*))$"""
_ROUNDED = (
    "a long id or code has been rounded, by a spreadsheet or by being stored as a decimal number. "
    "Its digits cannot be recovered: export the column again as text"
)


def as_text(values: pa.Array) -> pa.Array:
    """Return values of any type as a clean text file would show them."""
    if pa.types.is_decimal(values.type) and values.type.scale > 0:
        values = values.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(values.type):
        return _float_text(values)
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us", values.type.tz), safe=False)
    if pa.types.is_duration(values.type):
        values = values.cast(pa.duration("us"), safe=False).view(pa.time64("us"))
    return values.cast(pa.string())


def _float_text(values: pa.Array) -> pa.Array:
    numbers = values.to_numpy(zero_copy_only=False)
    exact = np.abs(numbers) < 2.0 ** (np.finfo(numbers.dtype).nmant + 1)
    whole = exact & (numbers == np.trunc(numbers))
    text = values.cast(pa.string())
    text = pc.if_else(
        whole, pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string()), text
    )
    if (rounded := ~exact & np.isfinite(numbers)).any():
        text = pc.replace_with_mask(text, rounded, pa.array(np.char.mod("%.16e", numbers[rounded])))
    return pc.if_else(np.isnan(numbers), None, text)


def tidy(values: pa.Array, markers: Iterable[str]) -> pa.Array:
    """Return values as text without spaces around it, and null where it means "missing"."""
    text = as_text(values)
    if pc.any(pc.match_substring_regex(text, """^[=' ]""")).as_py():
        text = pc.replace_substring_regex(text, _WRAPPED, r"\1\2")
    text = pc.utf8_trim_whitespace(pc.utf8_trim(text, INVISIBLE))
    missing = pa.array(["", *(marker.strip().lower() for marker in markers)])
    return pc.if_else(pc.is_in(pc.utf8_lower(text), missing), None, text)


def exact_codes(text: pa.Array) -> pa.Array:
    """Undo the harmless marks of a spell as floating-point numbers, and refuse the harmful."""
    if (round_numbers := matches(text, r"\de\+0\d")).any():  # R writes 100000 as 1e+05.
        digits = text.filter(round_numbers).cast(pa.float64()).cast(pa.int64()).cast(pa.string())
        text = pc.replace_with_mask(text, round_numbers, digits)
    refuse(matches(text, r"-?\d([.,]\d+)?[eE]\+\d+|(9[1-9]\d{14}|\d{17,})\.0"), _ROUNDED)
    # pandas writes 123 as 123.0 in a column with blanks. Among other codes, 250.0 is its own.
    if matches(text, r"-?(0|[1-9]\d*)\.0").sum() == len(text) - text.null_count:
        return pc.replace_substring(text, ".0", "")
    return text


def exact_ids(text: pa.Array) -> pa.Array:
    refuse(
        matches(text, r"(?i)(grand |sub-?)?totals?:?"), "a row of totals, not a record. Remove it"
    )
    return exact_codes(text)


def upper_codes(text: pa.Array) -> pa.Array:
    """Apply `code_label`, in bulk to the many values for which it only changes the case."""
    unusual = np.asarray(text.is_valid()) & ~matches(text, r"[!-%'-~]+")
    labels = [code_label(code) for code in text.filter(unusual).to_pylist()]
    return pc.replace_with_mask(pc.ascii_upper(text), unusual, pa.array(labels, pa.string()))
