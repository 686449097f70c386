"""Telling a file's format from its name."""

from collections.abc import Collection
from pathlib import Path

from sinepost.errors import InputError
from sinepost.readers.delimited import DelimitedFile
from sinepost.readers.excel import Sheet
from sinepost.readers.source import Source
from sinepost.readers.typed_files import ParquetFile, StataFile
from sinepost.study.files import TableFormat


def open_source(
    path: Path, name: str, settings: TableFormat, known_columns: Collection[str]
) -> Source:
    try:
        with path.open("rb") as file:
            opening = file.read(4)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the file's path.") from None
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return ParquetFile(path, name)
        case ".dta":
            return StataFile(path, name)
        case ".xlsx" | ".xlsm":
            return Sheet(path, name, known_columns, settings.sheet)
        # Some systems export plain text under the name .xls.
        case ".xls" | ".xlsb" | ".ods" if opening in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise InputError(
                f"{name} is a kind of workbook that is not read. Save it as .xlsx or CSV."
            )
    return DelimitedFile(path, name, known_columns, settings.quoted)


def has_semicolons(source: Source) -> bool:
    return isinstance(source, DelimitedFile) and source.separator == ";"
