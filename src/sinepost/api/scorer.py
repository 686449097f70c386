"""One model and one set of options, applied to a table a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sinepost.errors import InputError
from sinepost.features.answers import Status
from sinepost.features.extracts import PreparedExtract, is_raw, prepare_extract
from sinepost.features.reading import InputReader, Readings
from sinepost.models.model_file import ModelFile
from sinepost.models.prediction import added_columns, as_arrow
from sinepost.models.verdicts import Verdicts
from sinepost.readers.labels import folded, folded_names
from sinepost.readers.table import Table, open_table, table_of_frame
from sinepost.readers.writing import csv_header, csv_lines
from sinepost.records.roles import ambulance_names, header_hints
from sinepost.study.extracts import AmbulanceExtract, ChildTable
from sinepost.study.files import TableFile, TableFormat
from sinepost.study.loading import check_settings
from sinepost.workflow.files import replacing

MAX_CONTRIBUTORS = 20
_SPARE_COLUMNS = 50  # Fewer are quicker to read than to drop.
NO_RECORD = "no record id, or the record's rows differ in person or time"

Data: TypeAlias = pd.DataFrame | str | Path
Columns = dict[str, Any]


@dataclass
class Tally:
    """Of rows, or of a raw extract's records."""

    unit: str = "rows"
    scored: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)
    stray_rows: int = 0
    """A raw extract's rows that are part of no usable record."""


