"""The table on one sheet of a workbook."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook

from sinepost.errors import InputError
from sinepost.readers.header import ROWS_SEARCHED, find_header
from sinepost.readers.labels import folded
from sinepost.readers.source import Batch, Kind
from sinepost.readers.typed_files import mixed_cells, reading

MAX_SHEET_CELLS = 50_000_000

Rows = list[list[Any]]


class Sheet:
    def __init__(
        self, path: Path, name: str, known_columns: Collection[str], chosen: str | None
    ) -> None:
        with reading(name, "Excel"), CalamineWorkbook.from_path(path) as book:
            titles = book.sheet_names
            sheets = {
                title: _load(book, path, title)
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
            if any(str(cell).strip() for cell in row)
        }

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        columns = [
            mixed_cells((row[position] for row in self._rows.values()), kind)
            for position, kind in wanted.items()
        ]
        yield Batch(np.fromiter(self._rows, np.int64), columns)


def _text(row: list[Any]) -> list[str]:
    return [cell.strip() for cell in mixed_cells(row, "text").to_pylist()]


def _load(book: CalamineWorkbook, path: Path, title: str) -> Rows:
    is_xml = path.suffix.lower() in (".xlsx", ".xlsm")
    errors = _inspect(_sheet_xml(path, title), f"{path.name}, sheet {title!r}") if is_xml else {}
    rows: Rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    for (row, column), error in errors.items():
        rows[row - 1][column - 1] = error
    return rows


def _sheet_xml(path: Path, title: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _inspect(xml: bytes, name: str) -> dict[tuple[int, int], str]:
    """Return a sheet's error cells, such as #VALUE!, by row and column, and check its size.

    calamine reads an error as a blank, and sets aside memory for every cell up to the last one.
    """
    claimed = re.search(rb'<dimension ref="\w+:([A-Z]+\d+)"', xml[:10_000])
    height, width = _place(claimed[1].decode()) if claimed else (0, 0)
    if b't="e"' not in xml and height * width <= MAX_SHEET_CELLS:
        return {}
    errors, height, width = {}, 0, 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}c") and len(element) and "r" in element.attrib:
            row, column = _place(element.attrib["r"])
            height, width = max(height, row), max(width, column)
            if element.get("t") == "e" and (error := element.findtext("{*}v")):
                errors[row, column] = error
        elif element.tag.endswith("}row"):
            element.clear()
    if height * width > MAX_SHEET_CELLS:
        raise InputError(
            f"{name} reaches row {height:,} and column {width:,}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell, or save the table as CSV."
        )
    return errors


def _place(reference: str) -> tuple[int, int]:
    """Return the row and column of a reference such as AB12, counting from 1."""
    letters = reference.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(reference[len(letters) :]), column
