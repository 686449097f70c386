"""Users' files as typed tables."""

from collections.abc import Collection, Mapping
from typing import Literal

import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.labels import category_label, folded
from sinepost.study.files import TableFile

Kind = Literal[
    "text",
    "code",
    "category",
    "number",
    "coded_number",
    "flag",
    "datetime",
    "instant",
    "date",
    "time",
]


def offset_column(name: str) -> str:
    return f"{name} (UTC offset)"


class Table:
    def __init__(self, cells: pd.DataFrame, name: str) -> None:
        self._cells = cells
        self.name = name
        self.columns: list[str] = list(cells.columns)

    def find(self, name: str) -> str | None:
        return next((column for column in self.columns if folded(column) == folded(name)), None)

    def read(self, kinds: Mapping[str, Kind]) -> pd.DataFrame:
        if absent := [name for name in kinds if self.find(name) is None]:
            raise InputError(*(f"{self.name} has no column {name!r}." for name in absent))
        columns = {}
        for name, kind in kinds.items():
            text = self._cells[self.find(name)].str.strip()
            columns[name] = _convert(text.mask(text.isin(["", "NA", "NULL"])), kind)
            if kind == "instant":
                columns[offset_column(name)] = pd.Series(index=text.index, dtype="m8[us]")
        return pd.DataFrame(columns)

    def read_all_text(self) -> pd.DataFrame:
        return self._cells.copy()

    def locate(self, position: int) -> str:
        return f"{self.name}, row {position + 2}"


def _convert(text: pd.Series, kind: Kind) -> pd.Series:
    if kind in ("text", "code"):
        return text if kind == "text" else text.str.upper()
    if kind in ("category", "flag"):
        labels = text.map(category_label, na_action="ignore").astype("str")
        return labels.astype("category" if kind == "category" else "float64")
    if kind in ("number", "coded_number"):
        return text.astype("float64").astype("float64" if kind == "number" else "category")
    if kind == "time":
        return pd.to_timedelta(text)
    return pd.to_datetime(text, format="ISO8601", utc=True).dt.tz_localize(None)


def open_table(source: TableFile, known_columns: Collection[str]) -> Table:
    frames = [
        pd.read_parquet(path).astype("str")
        if path.suffix == ".parquet"
        else pd.read_csv(path, dtype="str", keep_default_na=False, sep=None, engine="python")
        for path in source.file
    ]
    return Table(pd.concat(frames, ignore_index=True), source.file[0].name)


def table_of_frame(frame: pd.DataFrame, name: str) -> Table:
    return Table(frame.astype("str").reset_index(drop=True), name)
