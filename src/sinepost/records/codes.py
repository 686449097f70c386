"""Clinical codes as text: lists of them, their check digits, and damage by spreadsheets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SPREADSHEET_DIGITS = 15

# Verhoeff's permutation, applied once for each place that a digit is from the right.
_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


@dataclass(frozen=True)
class Codes:
    """Every code in a column of lists. Work is done once for each distinct code."""

    row: NDArray[np.intp]
    which: NDArray[np.intp]
    """Each code's position in `distinct`."""
    distinct: list[str]

    def count(self, rows: int, marked: Sequence[bool] | None = None) -> NDArray[np.intp]:
        """Count each row's codes, or those whose entry in `distinct` is marked."""
        row = self.row if marked is None else self.row[np.array(marked, dtype=bool)[self.which]]
        return np.bincount(row, minlength=rows)


def join_columns(columns: Sequence[pd.Series]) -> pd.Series:
    """Make one comma-separated list a row from numbered columns."""
    joined = columns[0]
    for column in columns[1:]:
        if column.count():
            joined = (joined + "," + column).fillna(joined).fillna(column)
    return joined


def join_rows(
    lists: pd.Series, owner: NDArray[np.intp], owners: int, *, separator: str = ","
) -> pd.Series:
    """Make one list for each owner from a child table's rows. An owner of -1 is no one."""
    rows = pa.table({"owner": owner, "codes": _text(lists)})
    rows = rows.filter((owner >= 0) & lists.notna().to_numpy())
    rows = rows.sort_by([("owner", "ascending"), ("codes", "ascending")])
    starts = np.searchsorted(rows["owner"].to_numpy(), np.arange(owners + 1))
    grouped = pa.LargeListArray.from_arrays(starts, rows["codes"].combine_chunks())
    joined = pd.Series(
        pc.binary_join(grouped, pa.scalar(separator, pa.large_string())), dtype="str"
    )
    return joined.mask(joined == "")


def split_lists(lists: pd.Series) -> Codes:
    """Take apart lists separated by commas, semicolons or bars."""
    text = pc.replace_substring(pc.replace_substring(_text(lists), ";", ","), "|", ",")
    split = pc.split_pattern(text, ",")
    encoded = pc.list_flatten(split).dictionary_encode()
    tidy = pd.Series([_tidy(code) for code in encoded.dictionary.to_pylist()], dtype="str")
    renumbered, distinct = pd.factorize(tidy)
    which = renumbered[encoded.indices.to_numpy()]
    row = pc.list_parent_indices(split).to_numpy()
    return Codes(row[which >= 0], which[which >= 0], list(distinct))


def _text(column: pd.Series) -> pa.Array:
    text = pa.array(column, pa.large_string(), from_pandas=True)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _tidy(code: str) -> str | None:
    """Undo what a trip through a float or a statistics package leaves on a code."""
    code = code.strip(" []\"'").upper().removesuffix(".0").removeprefix(".")
    return None if code in ("", "0", "NA", "N/A", "NULL") else code


def first_damaged(lists: pd.Series) -> int | None:
    """Return the first row with a code that a spreadsheet has rounded, if there is one."""
    codes = split_lists(lists)
    damaged = codes.count(len(lists), [_is_damaged(code) for code in codes.distinct])
    return int(np.argmax(damaged > 0)) if damaged.any() else None


def first_grouped(codes: pd.Series) -> int | None:
    """Return the first row with a code such as 182,992,009, if there is one."""
    grouped = codes.str.fullmatch(r"\d{1,3}(\D\d{3}){2,}").to_numpy()
    return int(np.argmax(grouped)) if grouped.any() else None


def _is_damaged(code: str) -> bool:
    # A decimal comma has already cut 1,08829E+15 in two.
    if re.fullmatch(r"\d+(\.\d+)?E\+\d+|\d\.\d+E\d+", code):
        return True
    rounded = len(code) > SPREADSHEET_DIGITS and not code[SPREADSHEET_DIGITS:].strip("0")
    return rounded and code.isdecimal() and not is_snomed_id(code)


def is_snomed_id(code: str) -> bool:
    """Whether a code has 6 to 18 digits and passes Verhoeff's check (1969)."""
    if not re.fullmatch(r"[1-9][0-9]{5,17}", code):
        return False
    total = 0
    for place, digit in enumerate(map(int, reversed(code))):
        for _ in range(place % 8):
            digit = _PERMUTATION[digit]
        # Multiplication in the dihedral group of order 10, where 5 to 9 are the reflections.
        turn = (total - digit if total >= 5 else total + digit) % 5
        total = turn + 5 * ((total >= 5) != (digit >= 5))
    return total == 0
