"""What one cell says about one of a model's inputs, and whether it can be believed."""

import math
import re
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.features.encoding import levels_in
from sinepost.features.inputs import Input
from sinepost.features.terms import LARGEST
from sinepost.readers.cells import matches
from sinepost.readers.convert import is_numeric
from sinepost.readers.items import JOINER, items_of
from sinepost.readers.labels import category_label, folded
from sinepost.readers.numbers import FLAGS
from sinepost.readers.separately import Numbers, each_flag, each_number, each_time_of_day
from sinepost.readers.text import MISSING_MARKERS, tidy
from sinepost.readers.typed_files import mixed_cells

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_ROUNDED_CODE = re.compile(r"-?\d[.,]\d+[eE]\+\d+")  # by a spreadsheet
_USUAL_MARKERS = frozenset(["", *map(folded, MISSING_MARKERS)])
_LONGEST_CODE = 1e6  # that single precision holds exactly
_BEYOND_A_LIMIT = r"^[<>≤≥]=?\s*"


class Status(IntEnum):
    FINE = 0
    MISSING = 1
    UNSEEN = 2
    PARTLY_UNSEEN = 3
    UNUSUAL = 4
    BLANKED = 5
    UNCHECKED = 6
    IMPOSSIBLE = 7
    UNREADABLE = 8
    OUTSIDE = 9
    POPULATION_UNKNOWN = 10


class Spelling(NamedTuple):
    """What is known of how a file is written."""

    decimal_mark: str | None = None
    semicolons: bool = False
    use_offsets: bool = True
    missing: tuple[str, ...] = ()


class NumberReader:
    """Reads a number, a yes or no, or a time of day."""

    def __init__(self, entry: Input, spelling: Spelling) -> None:
        self._entry, self._spelling = entry, spelling
        self._markers = [*MISSING_MARKERS, *entry.missing_codes, *spelling.missing]
        self._codes = []
        for marker in (*entry.missing_codes, *spelling.missing):
            with suppress(ValueError):  # So that 99 also stands for 99.0.
                self._codes.append(float(marker))
        low, high = np.clip(entry.possible or (-LARGEST, LARGEST), -LARGEST, LARGEST)
        self._possible = (low, high)
        usual = np.clip(entry.seen or (entry.median_at_least or low, high), low, high)
        # The status of a number is that of the stretch that it falls in. NaN sorts last.
        if entry.indicator:
            edges = [0, math.nextafter(0, 1), 1, math.nextafter(1, 2)]
            between = [Status.FINE, Status.IMPOSSIBLE, Status.FINE]
        else:
            edges = [low, usual[0], math.nextafter(usual[1], np.inf), math.nextafter(high, np.inf)]
            between = [Status.UNUSUAL, Status.FINE, Status.UNUSUAL]
        blank = Status.FINE if entry.blank_means_none else Status.MISSING
        self._edges = np.array([*edges, np.nan])
        self._statuses = np.array([Status.IMPOSSIBLE, *between, Status.IMPOSSIBLE, blank], np.int8)

    def many(self, cells: pa.Array) -> tuple[Numbers, NDArray[np.int8]]:
        typed = pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type)
        if typed and self._entry.kind == "number":
            numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            unreadable = np.zeros(len(numbers), bool)
        else:
            text = tidy(cells, self._markers)
            numbers = self._parse(text, written=not is_numeric(cells))
            unreadable = np.isnan(numbers) & np.asarray(text.is_valid())
        numbers = np.where(np.isin(numbers, self._codes), np.nan, numbers)
        status = self._statuses[self._edges.searchsorted(numbers, "right")]
        status[unreadable] = Status.UNREADABLE
        return np.where(status == Status.IMPOSSIBLE, np.nan, numbers), status

    def one(self, cell: Any) -> tuple[float, int]:
        """As `many`, but quick for the usual cell."""
        cell = _plain(cell)
        if isinstance(cell, str) and cell not in self._markers and not self._spelling.decimal_mark:
            plain = FLAGS.get(cell.lower(), cell) if self._entry.indicator else cell
            cell = float(plain) if _PLAIN_NUMBER.fullmatch(plain) else cell
        if cell is None:
            return math.nan, self._statuses[-1]
        if isinstance(cell, float | int) and self._entry.kind == "number":
            number = math.nan if cell in self._codes else float(cell)
            status = self._statuses[self._edges.searchsorted(number, "right")]
            if self._entry.indicator or not isinstance(cell, bool):
                return math.nan if int(status) == Status.IMPOSSIBLE else number, status
        text = mixed_cells([cell], "number" if self._entry.kind == "number" else "time")
        numbers, statuses = self.many(text)
        return numbers[0], statuses[0]

    def _parse(self, text: pa.Array, written: bool) -> Numbers:
        entry, spelling = self._entry, self._spelling
        if entry.kind == "time":
            return each_time_of_day(text, spelling.use_offsets)
        share: Any = 1.0
        if entry.below_limit:
            share = np.where(matches(text, "[<≤].*") & (entry.below_limit == "half"), 0.5, 1.0)
            text = pc.replace_substring_regex(text, _BEYOND_A_LIMIT, "")
        mark = spelling.decimal_mark if written else "point"
        numbers = share * each_number(text, mark, spelling.semicolons, self._possible)
        return np.where(np.isnan(numbers), each_flag(text), numbers) if entry.indicator else numbers


