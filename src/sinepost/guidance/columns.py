"""What a column seems to hold, judged from all its values and its name."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.guidance import names
from sinepost.readers.cells import BadValues, matches
from sinepost.readers.labels import column_labels
from sinepost.readers.numbers import read_flags, read_numbers
from sinepost.readers.table import MAX_LEVELS, Table
from sinepost.readers.times import read_datetimes, read_times_of_day
from sinepost.study.predictors import PredictorKind

MOST_LEVELS_PROPOSED = 2_000
MOST_NUMBERED_LEVELS = 7
# With fewer rows, a measurement or a category may well differ in every one.
ROWS_TO_SHOW_AN_ID = 30
_DATES_TRIED = 500
_DAY_NUMBERS = (36_526, 54_789)  # a spreadsheet's for the years 2000 to 2049
_STRAY_SHARE = 0.02
_MOST_BANDS = 12
_WITH_UNIT = r"[£$€] ?-?[\d.,]+|-?[\d.,]+ ?[^\d\s.,][^\d]{0,7}"
_LIMIT = r"[<>≤≥]=? ?-?[\d.,]+|[\d.,]+ ?\+"

EMPTY = "Always blank"
CONSTANT = "The same in every row"
DATE = "Dates or times"
ID = "Ids, or details that identify a person"
FREE_TEXT = "Free text, or too many different values for a category"
WITH_UNITS = "Numbers with a unit in the cell; remove the unit to use them"
UNLISTABLE = "A name that is repeated, or is not in every file"

Reader = Callable[[pa.Array], NDArray[Any]]


@dataclass(frozen=True)
class Reading:
    """A predictor's kind and any doubt about it; or no kind, and why it is left out."""

    kind: PredictorKind | None
    remark: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    cells: pd.Categorical
    """As they are spelt."""

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return self.cells.codes >= 0

    @cached_property
    def levels(self) -> pd.Series:
        """Row for row, as a category would be read."""
        if len(self.cells.categories) > MAX_LEVELS:
            return pd.Series(self.cells)
        codes, labels = pd.factorize(pd.Index(column_labels(self.cells.categories.tolist())))
        return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[self.cells.codes], labels))

    @property
    def level_count(self) -> int:
        return len(self.levels.cat.categories)

    @property
    def numbers(self) -> pd.Series:
        """Row for row, and blank where a cell is not a number."""
        return pd.Series(np.append(self._numbers, np.nan)[self.cells.codes])

    @cached_property
    def flags(self) -> pd.Series | None:
        """Row for row, if the column holds both yes and no and hardly anything else."""
        answers = np.append(_what_can_be_read(self._text, read_flags), np.nan)[self.cells.codes]
        yes, no = (answers == 1).sum(), (answers == 0).sum()
        nearly_all = yes + no >= (1 - _STRAY_SHARE) * self.filled.sum()
        return pd.Series(answers) if yes and no and nearly_all else None

    @cached_property
    def reading(self) -> Reading:
        if not self.filled.any():
            return Reading(None, EMPTY)
        if self.level_count == 1 and self.filled.all():
            return Reading(None, CONSTANT)
        if self.level_count <= 2 and self.flags is not None:
            return Reading("category")
        if names.suggests(self.name, f"{names.ID}|{names.PERSONAL}"):
            return Reading(None, ID)
        if self.holds_dates or self._mostly(_clock_times) or names.suggests(self.name, names.DATE):
            return Reading(None, DATE)
        not_numbers = int((self.numbers.isna() & self.filled).sum())
        limits = int(np.append(matches(self._text, _LIMIT), False)[self.cells.codes].sum())
        # A few such levels are bands; among many numbers they are a laboratory's "<5".
        if limits > not_numbers / 2 and self.level_count > _MOST_BANDS:
            doubt = f"a limit such as <5 in {limits:,} of its rows; put a number in its place"
            return Reading("number", doubt)
        if not_numbers > 0.1 * self.filled.sum():
            return self._as_text()
        reading = self._as_numbers()
        if reading.kind == "number" and not_numbers:
            return Reading(
                "number", f"text in {not_numbers:,} of its rows; list it under `missing`"
            )
        return reading

    @cached_property
    def holds_dates(self) -> bool:
        return self._mostly(_dates)

    @property
    def _has_unit(self) -> bool:
        """Whether many different numbers have the same sign or unit, as in 36.6 C."""
        if self.level_count <= _MOST_BANDS or matches(self._text, _WITH_UNIT).mean() < 0.9:
            return False
        return len(pc.replace_substring_regex(self._text, r"[-\d\s.,]", "").unique()) <= 2

    def _as_text(self) -> Reading:
        if self._has_unit:
            return Reading(None, WITH_UNITS)
        if self._distinct_share > 0.5:
            spaced = matches(self._text, r"(?s).*\s.*").mean() > 0.5
            return Reading(None, FREE_TEXT if spaced else ID)
        if self.level_count > MOST_LEVELS_PROPOSED:
            return Reading(None, FREE_TEXT)
        return Reading("category")

    def _as_numbers(self) -> Reading:
        values = np.unique(self._numbers[~np.isnan(self._numbers)])
        if len(values) <= 2 and not names.suggests(self.name, names.QUANTITY):
            return Reading("category")
        if (
            values[0] >= _DAY_NUMBERS[0]
            and values[-1] <= _DAY_NUMBERS[1]
            and len(values) > _MOST_BANDS
        ):
            return Reading(None, DATE)
        if (values != np.round(values)).any():
            return Reading("number")
        long = np.median(np.abs(values)) >= 1e6
        if self._distinct_share > 0.95 or (long and len(values) > MOST_LEVELS_PROPOSED):
            return Reading(None, ID)
        coded = long or matches(self._text, r"0\d+").any() or names.suggests(self.name, names.CODE)
        if coded:
            reading = self._as_text()
            return Reading("category", "numbers that look like codes") if reading.kind else reading
        if len(values) <= MOST_NUMBERED_LEVELS and not names.suggests(self.name, names.QUANTITY):
            return Reading("category", f"{len(values)} whole numbers; numeric if they are amounts")
        return Reading("number")

    @property
    def _distinct_share(self) -> float:
        return self.level_count / max(int(self.filled.sum()), ROWS_TO_SHOW_AN_ID)

    @cached_property
    def _text(self) -> pa.Array:
        return pa.array(self.cells.categories.array).cast(pa.string())

    @cached_property
    def _numbers(self) -> NDArray[np.float64]:
        """For each spelling. Which mark is the decimal one matters little to a column's kind."""
        return _what_can_be_read(
            self._text, lambda text: read_numbers(text, None, lambda: "point", semicolons=False)
        )

    def _mostly(self, read: Reader) -> bool:
        """Whether most spellings are such dates or times. Trying a spread of them is enough."""
        if (np.abs(self._numbers) < _DAY_NUMBERS[0]).all():
            return False  # Most columns are measurements, and dates are slow to try.
        text = self._text[:: len(self._text) // _DATES_TRIED + 1]
        return len(text) > 0 and bool(pd.notna(_what_can_be_read(text, read)).mean() > 0.5)


def survey(table: Table, wanted: Collection[str]) -> dict[str, Column]:
    """Read columns in one pass. One that a study could not name is left out."""
    return {name: Column(name, cells) for name, cells in table.read_spellings(wanted).items()}


def _what_can_be_read(text: pa.Array, read: Reader) -> NDArray[Any]:
    """Blank whatever the reader refuses, for one reason after another."""
    while True:
        try:
            return read(text)
        except BadValues as bad:
            text = _without(text, bad.which)


def _without(text: pa.Array, unwanted: NDArray[np.bool_]) -> pa.Array:
    return text.take(pa.array(np.arange(len(text)), mask=unwanted))


def _dates(text: pa.Array) -> NDArray[np.datetime64]:
    return read_datetimes(text, None, lambda: "day_first", use_offsets=False).clock


def _clock_times(text: pa.Array) -> NDArray[np.timedelta64]:
    """Without a colon, most small numbers would pass for times."""
    return read_times_of_day(_without(text, ~matches(text, r".*\d:\d\d.*")), use_offsets=False)
