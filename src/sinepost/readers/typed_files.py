"""Tables whose cells have types of their own: Parquet, Excel, Stata and data frames."""

import datetime as dt
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sinepost.errors import InputError
from sinepost.readers.header import ROWS_SEARCHED, find_header
from sinepost.readers.labels import YES_OR_NO, folded
from sinepost.readers.source import NUMBER_KINDS, Batch, Kind

_CELLS_AT_ONCE = 4_000_000
# A spreadsheet keeps 15 digits.
_LONGEST_EXACT = 1e15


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

        with _reading(self.name, "Parquet"), parquet.ParquetFile(self._path) as file:
            yield file

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        names = [self._names[position] for position in wanted]
        done = 0
        with self._open() as file:
            for batch in file.iter_batches(_rows_at_once(names), columns=names, use_threads=False):
                batch.validate(full=True)
                rows = done + 1 + np.arange(batch.num_rows)
                yield Batch(rows, [_without_unused(batch[name]) for name in names])
                done += batch.num_rows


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
        with _reading(self.name, "Stata"), pd.read_stata(self._path, **options) as reader:
            yield reader

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        with self._open() as reader:
            for chunk in reader:
                columns = [
                    _frame_column(_labelled(chunk.iloc[:, at], self._labels[at], kind), kind)
                    for at, kind in wanted.items()
                ]
                yield Batch(chunk.index.to_numpy() + 1, columns)


class Sheet:
    def __init__(
        self, path: Path, name: str, known_columns: Collection[str], chosen: str | None
    ) -> None:
        from python_calamine import CalamineWorkbook

        with _reading(name, "Excel"), CalamineWorkbook.from_path(path) as book:
            titles = book.sheet_names
            sheets = {
                title: book.get_sheet_by_name(title).to_python(skip_empty_area=False)
                for title in titles
                if chosen is None or folded(title) == folded(chosen)
            }
        if not sheets:
            raise InputError(f"{name} has no sheet {chosen!r}. Set `sheet` to one of {titles}.")
        headers = {
            title: find_header([_row_text(row) for row in rows[:ROWS_SEARCHED]], known_columns)
            for title, rows in sheets.items()
        }
        title = max(headers, key=lambda title: headers[title].strength)
        known, _, position = headers[title]
        rivals = [
            title for title, header in headers.items() if header.filled and header.known == known
        ]
        if len(rivals) > 1:
            raise InputError(
                f"{name}: the table could be on any of the sheets {rivals}. Set `sheet`."
            )

        self.name = f"{name}, sheet {title!r}" if len(titles) > 1 else name
        rows = sheets[title]
        self.header = [cell.strip() for cell in _row_text(rows[position])] if rows else []
        self._rows = {
            number: row
            for number, row in enumerate(rows[position + 1 :], start=position + 2)
            if any(str(cell).strip() for cell in row)
        }

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        columns = [
            _mixed_cells((row[position] for row in self._rows.values()), kind)
            for position, kind in wanted.items()
        ]
        yield Batch(np.fromiter(self._rows, np.int64), columns)


class DataFrame:
    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        self.name = name
        self.header = [str(column).strip() for column in frame.columns]
        self._frame = frame

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        columns = [_frame_column(self._frame.iloc[:, at], kind) for at, kind in wanted.items()]
        yield Batch(np.arange(len(self._frame)) + 1, columns)


@contextmanager
def _reading(name: str, format_name: str) -> Iterator[None]:
    """Report a library's failure on a damaged file, which may be of any type and quote a value."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception:
        raise InputError(
            f"{name} cannot be read as {format_name}. It may be cut off, damaged, locked with a "
            "password, or another kind of file under the wrong name. Get a fresh copy."
        ) from None


def _rows_at_once(columns: Collection[str]) -> int:
    return _CELLS_AT_ONCE // max(len(columns), 16)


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
    if held.dtype == object or _is_exotic(held.dtype):
        return _mixed_cells(column.astype(object).where(column.notna(), ""), kind)
    return _without_unused(pa.array(column, from_pandas=True))


def _is_exotic(dtype: Any) -> bool:
    return (
        isinstance(dtype, pd.IntervalDtype | pd.PeriodDtype | pd.SparseDtype) or dtype.kind == "c"
    )


def _without_unused(column: pa.Array) -> pa.Array:
    if not isinstance(column, pa.DictionaryArray):
        return column
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary))


def _row_text(row: Iterable[Any]) -> list[str]:
    return [_cell_text(cell, as_number=False) for cell in row]


def _mixed_cells(cells: Iterable[Any], kind: Kind) -> pa.Array:
    as_number = kind in NUMBER_KINDS
    return pa.array([_cell_text(cell, as_number) for cell in cells], pa.string())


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
    if isinstance(cell, dt.timedelta):
        return str(dt.timedelta(seconds=cell.total_seconds()))
    return str(cell)