class Scorer:
    def __init__(
        self,
        model: ModelFile,
        *,
        contributors: int = 0,
        columns: Mapping[str, str] | None = None,
        children: Data | Sequence[Data] = (),
        any_population: bool = False,
        **reading: Any,
    ) -> None:
        if contributors not in range(MAX_CONTRIBUTORS + 1):
            raise InputError(f"Ask for between 0 and {MAX_CONTRIBUTORS} contributors.")
        self.tally = Tally()
        self._model, self._contributors = model, int(contributors)
        self._children = [children] if isinstance(children, Data) else children
        self._any_population, self._extract = any_population, model.extract
        self._reading: dict[str, Any] = {}
        if reading:
            given = check_settings(TableFormat, reading, source="Options")
            self._reading = given.model_dump(exclude_unset=True)
        self._reader = model.reader
        if columns:
            self._reader = InputReader(model.inputs, model.population, columns)

    def one(self, patient: Mapping[str, Any]) -> Columns:
        if not self._is_simple(tuple(patient)):
            [(columns, _)] = self.batches(self.open(pd.DataFrame([patient])))
            return columns
        readings = self._reader.read_one(patient)
        return added_columns(self._model, readings, self._judge(readings), self._contributors)

    def only_patient(self, frame: pd.DataFrame) -> dict[str, Any] | None:
        """Return a ready table of one row as a mapping, which is far quicker to score."""
        if len(frame) != 1 or not self._is_simple(names := tuple(frame.columns.tolist())):
            return None
        needed = tuple(self._reader.columns[: len(self._model.inputs)])
        if not folded_names(needed) <= folded_names(names):
            return None
        if len(names) > len(needed) + _SPARE_COLUMNS:
            places = _places(names, tuple(self._reader.columns))
            frame, names = frame.take(places, axis=1), tuple(names[at] for at in places)
        # A row of mixed types keeps each cell's own, and is the quicker way to take text.
        row = frame.iloc[0]
        cells = row.to_numpy() if row.dtype == object else frame.to_numpy(dtype=object)[0]
        patient = dict(zip(names, cells.tolist(), strict=True))
        if row.dtype != object:
            for name, dtype in zip(names, frame.dtypes.tolist(), strict=True):
                if dtype.type is np.float32 and patient[name] is not pd.NA:
                    patient[name] = np.float32(patient[name])
        return patient

    def open(self, data: Data) -> Table:
        """A raw extract is read with the study's settings for it."""
        table = self._open(data, TableFormat())
        if self._extract and self._is_raw(table.columns):
            return self._open(data, self._extract)
        if self._children:
            raise InputError(
                "Child tables go with a raw ambulance extract, which has record ids and incident "
                "times, and with a model that was developed from one. Leave them out."
            )
        return table

    def batches(self, table: Table, keep: bool = False) -> Iterator[tuple[Columns, list[Any]]]:
        """Yield the added columns and, with `keep`, the table's own."""
        if not (self._extract and self._is_raw(table.columns)):
            for readings, written in self._reader.batches(table, keep):
                yield self._score(readings), written
            return
        prepared = self._prepare(table, self._extract)
        added = {name: as_arrow(x) for name, x in self._score(prepared.readings).items()}
        self.tally.unit, self.tally.stray_rows = "records", (prepared.record_of_row < 0).sum()
        done = 0
        for count, _, written in table.batches({}, keep):
            records = prepared.record_of_row[done : done + count]
            places, done = pa.array(records, mask=records < 0), done + count
            columns = {name: column.take(places) for name, column in added.items()}
            notes = pc.if_else(records < 0, NO_RECORD, columns["risk_notes"])
            yield columns | {"risk_notes": notes}, written

    def write(self, table: Table, out: Path) -> None:
        """Write the table with its added columns as CSV, whole or not at all."""
        with replacing(out) as partial, partial.open("wb") as file:
            for added, written in self.batches(table, keep=True):
                if not file.tell():
                    require_free(table.header, added, table.name)
                    file.write(csv_header([*table.header, *added]))
                file.write(csv_lines([*written, *map(as_arrow, added.values())]))

    def _is_simple(self, names: tuple[Any, ...]) -> bool:
        """Whether one patient's cells can be read with none of a table's preparation or checks."""
        repeated = len(folded_names(names)) < len(names)
        return not (self._reading or self._children or repeated or self._is_raw(names))

    def _is_raw(self, columns: Iterable[Any]) -> bool:
        return self._extract is not None and is_raw(columns, self._extract)

    def _prepare(self, table: Table, extract: AmbulanceExtract) -> PreparedExtract:
        given, studied = len(self._children), len(extract.children)
        formats = [*extract.children, *[ChildTable(file=[Path()])] * given][:given]
        tables = [table, *map(self._open, self._children, formats)]
        try:
            return prepare_extract(
                self._reader, extract.model_copy(update={"children": formats}), tables
            )
        except InputError as error:
            advice = "It was read as a raw extract, with the study's column names and settings."
            if given < studied:
                advice += f" The study had {studied} child tables. Give each with --child."
            raise InputError(*error.problems, advice) from None

    def _judge(self, readings: Readings) -> Verdicts:
        if not self._any_population:
            for at in range(len(self._model.inputs), len(self._reader.columns)):
                if readings.status[at, :1].tolist() == [Status.UNCHECKED]:
                    raise InputError(
                        f"There is no column {self._reader.columns[at]!r}, which shows whether the "
                        "model is for a patient. Add it or, to score everyone, give "
                        "--any-population (any_population=True in Python)."
                    )
        return self._model.rules.judge(readings.status, self._any_population)

    def _score(self, readings: Readings) -> Columns:
        verdicts = self._judge(readings)
        self.tally.scored += int((~verdicts.refused).sum())
        self.tally.reasons += verdicts.reasons()
        self.tally.warnings += verdicts.warnings()
        return added_columns(self._model, readings, verdicts, self._contributors)

    def _open(self, data: Data, usual: TableFormat) -> Table:
        settings = usual.model_dump(include=set(TableFormat.model_fields))
        if usual.missing_in:  # This file need not have every column that the study's had.
            table = self._open(data, usual.model_copy(update={"missing_in": {}}))
            settings["missing_in"] = {n: x for n, x in usual.missing_in.items() if table.find(n)}
        settings |= self._reading
        if isinstance(data, pd.DataFrame):
            return table_of_frame(data, "the table", TableFormat(**settings))
        roles = ambulance_names(self._extract) if self._extract else {}
        hints = header_hints([self._reader.columns, *roles.values()])
        return open_table(TableFile(file=[Path(data)], **settings), hints)


@lru_cache(maxsize=8)
def _places(names: tuple[Any, ...], wanted: tuple[str, ...]) -> list[int]:
    return [at for at, name in enumerate(names) if folded(str(name)) in folded_names(wanted)]


def require_free(columns: Iterable[Any], added: Iterable[str], table: str) -> None:
    if taken := folded_names(tuple(columns)).intersection(added):
        raise InputError(f"{table} already has a column {min(taken)!r}. Rename or remove it.")
