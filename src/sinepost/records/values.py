"""From a column with many rows a record to one value a record, on integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.readers.items import JOINER, items_of
from sinepost.records.codes import join_rows


@dataclass(frozen=True)
class Values:
    """The cells of a column that are not blank. Most columns of a care record are nearly empty."""

    record: NDArray[np.intp]
    code: NDArray[np.intp]
    levels: pd.Index
    """In sorted order, so the order of rows has no say, and the highest code is the highest."""

    @classmethod
    def of(cls, column: pd.Series, record: NDArray[np.intp]) -> Self:
        """`record` numbers each row's record. Rows of record -1 are left out."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, levels = column.array.codes, column.array.categories
        else:
            codes, levels = pd.factorize(column)
        rows = np.flatnonzero(codes >= 0)
        rows = rows[record[rows] >= 0]
        order = levels.argsort()
        return cls(record[rows], np.argsort(order)[codes[rows]], levels[order])

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """Join one column's values from several tables."""
        if len(parts) == 1:
            return parts[0]
        levels = parts[0].levels.append([part.levels for part in parts[1:]]).unique().sort_values()
        codes = [levels.get_indexer(part.levels)[part.code] for part in parts]
        return cls(np.concatenate([part.record for part in parts]), np.concatenate(codes), levels)

    def where(self, kept: NDArray[np.bool_]) -> Self:
        return type(self)(self.record[kept], self.code[kept], self.levels)

    def highest(self, records: int) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """Return each record's highest code, or -1, and the records that have others too."""
        highest = np.full(records, -1, dtype=np.int32)
        np.maximum.at(highest, self.record, self.code.astype(np.int32))
        return highest, np.unique(self.record[self.code != highest[self.record]])

    def as_highest(self, records: int) -> tuple[pd.Series, NDArray[np.intp]]:
        """Return each record's highest value, and the records that have others too."""
        codes, several = self.highest(records)
        return pd.Series(self.levels.array.take(codes, allow_fill=True), copy=False), several

    def as_number(self, records: int) -> tuple[pd.Series, NDArray[np.intp]]:
        """As `as_highest`, in single precision, touching only the cells that have a value."""
        highest = np.full(records, np.nan, dtype=np.float32)
        numbers = self.levels.to_numpy(dtype=np.float32)[self.code]
        highest[self.record] = numbers
        several = np.unique(self.record[numbers != highest[self.record]])
        if len(several):
            np.maximum.at(highest, self.record, numbers)
        return pd.Series(highest, copy=False), several

    def as_list(self, records: int) -> pd.Series:
        """Return, as text, every item of each record's rows, which may be lists themselves."""
        joined, _ = self.as_category(records, JOINER)
        return joined.map(lambda text: JOINER.join(items_of(text)), "ignore").astype("str")

    def as_category(self, records: int, joiner: str = " + ") -> tuple[pd.Series, NDArray[np.intp]]:
        """Return each record's level, as `a + b` where it has several, and those records."""
        codes, several = self.highest(records)
        levels = self.levels.astype("str")
        if len(several):
            mixed = self.where(np.isin(self.record, several))
            pairs = np.unique(mixed.record * len(levels) + mixed.code)
            labels = join_rows(
                pd.Series(levels[pairs % len(levels)]),
                np.searchsorted(several, pairs // len(levels)),
                len(several),
                separator=joiner,
            )
            combined = levels.append(pd.Index(labels.unique())).unique()
            codes[several], levels = combined.get_indexer(labels), combined
        category = pd.Categorical.from_codes(codes, levels, validate=False)
        return pd.Series(category, copy=False), several

    def as_indicators(self, records: int) -> dict[str, NDArray[np.bool_]]:
        """Return, for each level that is used, whether each record has it."""
        used, code = np.unique(self.code, return_inverse=True)
        has = np.zeros((len(used), records), dtype=bool)
        has[code, self.record] = True
        return dict(zip(self.levels[used], has, strict=True))