class LevelReader:
    """Reads a category, or a list. Whether N is "no" or a letter is settled by the levels."""

    def __init__(self, entry: Input, spelling: Spelling) -> None:
        self._entry = entry
        self._levels = frozenset(entry.levels)
        self._aliases = {folded(alias): level for alias, level in entry.aliases.items()}
        declared = {folded(marker) for marker in (*entry.missing_codes, *spelling.missing)}
        declared |= {f"{marker}.0" for marker in declared if marker.lstrip("-").isdigit()}
        self._markers = declared | (_USUAL_MARKERS - self._levels)

    def many(self, cells: pa.Array) -> tuple[pd.Categorical, NDArray[np.int8]]:
        read = [_read_level(self, text or "") for text in tidy(cells, ()).to_pylist()]
        codes, labels = pd.factorize(np.array([label for label, _ in read], object))
        return (
            pd.Categorical.from_codes(codes, pd.Index(labels, dtype=object), validate=False),
            np.array([status for _, status in read], np.int8),
        )

    def one(self, cell: Any) -> tuple[str | None, int]:
        """As `many`, but quick for the usual cell."""
        if (cell := _plain(cell)) is None:
            return _read_level(self, "")
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < _LONGEST_CODE:
            cell = int(cell)
        if isinstance(cell, int) or (isinstance(cell, str) and cell[:1] not in "=' "):
            return _read_level(self, str(cell))
        return _read_level(self, tidy(mixed_cells([cell], "category"), ())[0].as_py() or "")

    def read(self, text: str) -> tuple[str | None, int]:
        entry, label = self._entry, None
        if folded(text) in self._markers:
            pass
        elif _ROUNDED_CODE.fullmatch(text):
            return None, Status.UNREADABLE
        elif entry.kind == "multiple":
            items = {self._aliases.get(item, item) for item in items_of(text, entry.icd10)}
            label = JOINER.join(sorted(items)) or None
        else:
            label = self._aliases.get(folded(text)) or category_label(text, self._levels)
        if label is None:
            return None, Status.FINE if entry.blank_means_none else Status.MISSING
        known = [level in self._levels for level in levels_in(label, entry)]
        if all(known):
            return label, Status.FINE
        return label, Status.PARTLY_UNSEEN if any(known) else Status.UNSEEN


# Each batch of a file repeats the last one's spellings.
_read_level = lru_cache(maxsize=1 << 16)(LevelReader.read)


def _plain(cell: Any) -> Any:
    """Return one of Python's own values in place of NumPy's, and None for any blank."""
    if isinstance(cell, np.float32):
        cell = float(str(cell))  # 36.6, not 36.599998
    elif isinstance(cell, np.float64 | np.int64 | np.bool_):
        cell = cell.item()
    elif isinstance(cell, int) and abs(cell) > LARGEST:
        cell = math.inf
    is_blank = cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell))
    return None if is_blank else cell
