"""A column held as its different values, so that each is converted once however often it occurs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_BLANK = pa.scalar(-1, pa.int32())


class BadValues(Exception):
    """Some of a column's values cannot be read. `which` marks them among the different values."""

    def __init__(self, which: Any, complaint: str) -> None:
        self.which = np.asarray(which, dtype=bool)
        self.complaint = complaint


class Unsettled(BadValues):
    """The fault is in how the whole column is written, so no row can be trusted."""


def refuse(which: Any, complaint: str, fault: type[BadValues] = BadValues) -> None:
    """Raise `BadValues` if any value is marked. A null marks nothing."""
    if isinstance(which, pa.Array):
        which = which.fill_null(False)
    if np.any(np.asarray(which)):
        raise fault(which, complaint)


class Cells:
    """Gathers one column of one file, batch by batch, in a byte or two a cell."""

    def __init__(self) -> None:
        self._dictionaries: list[pa.Array] = []
        self._codes: list[NDArray[np.signedinteger]] = []
        self._seen: list[pa.Array] = []
        self._seen_count = 0

    def add(self, column: pa.Array | pa.ChunkedArray) -> None:
        column = as_dictionary(column)
        codes = column.indices
        if codes.null_count:
            codes = pc.coalesce(codes, _BLANK)
        self._codes.append(codes.to_numpy().astype(code_type(len(column.dictionary))))
        self._dictionaries.append(column.dictionary)
        self._seen.append(column.dictionary)
        self._seen_count += len(column.dictionary)

    def has_more_values_than(self, limit: int) -> bool:
        if self._seen_count > limit:  # Batches share values, so the count may be too high.
            self._seen = [pa.chunked_array(self._seen).unique()]
            self._seen_count = len(self._seen[0])
        return self._seen_count > limit

    @cached_property
    def _merged(self) -> pa.DictionaryArray:
        dictionaries = self._dictionaries or [pa.array([], pa.string())]
        return pa.concat_arrays(dictionaries).dictionary_encode()

    @property
    def values(self) -> pa.Array:
        """The different values, once the last batch is in."""
        return self._merged.dictionary

    def spread(self, per_value: NDArray[Any], blank: Any) -> NDArray[Any]:
        """Return a result for each row, given one for each of `values`."""
        results = per_value[self._merged.indices.to_numpy()]
        rows = np.empty(sum(map(len, self._codes)), per_value.dtype)
        blanks = np.full(1, blank, per_value.dtype)
        row = value = 0
        for dictionary, codes in zip(self._dictionaries, self._codes, strict=True):
            lookup = np.concatenate([results[value : value + len(dictionary)], blanks])
            rows[row : row + len(codes)] = lookup.take(codes)
            row, value = row + len(codes), value + len(dictionary)
        return rows


def as_dictionary(column: pa.Array | pa.ChunkedArray) -> pa.DictionaryArray:
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    column = column.dictionary_encode()
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def code_type(values: int) -> np.dtype[Any]:
    """Return the smallest type that can number so many values, with -1 for a blank."""
    return np.min_scalar_type(-values - 1)


def spread(files: Sequence[Cells], per_value: NDArray[Any], blank: Any) -> NDArray[Any]:
    """Return a result for each row of several files, given one for each value of each in turn."""
    ends = np.cumsum([len(cells.values) for cells in files])
    parts = zip(files, np.split(per_value, ends[:-1]), strict=True)
    return np.concatenate([cells.spread(part, blank) for cells, part in parts])


def matches(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Mark the values that fit a regular expression from start to end."""
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False))
