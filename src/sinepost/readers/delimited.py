"""Text tables, separated by commas, tabs, semicolons or pipes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from sinepost.errors import InputError
from sinepost.readers.header import ROWS_SEARCHED, find_header
from sinepost.readers.source import Batch, Kind
from sinepost.readers.text_file import NOT_TEXT_ADVICE, TextFile

MAX_ROW_LENGTH = 1_000_000
_BLOCK_LENGTH = 8_000_000
_SEPARATORS = ",\t;|"
# What SQL Server's tools put under the header, and at the end.
_UNDERLINE = re.compile(r"--[-\s,;|]*")
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")


class DelimitedFile:
    def __init__(self, path: Path, name: str, known_columns: Collection[str], quoted: bool) -> None:
        self.name = name
        self._quoted = quoted
        self._file = TextFile(path, name)
        with self._file.open() as text:
            opening = text.read(2 * MAX_ROW_LENGTH)
        lines = list(islice(io.StringIO(opening), 10 * ROWS_SEARCHED))
        if lines and "\0" in lines[0]:
            raise InputError(f"{name} is not a table that can be read. {NOT_TEXT_ADVICE}")

        separators = [separator for separator in _SEPARATORS if separator in opening] or [","]
        splits = {separator: self._split(lines, separator) for separator in separators}
        headers = {s: find_header(rows, known_columns) for s, (rows, _) in splits.items()}
        self.separator = max(headers, key=lambda separator: headers[separator].strength)
        rows, lines_used = splits[self.separator]
        last = headers[self.separator].position
        self.header = [cell.strip() for cell in rows[last]] if rows else []
        if last + 1 < len(rows) and _UNDERLINE.fullmatch(lines[lines_used[last]]):
            last += 1
        self._first_row = last + 2
        self._lines_above = lines_used[last] if rows else 0
        self._width = _row_width(self.header, rows[last + 1 :])
        del self.header[self._width :]

    def _split(self, lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
        """Return the first rows, and the number of lines used up to the end of each."""
        reader = csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        rows, lines_used = [], []
        with suppress(csv.Error):  # A wrong separator can make a cell longer than csv allows.
            for row in islice(reader, ROWS_SEARCHED):
                rows.append(row)
                lines_used.append(reader.line_num)
        return rows, lines_used

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        first_row, unfinished = self._first_row, b""
        with self._file.open() as text:
            for _ in range(self._lines_above):
                text.readline(MAX_ROW_LENGTH)
            while block := _whole_lines(text):
                block, unfinished = self._whole_rows(unfinished + block)
                if block:
                    batch, first_row = self._parse(block, first_row, list(wanted))
                    yield batch
                if len(unfinished) > MAX_ROW_LENGTH:
                    break
        if unfinished:
            raise InputError(
                f"{self.name}, row {first_row}: a quotation mark opens a cell but none closes it. "
                "The file may be cut off. If its quotation marks are ordinary characters, "
                "set `quoted: false`."
            )

    def _whole_rows(self, block: bytes) -> tuple[bytes, bytes]:
        """Cut a block after its last complete row.

        pyarrow alone lets a stray quotation mark swallow every row up to the next one.
        """
        if not self._quoted or b'"' not in block:
            return block, b""
        separator = rf"\x{ord(self.separator):02x}"
        plain = rf'(?:[^"\n{separator}][^\n{separator}]*)?'
        cell = rf'(?:"(?:[^"]|"")*" *|(?:"(?:[^"\n]|"")*")?{plain})'
        rows = rf"\A(?:{cell}(?:{separator}{cell})*\n)*"
        rest = pc.replace_substring_regex(pa.scalar(block), rows, "").as_py()
        return block[: len(block) - len(rest)], rest

    def _parse(self, block: bytes, first_row: int, wanted: list[int]) -> tuple[Batch, int]:
        """Return a block's batch, and the number of the row after it."""
        block = b"\n" + block
        surplus = range(len(self.header), self._width)
        # Only the whole of a row shows that it is empty.
        may_have_empty_rows = re.search(rb'\n[\s,;|"\x1a]*?\n', block)
        positions = range(self._width) if may_have_empty_rows else {0, *wanted, *surplus}
        gaps = self._empty_lines(block) if may_have_empty_rows else np.empty(0, np.intp)

        def numbered(places: Any) -> Any:
            return first_row + places + gaps.searchsorted(places, "right")

        table, skipped = self._split_cells(block, numbered, positions)
        count = table.num_rows + len(skipped)
        rows = numbered(np.delete(np.arange(count), skipped))

        for position in surplus:
            if (filled := _filled(table[str(position)])).any():
                raise self._ragged(rows[filled][0], self._width, len(self.header))
        columns = table.select([str(position) for position in wanted])
        if may_have_empty_rows:
            kept = np.logical_or.reduce([_filled(column) for column in table.columns])
            rows, columns = rows[kept], columns.filter(kept)
        return Batch(rows, columns.columns), first_row + count + len(gaps)

    def _empty_lines(self, block: bytes) -> NDArray[np.intp]:
        """Return how many rows come before each. pyarrow passes over them without counting."""
        if self._quoted:
            quoted_cell = rf'(?m)(?:^|\x{ord(self.separator):02x})"(?:[^"]|"")*"'
            block = pc.replace_substring_regex(pa.scalar(block), quoted_cell, "x").as_py()
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        empty = np.flatnonzero(np.diff(ends) == 1)
        return empty - np.arange(len(empty))

    def _split_cells(
        self, block: bytes, numbered: Callable[[int], int], positions: Collection[int]
    ) -> tuple[pa.Table, list[int]]:
        """Return the cells, and the places of the rows that were too narrow or wide but empty."""
        skipped, ragged = [], []

        def on_wrong_width(row: arrow_csv.InvalidRow) -> str:
            content = row.text.strip(f' "\x1a{_SEPARATORS}')
            if content and not _ROW_COUNT.fullmatch(content):
                ragged.append(
                    self._ragged(numbered(row.number - 1), row.actual_columns, self._width)
                )
                return "error"
            skipped.append(row.number - 1)
            return "skip"

        has_quotes = self._quoted and b'"' in block
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=2 * MAX_ROW_LENGTH,
                    column_names=[str(position) for position in range(self._width)],
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if has_quotes else False,
                    newlines_in_values=has_quotes,
                    invalid_row_handler=on_wrong_width,
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    default_column_type=pa.dictionary(pa.int32(), pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    include_columns=[str(position) for position in positions],
                ),
            )
        except pa.ArrowInvalid:  # Its message quotes the row, so it must go no further.
            raise ragged[0] if ragged else _too_long(self.name) from None
        return table, skipped

    def _ragged(self, row: int, cells: int, expected: int) -> InputError:
        return InputError(
            f"{self.name}, row {row}: expected {expected} cells but found {cells}. The file may be "
            f"cut off, end in a note, or have a {self.separator!r} in a cell without quotation "
            "marks. Correct or remove the row."
        )


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a row of over {MAX_ROW_LENGTH:,} characters, which is the limit. "
        "Check that it is a table, with one record on each line."
    )


def _row_width(header: list[str], rows: list[list[str]]) -> int:
    """Return the cells in a row, which differs if only the header or only rows end in blanks."""
    named = max((position + 1 for position, name in enumerate(header) if name), default=0)
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    usual = max(widths, key=lambda width: (widths[width], width == len(header)), default=0)
    return usual if usual >= named else len(header)


def _whole_lines(text: TextIO) -> bytes:
    block = text.read(_BLOCK_LENGTH) + text.readline(5 * MAX_ROW_LENGTH)
    return (block + "\n" if block and not block.endswith("\n") else block).encode()


def _filled(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    cells = column.combine_chunks()
    filled = pc.not_equal(pc.utf8_trim_whitespace(cells.dictionary), "")
    return filled.take(cells.indices).fill_null(False).to_numpy(zero_copy_only=False)
