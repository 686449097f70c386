"""Tables for users to open, most often in a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^\s*[=+\-@]"
_SIGNED_NUMBER = r"^\s*[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?\s*$"
# A spreadsheet may split at semicolons or tabs, and so expose a formula in mid-cell.
_NEEDS_QUOTES = r'[",;\t\r\n]'
_ROWS_AT_ONCE = 65_536


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write UTF-8 CSV without the index. Numbers keep every digit; missing values are blank.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    columns = [_to_arrow(column) for _, column in frame.items()]
    with Path(path).open("wb") as file:
        file.write(csv_header([str(name) for name in frame.columns]))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            file.write(csv_lines([column.slice(start, _ROWS_AT_ONCE) for column in columns]))


def csv_header(names: Sequence[str]) -> bytes:
    return ",".join(_escaped(pa.array(names, pa.string())).to_pylist()).encode() + b"\n"


def csv_lines(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Buffer:
    """Return rows as `write_csv` writes them."""
    *cells, last = (_cells(column).fill_null("") for column in columns)
    ended = pc.binary_join_element_wise(last, "\n", "")
    lines = pc.binary_join_element_wise(*cells, ended, ",")
    if isinstance(lines, pa.ChunkedArray):
        lines = lines.combine_chunks()
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype == object or column.dtype.kind == "m":
        column = column.astype("str")
    values = pa.array(column, from_pandas=True)
    if pa.types.is_timestamp(values.type) and column.dropna().dt.microsecond.eq(0).all():
        return values.cast(pa.timestamp("s", values.type.tz), safe=False)
    return values


def _cells(values: pa.Array) -> pa.Array:
    if isinstance(values, pa.DictionaryArray):
        return _cells(values.dictionary).take(values.indices)
    text = values.cast(pa.string())
    return text if pa.types.is_primitive(values.type) else _escaped(text)


def _escaped(text: pa.Array) -> pa.Array:
    formula = pc.match_substring_regex(text, _FORMULA)
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, _SIGNED_NUMBER))
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    awkward = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if pc.any(awkward).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(awkward, quoted, text)
    return text
