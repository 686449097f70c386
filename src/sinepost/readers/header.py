"""Finding the header under whatever titles and notes are above it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sinepost.readers.labels import folded

ROWS_SEARCHED = 100


class Header(NamedTuple):
    known: int
    """How many of the expected names it holds."""
    filled: int
    """How many of its cells are not blank."""
    position: int

    @property
    def strength(self) -> tuple[int, int]:
        return self.known, self.filled


def find_header(rows: Sequence[Sequence[str]], known_columns: Collection[str]) -> Header:
    """Return the row with the most expected names or, if none has any, the first wide row."""
    known = {folded(name) for name in known_columns}
    candidates = []
    for position, row in enumerate(rows):
        names = [folded(cell) for cell in row if cell.strip()]
        candidates.append(Header(len(known.intersection(names)), len(names), position))
    best = max(candidates, key=lambda header: header.strength, default=Header(0, 0, 0))
    if best.known or not best.filled:
        return best
    return next(header for header in candidates if header.filled > best.filled / 2)
