"""A model's inputs, read from a table or from one patient's answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.features.answers import LevelReader, NumberReader, Spelling, Status
from sinepost.features.inputs import Input, PopulationCriterion
from sinepost.features.terms import LARGEST
from sinepost.readers.labels import category_label, folded
from sinepost.readers.table import Kind, Table
from sinepost.study.files import TableFormat

_ENOUGH_FOR_A_MEDIAN = 20
_TROPONIN_I = re.compile(r"(?:troponin|trop|tn)[\W_]*i(?![a-z])", re.IGNORECASE)

# What a cell's status means when its column only says who is in the population.
_OF_A_CRITERION = np.full(len(Status), Status.POPULATION_UNKNOWN, np.int8)
_OF_A_CRITERION[[Status.FINE, Status.UNUSUAL]] = Status.FINE
_OF_A_CRITERION[[Status.UNSEEN, Status.IMPOSSIBLE]] = Status.OUTSIDE


@dataclass(frozen=True)
class Readings:
    predictors: pd.DataFrame | dict[str, Any]
    """As a cohort's, or one patient's values. What is impossible or unreadable is blank."""
    status: NDArray[np.int8]
    """A row for each input and then each criterion of the population; a column a patient.
    A raw extract has one row more, for its records' dates and times."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        assert isinstance(self.predictors, pd.DataFrame)
        return type(self)(self.predictors.take(rows).reset_index(drop=True), self.status[:, rows])


class InputReader:
    def __init__(
        self,
        inputs: Sequence[Input],
        population: Sequence[PopulationCriterion] = (),
        columns: Mapping[str, str] | None = None,
    ) -> None:
        """`columns` gives the table's name for any input that it names differently."""
        self.inputs = inputs
        self._entries = [*inputs, *(_as_input(criterion, inputs) for criterion in population)]
        renamed = {folded(name): column for name, column in (columns or {}).items()}
        names = [entry.name for entry in self._entries]
        if unknown := renamed.keys() - set(map(folded, names)):
            raise InputError(
                f"The model has no input {min(unknown)!r} to give a column to. It has "
                f"{', '.join(dict.fromkeys(names))}."
            )
        self.columns = [renamed.get(folded(name), name) for name in names]
        """The table's column for each input, and then for each criterion."""
        for name, column in renamed.items():
            if "troponin_t" in name and _TROPONIN_I.search(column):
                raise InputError(
                    f"{column!r} is troponin I, and the model takes troponin T. One cannot be "
                    "converted to the other."
                )
        self._readers = self._make_readers(TableFormat(), semicolons=False)

    def batches(self, table: Table, keep: bool = False) -> Iterator[tuple[Readings, list[Any]]]:
        """Stream a table. With `keep`, each batch comes with all of its columns, as written."""
        kinds: dict[str, Kind] = {}
        for at, (entry, column) in enumerate(zip(self._entries, self.columns, strict=True)):
            if at < len(self.inputs) or table.find(column):
                kinds.setdefault(column, "number" if entry.kind == "number" else "category")
        readers = self._make_readers(table.settings, table.has_semicolons)
        for count, named, written in table.batches(kinds, keep):
            yield self._read_batch(readers, named, count, table), written

    def read(self, table: Table) -> Readings:
        parts = [readings for readings, _ in self.batches(table)]
        return Readings(
            pd.concat([part.predictors for part in parts], ignore_index=True),
            np.concatenate([part.status for part in parts], axis=1),
        )

    def read_one(self, patient: Mapping[str, Any]) -> Readings:
        if not all(column in patient for column in self.columns):
            patient = self._by_our_names(patient)
        values: dict[str, Any] = {}
        status: list[int] = []
        for entry, column, reader in zip(self._entries, self.columns, self._readers, strict=True):
            if column not in patient:
                status.append(Status.UNCHECKED)
                continue
            value, found = reader.one(patient[column])
            is_input = len(status) < len(self.inputs)
            status.append(found if is_input else _OF_A_CRITERION[found])
            values.setdefault(entry.name, value)
        return Readings(values, np.array(status, np.int8)[:, None])

    def _by_our_names(self, patient: Mapping[str, Any]) -> dict[str, Any]:
        given = {folded(str(name)): cell for name, cell in patient.items()}
        found = {name: given[key] for name in self.columns if (key := folded(name)) in given}
        if absent := [name for name in self.columns[: len(self.inputs)] if name not in found]:
            raise InputError(
                f"The patient has no {', '.join(map(repr, absent))}. Give every input, with None "
                "for one that was not measured."
            )
        return found

    def _make_readers(
        self, settings: TableFormat, semicolons: bool
    ) -> list[NumberReader | LevelReader]:
        own = {folded(column): markers for column, markers in settings.missing_in.items()}
        readers: list[NumberReader | LevelReader] = []
        for entry, column in zip(self._entries, self.columns, strict=True):
            missing = (*settings.missing, *own.get(folded(column), ()))
            offsets = settings.utc_offsets == "apply"
            spelling = Spelling(settings.decimal_mark, semicolons, offsets, missing)
            readers.append((LevelReader if entry.has_levels else NumberReader)(entry, spelling))
        return readers

    def _read_batch(
        self,
        readers: Sequence[NumberReader | LevelReader],
        named: Mapping[str, pa.DictionaryArray],
        count: int,
        table: Table,
    ) -> Readings:
        predictors = {}
        status = np.full((len(readers), count), Status.UNCHECKED, np.int8)
        for at, (entry, column) in enumerate(zip(self._entries, self.columns, strict=True)):
            if column not in named:
                continue
            different = named[column].dictionary
            codes = named[column].indices.fill_null(len(different)).to_numpy().astype(np.intp)
            try:
                values, found = readers[at].many(
                    pa.concat_arrays([different, pa.nulls(1, different.type)])
                )
            except pa.ArrowException:
                raise InputError(table.unreadable(column)) from None
            if at < len(self.inputs):
                predictors[entry.name], status[at] = values.take(codes), found.take(codes)
                _require_the_unit(entry, predictors[entry.name], table, column)
            else:
                status[at] = _OF_A_CRITERION[found].take(codes)
        return Readings(pd.DataFrame(predictors, index=pd.RangeIndex(count), copy=False), status)


def _as_input(criterion: PopulationCriterion, inputs: Sequence[Input]) -> Input:
    """Return an input for which all that is outside the population is unseen or impossible."""
    same = next((entry for entry in inputs if folded(entry.name) == folded(criterion.column)), None)
    name, codes = criterion.column, (same or criterion).missing_codes
    if criterion.values is not None:
        levels = {category_label(value, same.levels if same else ()) for value in criterion.values}
        return Input(name=name, kind="category", levels=tuple(levels), missing_codes=codes)
    low = -LARGEST if criterion.min is None else criterion.min
    high = LARGEST if criterion.max is None else criterion.max
    rule = same.below_limit if same else None
    return Input(
        name=name,
        kind="number",
        possible=(min(low, high), high),
        below_limit=rule,
        missing_codes=codes,
    )


def _require_the_unit(entry: Input, values: Any, table: Table, column: str) -> None:
    if entry.median_at_least is None or entry.has_levels:
        return
    measured = values[values > 0]
    if len(measured) >= _ENOUGH_FOR_A_MEDIAN and np.median(measured) < entry.median_at_least:
        raise InputError(
            f"{table.name}, column {column!r}: most values are under {entry.median_at_least:g}, so "
            f"they cannot be in {entry.unit or 'the unit that the model takes'}. Convert them."
        )
