"""What a table's files have in common, whatever their format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Kind = Literal[
    "text",
    "code",
    "category",
    "multiple",
    "icd10",
    "number",
    "coded_number",
    "flag",
    "datetime",
    "instant",
    "time",
]
NUMBER_KINDS = ("number", "coded_number")
DATE_KINDS = ("datetime", "instant")


class Batch(NamedTuple):
    rows: NDArray[np.int64]
    """Each row's number as the user sees it."""
    columns: Sequence[pa.Array | pa.ChunkedArray]
    """The wanted columns, in the order asked for. A dictionary holds only values that occur."""


class Source(Protocol):
    """One file, sheet or data frame."""

    name: str
    header: list[str]

    def batches(self, wanted: Mapping[int, Kind]) -> Iterator[Batch]:
        """Yield the columns at these positions. The rows do not depend on which are wanted."""
        ...


def unreadable_cells(source: Source, column: str) -> str:
    return (
        f"{source.name}, column {column!r}: the cells are not plain text, numbers or dates. "
        "Export the column with one such value in each cell."
    )
