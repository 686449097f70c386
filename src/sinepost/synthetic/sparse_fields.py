"""The hundreds of ambulance fields that are mostly blank, and that the 30% rule removes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import pyarrow as pa

from sinepost.synthetic.draws import Draws
from sinepost.synthetic.observations import FLAG

WELL_FILLED = 60

_FLAGS = {
    "bba": ("meconiumpresent", "midwifepresent", "placentadelivered"),
    "icp": (
        "catheterreplace", "pregnancytest", "urinalysissamplesent", "woundclosureadvicegiven",
        "woundclosuresteristrips", "woundclosuresuture", "woundclosurewoundglue",
        "wounddressingadvicegiven",
    ),
    "iexp": (
        "ostdistalpulse", "ostdistalsensation", "ostlimbperfused", "redistalpulse",
        "redistalsensation", "relimbperfused",
    ),
    "irc": ("cardiac", "cpad", "mechcpr", "suspendresus"),
    "obfotherstroke": ("balance", "confusion", "indicator", "leg", "vision"),
    "psycathaem": (
        "cat", "celox", "fluids", "poslarm", "poslleg", "posother", "posrarm", "posrleg",
        "pressuredressing", "txa",
    ),
}  # fmt: skip
_NUMBERS = {
    "apgarscore": range(11),
    "ivasize": range(2, 6),
    "obspeakflow": range(100, 650, 10),
    "obsetco2": range(3, 8),
    "obspupilreactionleftsize": range(2, 7),
    "obspupilreactionrightsize": range(2, 7),
}
_FILLED_SHARES = np.geomspace(0.004, 0.55, 23)


@dataclass(frozen=True)
class SparseField:
    name: str
    listed_as: str
    """The name or pattern by which a study lists it."""
    numeric: bool
    values: tuple[str, ...]


def sparse_fields(variables: int) -> list[SparseField]:
    """Return those that make the well-filled variables up to this many."""
    return list(islice(_every_field(), max(variables - WELL_FILLED, 0)))


def draw_sparse_fields(draws: Draws, variables: int) -> dict[str, pa.Array]:
    columns = {}
    for position, field in enumerate(sparse_fields(variables)):
        filled = _FILLED_SHARES[position % len(_FILLED_SHARES)]
        # One draw settles both whether a cell is filled and with what.
        codes = draws.rng.integers(
            math.ceil(len(field.values) / filled), size=draws.size, dtype="i4"
        )
        columns[field.name] = pa.DictionaryArray.from_arrays(
            codes, pa.array(field.values), mask=codes >= len(field.values), safe=False
        )
    return columns


def _every_field() -> Iterator[SparseField]:
    """Yield Yorkshire Ambulance Service's fields, then plainly invented ones."""
    for name, values in _NUMBERS.items():
        yield SparseField(name, name, True, tuple(map(str, values)))
    for section, endings in _FLAGS.items():
        for ending in endings:
            yield SparseField(section + ending, f"{section}*", False, FLAG)
    numbers = tuple(map(str, range(100)))
    for number in count(101):
        yield SparseField(f"extra_number_{number:04d}", "extra_number_*", True, numbers)
        levels = tuple("ABCDEFGH"[: 2 + number % 7])
        yield SparseField(f"extra_category_{number:04d}", "extra_category_*", False, levels)
