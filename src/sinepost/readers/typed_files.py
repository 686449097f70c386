"""Tables whose cells have types of their own: Parquet, Stata and data frames."""

import datetime as dt
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sinepost.errors import InputError
from sinepost.readers.items import JOINER
from sinepost.readers.labels import YES_OR_NO, folded
from sinepost.readers.source import NUMBER_KINDS, Batch, Kind, unreadable_cells

_CELLS_AT_ONCE = 4_000_000
# A spreadsheet keeps 15 digits.
_LONGEST_EXACT = 1e15
_NOT_IN_ARROW = (pd.IntervalDtype, pd.PeriodDtype, pd.SparseDtype)


class ParquetFile:
    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path
        with self._open() as file:
            self._names = file.schema_arrow.names
        self.header = [name.strip() for name in self._names]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow import parquet

        with (
            reading(self.name, "Parquet"),
            parquet.ParquetFile(self._path, page_checksum_verification=True) as file,
        ):
            yield file

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        names = [self._names[position] for position in wanted]
        done = 0
        with self._open() as file:
            size = _CELLS_AT_ONCE // max(len(names), 16)
            for batch in file.iter_batches(size, columns=names, use_threads=False):
                batch.validate(full=True)
                rows = done + 1 + np.arange(batch.num_rows)
                yield Batch(rows, [_without_unused(batch[name]) for name in names])
                done += batch.num_rows
            if done != file.metadata.num_rows:  # pyarrow passes over a page of unknown type
                raise EOFError


class StataFile:
    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path
        with self._open() as reader:
            self.header = list(reader.variable_labels())
            # pandas' own labelling refuses two codes with one label, and drops the codes.
            label_sets = reader.value_labels()
            self._labels = [label_sets.get(label_set, {}) for label_set in reader._lbllist]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        options = {"convert_categoricals": False, "chunksize": 20_000}
        with reading(self.name, "Stata"), pd.read_stata(self._path, **options) as reader:
            yield reader

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        with self._open() as reader:
            for chunk in reader:
                columns = [
                    _frame_column(_labelled(chunk.iloc[:, at], self._labels[at], kind), kind)
                    for at, kind in wanted.items()
                ]
                yield Batch(chunk.index.to_numpy() + 1, columns)


class DataFrame:
    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        self.name = name
        self.header = [str(column).strip() for column in frame.columns]
        self._frame = frame

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        columns = []
        for position, kind in wanted.items():
            try:
                columns.append(_frame_column(self._frame.iloc[:, position], kind))
            except pa.ArrowException:
                raise InputError(unreadable_cells(self, self.header[position])) from None
        yield Batch(np.arange(len(self._frame)) + 1, columns)


@contextmanager
def reading(name: str, format_name: str) -> Iterator[None]:
    """Report a library's failure on a damaged file, which may be of any type and quote a value."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception:
        raise InputError(
            f"{name} cannot be read as {format_name}. It may be cut off, damaged, locked with a "
            "password, or another kind of file under the wrong name. Get a fresh copy."
        ) from None


def _labelled(codes: pd.Series, labels: dict[int, str], kind: Kind) -> pd.Series:
    """Put Stata's value labels in place of its codes, unless the codes are what a kind needs."""
    words = pd.Series([folded(label) for label in labels.values()], dtype="str")
    if kind in (*NUMBER_KINDS, "flag"):
        readable = words.isin(YES_OR_NO) | pd.to_numeric(words, errors="coerce").notna()
        if not readable.all():
            return codes
    return codes.map(lambda code: labels.get(code, code)).astype(object) if labels else codes


def _frame_column(column: pd.Series, kind: Kind) -> pa.Array | pa.ChunkedArray:
    held = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if held.dtype == object or isinstance(held.dtype, _NOT_IN_ARROW):
        return mixed_cells(column.astype(object).where(column.notna(), ""), kind)
    return _without_unused(pa.array(column, from_pandas=True))


def _without_unused(column: pa.Array) -> pa.Array:
    if not isinstance(column, pa.DictionaryArray):
        return column
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary))


def mixed_cells(cells: Iterable[Any], kind: Kind) -> pa.Array:
    """Return cells of any Python types as text that reads back as the same values."""
    as_number = kind in NUMBER_KINDS
    return pa.array([_cell_bytes(cell, as_number) for cell in cells], pa.string())


def _cell_bytes(cell: Any, as_number: bool) -> bytes:
    try:
        return _cell_text(cell, as_number).encode(errors="backslashreplace")
    except (ValueError, TypeError, OverflowError):  # such as an integer of 5,000 digits
        return "\ufffd".encode()


def _cell_text(cell: Any, as_number: bool) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        if abs(cell) >= _LONGEST_EXACT:
            return f"{cell:.16e}"
        if cell.is_integer():
            return str(int(cell))
        # With an exponent, 1.234 cannot be taken for a thousand and more.
        return f"{cell:.16e}" if as_number else str(cell)
    if isinstance(cell, list | tuple | set | np.ndarray):
        return JOINER.join(map(str, cell))
    if isinstance(cell, dt.timedelta):
        return str(dt.timedelta(seconds=cell.total_seconds()))
    return str(cell)
