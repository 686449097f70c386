"""Telling a file's format from its first bytes and its name."""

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
            signature = file.read(11)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the file's path.") from None
    suffix = path.suffix.lower()
    if signature.startswith(b"PAR1\x15") or suffix == ".parquet":
        return ParquetFile(path, name)
    if signature == b"<stata_dta>" or suffix == ".dta":
        return StataFile(path, name)
    # Some systems export plain text under the name .xls.
    is_binary = signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if is_binary and suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return Sheet(path, name, known_columns, settings.sheet)
    return DelimitedFile(path, name, known_columns, settings.quoted)


def has_semicolons(source: Source) -> bool:
    return isinstance(source, DelimitedFile) and source.separator == ";"
