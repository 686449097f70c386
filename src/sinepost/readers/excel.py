"""The table on one sheet of a workbook."""

import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook

from sinepost.errors import InputError
from sinepost.readers.header import ROWS_SEARCHED, find_header
from sinepost.readers.labels import folded
from sinepost.readers.source import Batch, Kind
from sinepost.readers.typed_files import mixed_cells, reading

MAX_SHEET_CELLS = 20_000_000
MAX_UNZIPPED_BYTES = 1_000_000_000
# A larger sheet with fewer than one cell in so many filled has a stray one.
_SMALL_SHEET, _SPARSEST = 2_000_000, 100
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]+\d+)["'][^<>]*(?<!/)>""")


class Sheet:
    def __init__(
        self, path: Path, name: str, known_columns: Collection[str], chosen: str | None
    ) -> None:
        with reading(name, "Excel"):
            _require_within_limits(path, name)
        with reading(name, "Excel"), CalamineWorkbook.from_path(path) as book:
            titles = book.sheet_names
            sheets: dict[str, list[Any]] = {
                title: book.get_sheet_by_name(title).to_python(
                    skip_empty_area=False, preserve_errors=True
                )
                for title in titles
                if chosen is None or folded(title) == folded(chosen)
            }
        if not sheets:
            raise InputError(f"{name} has no sheet {chosen!r}. Set `sheet` to one of {titles}.")
        headers = {
            title: find_header([_text(row) for row in rows[:ROWS_SEARCHED]], known_columns)
            for title, rows in sheets.items()
        }
        title = max(headers, key=lambda title: headers[title].strength)
        known, _, position = headers[title]
        rivals = [rival for rival, it in headers.items() if it.filled and it.known == known]
        if len(rivals) > 1:
            raise InputError(
                f"{name}: the table could be on any of the sheets {rivals}. Set `sheet`."
            )

        self.name = f"{name}, sheet {title!r}" if len(titles) > 1 else name
        rows = sheets[title]
        self.header = _text(rows[position]) if rows else []
        self._rows = {
            number: row
            for number, row in enumerate(rows[position + 1 :], start=position + 2)
            if row.count("") < len(row) and any(str(cell).strip() for cell in row)
        }

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        columns = [
            mixed_cells((row[position] for row in self._rows.values()), kind)
            for position, kind in wanted.items()
        ]
        yield Batch(np.fromiter(self._rows, np.int64), columns)


def _text(row: list[Any]) -> list[str]:
    return [cell.strip() for cell in mixed_cells(row, "text").to_pylist()]


def _require_within_limits(path: Path, name: str) -> None:
    """calamine sets aside memory for every cell up to the last, and aborts if there is none."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise InputError(
                f"{name} unzips to over {MAX_UNZIPPED_BYTES / 1e9:g} GB, which is the limit. "
                "Save the table as CSV."
            )
        for part in (part for part in archive.namelist() if "worksheets/" in part):
            places = pa.array(_FILLED_CELL.findall(archive.read(part)), pa.string())
            height = pc.max(pc.ascii_ltrim(places, ascii_letters).cast(pa.int64())).as_py() or 0
            columns = pc.ascii_rtrim(places, digits).unique().to_pylist()
            width = max(map(_column_number, columns), default=0)
            if height * width > min(MAX_SHEET_CELLS, _SMALL_SHEET + _SPARSEST * len(places)):
                raise InputError(
                    f"{name} has a sheet that reaches row {height:,} and column {width:,}. Clear "
                    f"any stray cell. A table of over {MAX_SHEET_CELLS:,} cells must be CSV."
                )


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters.upper(), 0)
