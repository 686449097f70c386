"""Ways to group hospitals so that one inner fit serves several hold-outs.

Hospitals are dealt into cells, and a line is a set of cells. Two cells share exactly one line, so
the lines through a cell cut all the others into folds. A model trained without a line is thus an
inner fold for each of that line's cells, scored on the rest, and has seen none of them.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Line = tuple[int, ...]

# Multiplication in the field of four elements, whose addition is exclusive or.
_TIMES = ((0, 0, 0, 0), (0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2))


@dataclass(frozen=True)
class Layout:
    cells: int
    lines: list[Line]
    """Lines that cover the cells between them come together, and races take them in this order."""

    @property
    def covering(self) -> list[Line]:
        """The first lines that reach every cell: the folds of the final model."""
        reached: set[int] = set()
        chosen = []
        for line in self.lines:
            if not reached.issuperset(line) and len(reached) < self.cells:
                chosen.append(line)
                reached.update(line)
        return chosen


def choose_layout(hospitals: int, folds: int) -> Layout:
    if folds == 5 and hospitals >= 16:
        return _affine_plane()
    return _pairs(min(hospitals, folds + 1))


def deal(sizes: NDArray[np.intp], cells: int) -> NDArray[np.intp]:
    """Put each hospital, largest first, into the cell with the fewest rows so far."""
    totals = np.zeros(cells, dtype=np.int64)
    cell_of = np.empty(len(sizes), dtype=np.intp)
    for hospital in np.argsort(-sizes, kind="stable"):
        cell_of[hospital] = totals.argmin()
        totals[cell_of[hospital]] += sizes[hospital]
    return cell_of


def _affine_plane() -> Layout:
    """Twenty lines of four cells on a 4 × 4 grid, in five sets of parallels."""
    # Cells are dealt in order of size, so the slanting lines, which mix sizes, come first.
    slanting = [
        tuple(4 * x + (_TIMES[slope][x] ^ height) for x in range(4))
        for slope in (2, 3, 1, 0)
        for height in range(4)
    ]
    upright = [tuple(4 * x + y for y in range(4)) for x in range(4)]
    return Layout(16, slanting + upright)


def _pairs(cells: int) -> Layout:
    """Every pair of cells is a line, in the order of a round-robin tournament."""
    last = cells - 1

    def round_of(pair: Line) -> int:
        if cells % 2:
            return sum(pair) % cells
        return (2 * pair[0] if pair[1] == last else sum(pair)) % last

    return Layout(cells, sorted(combinations(range(cells), 2), key=round_of))
