"""Users' files as typed tables: the one reader behind every command."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.readers.cells import BadValues, Cells, as_dictionary
from sinepost.readers.convert import (
    Converter,
    LenientConverter,
    build_column,
    build_offsets,
    categorical,
)
from sinepost.readers.excel import Sheet
from sinepost.readers.formats import has_semicolons, open_source
from sinepost.readers.header import find_columns
from sinepost.readers.labels import folded
from sinepost.readers.source import Batch, Kind, Source, unreadable_cells
from sinepost.readers.text import MISSING_MARKERS, as_text, tidy
from sinepost.readers.typed_files import DataFrame
from sinepost.study.files import TableFile, TableFormat

__all__ = ["Kind", "Table", "offset_column", "open_table", "table_of_frame"]

MAX_COLUMNS = 20_000
MAX_ROWS = 100_000_000
MAX_LEVELS = 20_000
_ROWS_NAMED = 3

Marks = dict[str, NDArray[np.intp]]


class Table:
    """One or more files, end to end. Each read is one pass, and gives the same rows."""

    def __init__(self, sources: Sequence[Source], settings: TableFormat) -> None:
        self._sources = sources
        self.settings = settings
        self._row_numbers: list[NDArray[np.int64]] | None = None
        self._spellings: dict[str, str] = {}
        for source in sources:
            if not any(source.header):
                raise InputError(f"{source.name} is empty. It needs a row of column names.")
            if len(source.header) > MAX_COLUMNS:
                raise InputError(
                    f"{source.name} has {len(source.header):,} columns, and the limit is "
                    f"{MAX_COLUMNS:,}. Export only the columns that the study needs."
                )
            for column in filter(None, source.header):
                self._spellings.setdefault(folded(column), column)
        self.name = ", ".join(source.name for source in sources)
        self.header = sources[0].header
        self.has_semicolons = any(map(has_semicolons, sources))
        self.columns = list(self._spellings.values())
        if absent := [column for column in settings.missing_in if not self.find(column)]:
            raise InputError(
                f"`missing_in` names {', '.join(map(repr, absent))}, but {self.name} has no such "
                "column. Correct the name, or move the setting beside the file that has it."
            )

    def find(self, name: str) -> str | None:
        """Return the file's spelling of a column's name, ignoring case and stray spaces."""
        return self._spellings.get(folded(name))

    def read(self, kinds: Mapping[str, Kind], marked: Marks | None = None) -> pd.DataFrame:
        """Return the columns under the names given, or raise one error with every problem.

        text: exact ids and codes. code: the same in upper case. category: a categorical of
        labels. multiple, icd10: text, with the items' labels in order and joined by "; ".
        number, flag: float64. coded_number: a categorical of float64, for wide tables.
        datetime: the UK's clock. time: timedelta. instant: a datetime, and its
        `offset_column`. Given `marked`, a number, flag or time that cannot be read is left blank,
        and its position is put there under the column's name.
        """
        problems: list[str] = []
        files, converted = [], []
        row_numbers: list[NDArray[np.int64]] = []
        for source in self._sources:
            positions, absent = find_columns(source, kinds)
            problems += absent
            try:
                columns, rows = _gather(source, positions, kinds)
            except InputError as error:
                problems += error.problems
                continue
            files.append(columns)
            strictness = Converter if marked is None else LenientConverter
            converter = strictness(columns, kinds, self.settings, has_semicolons(source))
            converted.append(self._convert(source, converter, columns, rows, problems))
            if marked is not None and isinstance(converter, LenientConverter):
                for name, blanked in converter.blanked.items():
                    if blanked.any():
                        places = np.flatnonzero(columns[name].spread(blanked, False))
                        earlier = marked.get(name, places[:0])
                        marked[name] = np.append(earlier, places + sum(map(len, row_numbers)))
            row_numbers.append(rows)
        if problems:
            raise InputError(*problems)
        self._row_numbers = row_numbers

        frame = {}
        for name, kind in kinds.items():
            # Letting go of each column in turn halves the peak of memory.
            cells, values = (
                [file.pop(name) for file in files],
                [file.pop(name) for file in converted],
            )
            frame[name] = build_column(kind, cells, values)
            if kind == "instant":
                frame[offset_column(name)] = build_offsets(cells, values)
        return pd.DataFrame(frame, index=pd.RangeIndex(sum(map(len, row_numbers))), copy=False)

    def _convert(
        self,
        source: Source,
        converter: Converter,
        columns: dict[str, Cells],
        rows: NDArray[np.int64],
        problems: list[str],
    ) -> dict[str, Any]:
        converted = {}
        for name, cells in columns.items():
            try:
                converted[name] = converter.convert(name)
            except BadValues as bad:
                where = _name_rows(rows[cells.spread(bad.which, False)])
                problems.append(
                    f"{source.name}, column {self.find(name)!r}, {where}: {bad.complaint}."
                )
            except pa.ArrowException:
                problems.append(unreadable_cells(source, name))
        return converted

    def batches(
        self, kinds: Mapping[str, Kind], keep: bool = False
    ) -> Iterator[tuple[int, dict[str, pa.DictionaryArray], list[pa.DictionaryArray]]]:
        """Stream the cells unconverted, in at least one batch, in memory that does not grow.

        Yield the number of rows, the named columns and, with `keep`, every column of the `header`.
        """
        found = [find_columns(source, kinds) for source in self._sources]
        if problems := [problem for _, absent in found for problem in absent]:
            raise InputError(*problems)
        for source, (positions, _) in zip(self._sources, found, strict=True):
            wanted: dict[int, Kind] = dict.fromkeys(range(len(source.header) * keep), "text")
            # A sheet's numbers would be written out to 17 digits.
            is_sheet = isinstance(source, Sheet)
            wanted |= {at: "text" if is_sheet else kinds[name] for name, at in positions.items()}
            batches = source.batches(wanted)
            first = next(batches, Batch(np.empty(0, np.int64), [pa.nulls(0)] * len(wanted)))
            for batch in chain([first], batches):
                columns = {}
                for at, column in zip(wanted, batch.columns, strict=True):
                    try:
                        columns[at] = as_dictionary(column)
                    except pa.ArrowException:
                        raise InputError(unreadable_cells(source, source.header[at])) from None
                named = {name: columns[at] for name, at in positions.items()}
                yield len(batch.rows), named, list(columns.values()) * keep

    def unreadable(self, column: str) -> str:
        return unreadable_cells(self._sources[0], column)

    def read_all_text(self) -> pd.DataFrame:
        """Return every column as it is written, row for row with `read`. Blanks are missing."""
        frames = []
        names: dict[str, str] = {}
        for source in self._sources:
            seen: Counter[str] = Counter()
            positions = {}
            for position, column in enumerate(source.header):
                key = f"{folded(column)} ({seen[folded(column)]})"
                seen[folded(column)] += 1
                positions[key] = position
                names.setdefault(key, column)
            columns, _ = _gather(source, positions, dict.fromkeys(positions, "text"))
            frames.append(
                pd.DataFrame({key: _untouched(source, names[key], columns[key]) for key in columns})
            )
        frame = pd.concat(frames, ignore_index=True)
        kept = [key for key in frame if names[key] or frame[key].notna().any()]
        return frame[kept].set_axis([names[key] for key in kept], axis="columns")

    def read_spellings(self, names: Collection[str]) -> dict[str, pd.Categorical]:
        """Return columns of unknown kind as categoricals of their text, with missing ones blank.

        A name that any file lacks, or has twice, is left out.
        """
        places = [find_columns(source, names)[0] for source in self._sources]
        found = [name for name in names if all(name in positions for positions in places)]
        files = [
            _gather(source, {n: positions[n] for n in found}, dict.fromkeys(found, "text"))[0]
            for source, positions in zip(self._sources, places, strict=True)
        ]
        columns = {}
        for name in found:
            cells = [file.pop(name) for file in files]
            try:
                text = pa.chunked_array([tidy(part.values, MISSING_MARKERS) for part in cells])
            except pa.ArrowException:
                raise InputError(unreadable_cells(self._sources[0], name)) from None
            columns[name] = categorical(cells, pd.Index(pd.array(text, dtype="str")))
        return columns

    def locate(self, position: int) -> str:
        """Say where the row at this position of a frame is, such as "ed.csv, row 17"."""
        if self._row_numbers is None:
            self._row_numbers = [_gather(source, {}, {})[1] for source in self._sources]
        for source, rows in zip(self._sources, self._row_numbers, strict=True):
            if position < len(rows):
                return f"{source.name}, row {rows[position]}"
            position -= len(rows)
        raise IndexError("the position is past the table's last row")


def open_table(source: TableFile, known_columns: Collection[str]) -> Table:
    """Open a table. `known_columns` are names that it may have; they show where its header is."""
    paths = source.file
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"A file is listed twice among {', '.join(map(str, paths))}.")
    same_names = len({path.name for path in paths}) < len(paths)
    sources = []
    problems: list[str] = []
    for path in paths:
        try:
            sources.append(
                open_source(path, str(path) if same_names else path.name, source, known_columns)
            )
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return Table(sources, source)


def table_of_frame(frame: pd.DataFrame, name: str, settings: TableFormat | None = None) -> Table:
    """Treat a data frame as a file. Every row is kept, and messages count them from 1."""
    return Table([DataFrame(frame, name)], settings or TableFormat())


def offset_column(name: str) -> str:
    """Name the column that comes with an `instant`: UTC is the clock time less this offset.

    It is missing where the file gave no Z or offset.
    """
    return f"{name} (UTC offset)"


def _gather(
    source: Source, positions: Mapping[str, int], kinds: Mapping[str, Kind]
) -> tuple[dict[str, Cells], NDArray[np.int64]]:
    """Stream a file once. Return the named columns, and the number of each row."""
    wanted = {position: kinds[name] for name, position in positions.items()}
    cells = {position: Cells() for position in wanted}
    rows = [np.empty(0, np.int64)]
    for batch in source.batches(wanted):
        rows.append(batch.rows)
        if len(batch.rows) and batch.rows[-1] > MAX_ROWS:
            raise InputError(
                f"{source.name} has over {MAX_ROWS:,} rows, which is the limit. Export only the "
                "rows that the study needs."
            )
        problems = []
        for (position, kind), column in zip(wanted.items(), batch.columns, strict=True):
            try:
                cells[position].add(column)
            except pa.ArrowException:
                problems.append(unreadable_cells(source, source.header[position]))
            if kind == "category" and cells[position].has_more_values_than(MAX_LEVELS):
                problems.append(
                    f"{source.name}, column {source.header[position]!r}: a category may have "
                    f"{MAX_LEVELS:,} different values, and this has more. An id or free text "
                    "cannot be a category; a measurement should be listed as numeric."
                )
        if problems:
            raise InputError(*problems)
    return {name: cells[position] for name, position in positions.items()}, np.concatenate(rows)


def _untouched(source: Source, column: str, cells: Cells) -> Any:
    try:
        text = as_text(cells.values)
    except pa.ArrowException:
        raise InputError(unreadable_cells(source, column)) from None
    return build_column("text", [cells], [pc.if_else(pc.equal(text, ""), None, text)])


def _name_rows(rows: NDArray[np.int64]) -> str:
    named = ", ".join(map(str, rows[:_ROWS_NAMED]))
    more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
    return f"row{'s' * (len(rows) > 1)} {named}{more}"
