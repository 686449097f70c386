"""The release folder: its files and manifest, and reading them back exactly."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import csv
from pydantic import BaseModel

from sinepost.errors import InputError
from sinepost.readers.writing import write_csv
from sinepost.study.release import Profile

MANIFEST = "manifest.json"
ACCOUNT = "account.json"

Kind = Literal["text", "count", "number", "flag"]
_ARROW = {"text": pa.string(), "count": pa.int64(), "number": pa.float64(), "flag": pa.bool_()}
_KINDS: dict[str, Kind] = {"O": "text", "i": "count", "f": "number", "b": "flag"}


class Entry(BaseModel):
    file: str
    description: str
    size: int
    sha256: str
    table: str | None = None
    """As `stage/name`."""
    rows: int | None = None
    columns: dict[str, Kind] | None = None


class Manifest(BaseModel):
    status: str
    profile: str
    rules: list[str]
    files: list[Entry]
    withheld: dict[str, str]


class Released(NamedTuple):
    tables: dict[str, pd.DataFrame]
    account: dict[str, Any]


class Folder:
    """Gathers a release's files in memory."""

    def __init__(self, profile: Profile, withheld: Mapping[str, str]) -> None:
        self._most_bytes = profile.most_bytes
        self._withheld = dict(withheld)
        self._files: dict[str, bytes] = {}
        self._entries: list[Entry] = []

    def add(self, file: str, description: str, content: bytes, **details: Any) -> None:
        if self._most_bytes and len(content) > self._most_bytes:
            self._withheld[file] = f"it is over the profile's {self._most_bytes:,} bytes"
            return
        self._files[file] = content
        facts: dict[str, Any] = {
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }
        self._entries.append(Entry(file=file, description=description, **facts | details))

    def add_table(self, name: str, description: str, table: pd.DataFrame) -> None:
        # The writer puts an apostrophe before a formula, so a real one must be told from that.
        doubled = {
            c: table[c].str.replace(r"^'", "''", regex=True) for c in table.select_dtypes("str")
        }
        self.add(
            f"tables/{name.replace('/', '-')}.csv",
            description,
            csv_bytes(table.assign(**doubled)),
            table=name,
            rows=len(table),
            columns={column: _KINDS[values.dtype.kind] for column, values in table.items()},
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables as they will be read outside."""
        return {e.table: _parse(self._files[e.file], e) for e in self._entries if e.table}

    def finish(self, account: dict[str, Any]) -> dict[str, bytes]:
        about = "The study's title, methods, software versions and the checksums of its data files."
        self.add(ACCOUNT, about, json.dumps(account, indent=1, ensure_ascii=False).encode())
        manifest = Manifest(**account["release"], files=self._entries, withheld=self._withheld)
        return self._files | {
            MANIFEST: manifest.model_dump_json(indent=1, exclude_none=True).encode()
        }


def csv_bytes(table: pd.DataFrame) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_csv(table, path := Path(folder, "table.csv"))
        return path.read_bytes()


def read_release(folder: Path) -> Released:
    """Read a release's tables and account, checking each against the manifest."""
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        raise InputError(
            f"{folder} is not a release: it has no readable {MANIFEST} of one. "
            "Give the folder results/<name>/release, or a copy of it."
        ) from None
    needed = [entry for entry in manifest.files if entry.table or entry.file == ACCOUNT]
    contents, problems = {}, []
    for entry in needed:
        path = folder / entry.file
        if not (path.resolve().is_relative_to(folder.resolve()) and path.is_file()):
            problems.append(
                f"{path} is missing. If it was refused, remove its entry from {MANIFEST}."
            )
            continue
        contents[entry.file] = path.read_bytes()
        if hashlib.sha256(contents[entry.file]).hexdigest() != entry.sha256:
            problems.append(
                f"{path} has changed since it was released, as saving it from a spreadsheet does. "
                f"Copy it again or, if the change is meant, update its sha256 in {MANIFEST}."
            )
    if problems or ACCOUNT not in contents:
        raise InputError(*problems or [f"{folder / MANIFEST} does not list {ACCOUNT}."])
    try:
        tables = {e.table: _parse(contents[e.file], e) for e in needed if e.table}
        return Released(tables, json.loads(contents[ACCOUNT]))
    except ValueError as error:
        raise InputError(f"A file in {folder} is not as {MANIFEST} describes it: {error}") from None


def _parse(content: bytes, entry: Entry) -> pd.DataFrame:
    types = {column: _ARROW[kind] for column, kind in (entry.columns or {}).items()}
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    ).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)
    return table.assign(**{c: table[c].str.removeprefix("'") for c in table.select_dtypes("str")})
