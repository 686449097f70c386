"""Cells read each on its own, for scoring: no other row may change what a patient's cell means.

What cannot be read is NaN, and stops nothing.
"""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.readers.cells import BadValues, matches
from sinepost.readers.numbers import EITHER_WAY, FLAGS, PATTERNS, with_mark, without_plus
from sinepost.readers.times import read_times_of_day

Numbers = NDArray[np.float64]


def each_number(
    text: pa.Array, mark: str | None, semicolons: bool, possible: tuple[float, float]
) -> Numbers:
    """Read either decimal mark. With no `mark`, 1,234 is read only if one meaning is `possible`.

    So is 1.234 in a file with `semicolons`, which may group thousands with points.
    """
    if mark == "point" or not (mark or semicolons):
        with suppress(pa.ArrowInvalid):
            return _numbers(text.cast(pa.float64()))
    text = without_plus(text)
    point, comma = (
        _numbers(with_mark(pc.if_else(matches(text, pattern), text, None), name))
        for name, pattern in PATTERNS.items()
    )
    if mark:
        return point if mark == "point" else comma
    doubtful = matches(text, EITHER_WAY) & (semicolons | matches(text, ".*,.*"))
    as_point, as_comma = ((x >= possible[0]) & (x <= possible[1]) for x in (point, comma))
    settled = np.where(as_point == as_comma, np.nan, np.where(as_point, point, comma))
    return np.where(doubtful, settled, np.where(np.isnan(point), comma, point))


def each_flag(text: pa.Array) -> Numbers:
    places = pc.index_in(pc.utf8_lower(text), pa.array(list(FLAGS)))
    return _numbers(pa.array(map(float, FLAGS.values())).take(places))


def each_time_of_day(text: pa.Array, use_offsets: bool) -> Numbers:
    """Return minutes since midnight. A bare 10 is unreadable: it may be 00:10 or 10:00."""
    text = pc.if_else(matches(text, r"(0?[1-9]|1\d|2[0-4]|\d{5})(\.0)?"), None, text)
    digits = pc.utf8_lpad(pc.replace_substring(text, ".0", ""), 4, "0")
    clocks = pc.replace_substring_regex(digits, r"^(\d\d)(\d\d)", r"\1:\2:")
    text = pc.if_else(matches(text, r"\d{1,6}(\.0)?"), pc.utf8_rtrim(clocks, ":"), text)
    while True:
        try:
            return read_times_of_day(text, use_offsets) / np.timedelta64(1, "m") % 1440
        except BadValues as bad:
            text = pc.if_else(bad.which, None, text)


def _numbers(values: pa.Array) -> Numbers:
    numbers = values.to_numpy(zero_copy_only=False)
    return np.where(np.isinf(numbers), np.nan, numbers)
