"""Finding the header under whatever titles are above it, and columns in the header."""

import difflib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sinepost.readers.labels import folded
from sinepost.readers.source import Source

ROWS_SEARCHED = 100
# The search for near names is slow, and a long list of problems is not read to its end.
_PROBLEMS_WITH_SUGGESTIONS = 20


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


def find_columns(source: Source, names: Collection[str]) -> tuple[dict[str, int], list[str]]:
    """Return the position of each name that a header has once, and a problem for each other."""
    places: dict[str, list[int]] = {}
    for position, column in enumerate(source.header):
        places.setdefault(folded(column), []).append(position)
    others = places.keys() - set(map(folded, names))
    if len(others) == len(places) and any(column[:1].isdigit() for column in places):
        others.clear()  # The file may have no header, and this row be a patient's.

    positions = {}
    problems: list[str] = []
    for name in names:
        found = places.get(folded(name), [])
        if len(found) == 1:
            positions[name] = found[0]
        elif found:
            problems.append(
                f"{source.name} has {len(found)} columns named {name!r}. Rename all but one."
            )
        else:
            candidates = others if len(problems) < _PROBLEMS_WITH_SUGGESTIONS else ()
            near = difflib.get_close_matches(folded(name), candidates)
            spelt = " or ".join(repr(source.header[places[column][0]]) for column in near)
            advice = f"Did you mean {spelt}?" if near else "Check the name against its header."
            problems.append(f"{source.name} has no column {name!r}. {advice}")
    return positions, problems
