"""From the different values in a file's columns to typed columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.readers import numbers, times
from sinepost.readers.cells import BadValues, Cells, Unsettled, code_type, spread
from sinepost.readers.items import JOINER, items_of
from sinepost.readers.labels import column_labels, folded
from sinepost.readers.separately import each_number
from sinepost.readers.source import DATE_KINDS, NUMBER_KINDS, Kind
from sinepost.readers.text import MISSING_MARKERS, exact_codes, exact_ids, tidy, upper_codes
from sinepost.study.files import TableFormat

_TEXT_KINDS = ("text", "code", "category", "multiple", "icd10")


class Converter:
    """Reads one file's values. Where a column is ambiguous, the others may settle it."""

    def __init__(
        self,
        columns: Mapping[str, Cells],
        kinds: Mapping[str, Kind],
        settings: TableFormat,
        semicolons: bool,
    ) -> None:
        self._columns = columns
        self._kinds = kinds
        self._settings = settings
        self._semicolons = semicolons

    def convert(self, name: str) -> Any:
        """Return a result for each of a column's different values, or raise `BadValues`."""
        use_offsets = self._settings.utc_offsets == "apply"
        match self._kinds[name]:
            case "text":
                return exact_ids(self._text(name))
            case "code":
                return upper_codes(exact_ids(self._text(name)))
            case "category" | "multiple" | "icd10":
                return exact_codes(self._text(name))
            case "number" | "coded_number":
                return self._numbers(name)
            case "flag":
                return numbers.read_flags(self._text(name))
            case "time":
                return times.read_times_of_day(self._text(name), use_offsets)
            case "datetime" | "instant":
                order = self._settings.date_order
                return times.read_datetimes(
                    self._text(name), order, lambda: self._date_order, use_offsets
                )

    def _numbers(self, name: str) -> NDArray[np.float64]:
        values = self._parse_numbers(name)
        for marker in self._declared_markers(name):
            with suppress(ValueError):  # So that 99 also stands for 99.0.
                values[values == float(marker)] = np.nan
        return values

    def _parse_numbers(self, name: str) -> NDArray[np.float64]:
        if is_numeric(values := self._columns[name].values):
            return numbers.finite(values)
        mark = self._settings.decimal_mark
        return numbers.read_numbers(
            self._text(name), mark, lambda: self._decimal_mark, self._semicolons
        )

    def _text(self, name: str) -> pa.Array:
        markers = set(map(folded, MISSING_MARKERS))
        if self._kinds[name] in _TEXT_KINDS:
            markers -= set(map(folded, self._settings.not_missing))
        declared = self._declared_markers(name)
        as_floats = [f"{marker}.0" for marker in declared if marker.lstrip("-").isdigit()]
        return tidy(self._columns[name].values, [*markers, *declared, *as_floats])

    def _declared_markers(self, name: str) -> list[str]:
        by_column = self._settings.missing_in
        own = [by_column[column] for column in by_column if folded(column) == folded(name)]
        return [marker for markers in (self._settings.missing, *own) for marker in markers]

    @cached_property
    def _decimal_mark(self) -> str | None:
        return self._agreed(NUMBER_KINDS, numbers.decimal_marks_shown)

    @cached_property
    def _date_order(self) -> str | None:
        return self._agreed(DATE_KINDS, times.date_orders_shown)

    def _agreed(self, kinds: Collection[str], shown: Callable[[pa.Array], set[str]]) -> str | None:
        conventions: set[str] = set()
        for name, cells in self._columns.items():
            if self._kinds[name] in kinds and not is_numeric(cells.values):
                conventions |= shown(self._text(name))
        return conventions.pop() if len(conventions) == 1 else None


class LenientConverter(Converter):
    """For scoring: a number, flag or time that cannot be read is blank. Only a fault of a
    whole column is an error."""

    @cached_property
    def blanked(self) -> dict[str, NDArray[np.bool_]]:
        """For each column, which of its different values were left blank."""
        return {name: np.zeros(len(cells.values), bool) for name, cells in self._columns.items()}

    def convert(self, name: str) -> Any:
        while True:
            try:
                return super().convert(name)
            except BadValues as bad:
                every_value = 1 < bad.which.sum() == len(self._text(name).drop_null())
                if every_value or isinstance(bad, Unsettled) or self._kinds[name] in _TEXT_KINDS:
                    raise
                self.blanked[name] |= bad.which

    def _parse_numbers(self, name: str) -> NDArray[np.float64]:
        mark = "point" if is_numeric(self._columns[name].values) else self._settings.decimal_mark
        text = self._text(name)
        values = each_number(text, mark, self._semicolons, (-np.inf, np.inf))
        self.blanked[name] |= np.isnan(values) & np.asarray(text.is_valid())
        return values

    def _text(self, name: str) -> pa.Array:
        return pc.if_else(self.blanked[name], None, super()._text(name))


def is_numeric(values: pa.Array) -> bool:
    kind = values.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def build_column(kind: Kind, files: Sequence[Cells], converted: Sequence[Any]) -> Any:
    """Return a whole column, given the converted values of each of its files."""
    match kind:
        case "text" | "code":
            text = pa.concat_arrays([part.cast(pa.large_string()) for part in converted])
            places = spread(files, np.arange(len(text)), -1)
            return pd.array(text.take(pa.array(places, mask=places < 0)), dtype="str")
        case "category":
            spellings = [text or "" for part in converted for text in part.to_pylist()]
            labels = [label or None for label in column_labels(spellings)]
            return categorical(files, pd.Index(labels, dtype="str"))
        case "multiple" | "icd10":
            spellings = [text or "" for part in converted for text in part.to_pylist()]
            labels = [JOINER.join(items_of(text, kind == "icd10")) or None for text in spellings]
            return categorical(files, pd.Index(labels, dtype="str")).astype("str")
        case "coded_number":
            return categorical(files, pd.Index(np.concatenate(converted)))
        case "number" | "flag":
            return spread(files, np.concatenate(converted), np.nan)
        case "time":
            return spread(files, np.concatenate(converted), "NaT")
        case "datetime" | "instant":
            return spread(files, np.concatenate([part.clock for part in converted]), "NaT")


def build_offsets(files: Sequence[Cells], converted: Sequence[times.Times]) -> NDArray[Any]:
    return spread(files, np.concatenate([part.offset for part in converted]), "NaT")


def categorical(files: Sequence[Cells], values: pd.Index) -> pd.Categorical:
    codes, levels = values.factorize(sort=True)
    codes = spread(files, codes.astype(code_type(len(levels))), -1)
    return pd.Categorical.from_codes(codes, levels, validate=False)
