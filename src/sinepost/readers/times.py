"""Columns of dates and times. A date and its time of day are read apart, as each repeats often."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.readers.cells import Unsettled, matches, refuse
from sinepost.readers.spellings import DATE_ORDERS, date_readings, read_clock

TIME_ZONE = "Europe/London"

# SQL Server and Excel put these dates on a time of day that has none.
_DAY_ZERO = np.array(["1899-12-30", "1899-12-31", "1900-01-01"], "M8[D]")
_NO_VALUE = np.array(
    ["0001-01-01", "1753-01-01", "1800-01-01", "1801-01-01", "1802-01-01", "9999-12-31"], "M8[D]"
)
_CLOCK_AFTER_DATE = r"(?:[\s,:]+|T)(?P<clock>\d\d?:\d\d.*)$"
_CLOCK_WITHOUT_COLONS = r"^(?:(\d{8})T?|([^\s:]{8,})[ T])(\d\d)\.?(\d\d)(?:\.?(\d\d))?(Z?)$"
_FIX = "Correct it, or list it under `missing` if it means that there is no value"


class Times(NamedTuple):
    clock: NDArray[np.datetime64]
    """What a clock in the UK showed."""
    offset: NDArray[np.timedelta64]
    """How far that clock was ahead of UTC, where the file fixed the instant."""


def date_orders_shown(text: pa.Array) -> set[str]:
    """Return the orders that some value needs: 13/07/2019 needs the day first."""
    readings = map(date_readings, _dates_and_clocks(text)[0].unique().drop_null().to_pylist())
    return {
        next(iter(reading)) for reading in readings if len(reading.keys() - {"year_first"}) == 1
    }


def read_datetimes(
    text: pa.Array, order: str | None, order_elsewhere: Callable[[], str | None], use_offsets: bool
) -> Times:
    stated, offset = _iso_datetimes(text) or _spelt_datetimes(text, order, order_elsewhere)
    placeholder = np.isin(stated.astype("M8[D]"), np.concatenate([_DAY_ZERO, _NO_VALUE]))
    stated = np.where(placeholder, np.datetime64("NaT", "us"), stated)
    if not use_offsets or np.isnat(offset).all():
        return Times(stated, np.full(len(text), "NaT", "m8[us]"))
    utc = stated - offset
    local = pd.DatetimeIndex(utc, tz="UTC").tz_convert(TIME_ZONE).tz_localize(None).to_numpy()
    return Times(np.where(np.isnat(offset), stated, local), local - utc)


def _iso_datetimes(text: pa.Array) -> Times | None:
    """Read the usual column quickly: all ISO 8601, with a Z on every value or on none."""
    for ending, zone, offset in (("", None, "NaT"), ("Z", "UTC", 0)):
        iso = rf"\d{{4}}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{{1,6}})?)?)?{ending}"
        if matches(text, iso).sum() + text.null_count == len(text):
            with suppress(pa.ArrowInvalid):
                stated = text.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
                return Times(stated, np.full(len(text), offset, "m8[us]"))
    return None


def _spelt_datetimes(
    text: pa.Array, order: str | None, order_elsewhere: Callable[[], str | None]
) -> Times:
    dates, clocks = _dates_and_clocks(text)
    since_midnight, offset = _read_clocks(clocks.fill_null("0:00"))
    return Times(_read_dates(dates, order, order_elsewhere) + since_midnight, offset)


def _dates_and_clocks(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    text = pc.utf8_upper(text)
    text = pc.replace_substring_regex(text, _CLOCK_WITHOUT_COLONS, r"\1\2 \3:\4:\5\6")
    clocks = pc.struct_field(pc.extract_regex(text, _CLOCK_AFTER_DATE), "clock")
    dates = pc.replace_substring_regex(text, _CLOCK_AFTER_DATE, "")
    return dates, pc.replace_substring_regex(clocks, r":(Z?)$", r"\1")


def _read_dates(
    text: pa.Array, order: str | None, order_elsewhere: Callable[[], str | None]
) -> NDArray[np.datetime64]:
    refuse(
        matches(text, r"\d{5}([.,]\d+)?"),
        "not a date but a count of days, which each program starts from a different year. "
        "Format the column as dates and save it again",
    )
    different = text.fill_null("0001-01-01").dictionary_encode()
    codes = different.indices.to_numpy()
    readings = [date_readings(date) for date in different.dictionary.to_pylist()]
    dates = {
        name: np.array([reading.get(name) for reading in readings], "M8[D]") for name in DATE_ORDERS
    }
    refuse(
        np.array([not reading for reading in readings], bool)[codes],
        f"not a date, such as 2019-07-31 or 31/07/2019 14:05. {_FIX}",
    )
    if order is None:
        # 19-07-31 may well start with its year; 19/07/31 and 19-Jul-31 hardly ever do.
        short_iso = matches(different.dictionary, r"\d\d-\d\d-\d\d").any()
        orders = DATE_ORDERS if short_iso else DATE_ORDERS[:2]
        unread = {name: np.isnat(dates[name]).sum() for name in orders}
        best = [name for name in orders if unread[name] == min(unread.values())]
        order = best[0]
        doubtful = np.any([dates[name] != dates[order] for name in best], axis=0)
        if not unread[order] and doubtful.any():
            shown = order_elsewhere()
            if shown is None or shown not in best or "year_first" in best:
                refuse(
                    doubtful[codes],
                    "nothing shows whether a date such as 01/07/2019 is in July or January. "
                    f"Set `date_order` to {' or '.join(best)}",
                    Unsettled,
                )
            order = shown or order
    refuse(
        np.isnat(dates[order])[codes],
        f"not a date with the {order.replace('_', ' ')}, as the column is read. "
        "Correct it, or `date_order`",
        Unsettled,
    )
    return dates[order][codes]


def _read_clocks(text: pa.Array) -> tuple[NDArray[np.timedelta64], NDArray[np.timedelta64]]:
    """Return the time since midnight, and the offset from UTC where there is one."""
    different = text.dictionary_encode()
    codes = different.indices.to_numpy()
    clocks = [read_clock(clock) for clock in different.dictionary.to_pylist()]
    since_midnight = np.array([clock and clock.microseconds for clock in clocks], "m8[us]")
    refuse(np.isnat(since_midnight)[codes], f"not a time of day, such as 14:05 or 1405. {_FIX}")
    offset = np.array([clock and clock.offset_minutes for clock in clocks], "m8[m]")
    return since_midnight[codes], offset.astype("m8[us]")[codes]


def read_times_of_day(text: pa.Array, use_offsets: bool) -> NDArray[np.timedelta64]:
    """Read times of day, some of which may be HHMM or follow a date."""
    text = _with_colons(pc.utf8_upper(text))
    dated = matches(text, r".{6,}[\sT]\d\d?:\d\d.*")
    no_value = matches(text, r"(.*\D)?(1753|180[012]|9999)([-/\s].*)?")
    clocks = pc.if_else(dated, _dates_and_clocks(text)[1], text) if dated.any() else text
    since_midnight, offset = _read_clocks(pc.if_else(no_value, None, clocks).fill_null("0:00"))
    since_midnight[no_value | np.asarray(text.is_null())] = np.timedelta64("NaT", "us")
    zoned = ~np.isnat(offset)
    if not (use_offsets and zoned.any()):
        return since_midnight
    refuse(
        zoned & ~dated,
        "a time with Z or an offset cannot be put on the UK's clock without its date. Give both "
        "in one column, or set `utc_offsets: ignore` if it is a UK clock time already",
        Unsettled,
    )
    local = read_datetimes(pc.if_else(zoned, text, None), None, lambda: None, use_offsets).clock
    return np.where(np.isnat(local), since_midnight, local - local.astype("M8[D]"))


def _with_colons(text: pa.Array) -> pa.Array:
    """Write HHMM or HHMMSS with colons. As a number, 00:34 has become 34."""
    bare = matches(text, r"\d{1,6}(\.0)?")
    if not bare.any():
        return text
    digits = pc.replace_substring(text.filter(bare), ".0", "")
    if len(digits) > 3 and matches(digits, r"[01]?\d|2[0-4]").all():
        refuse(
            bare, "every time is under 25, so these look like hours, not HHMM. Write 14 as 14:00"
        )
    digits = pc.utf8_lpad(digits, 6 if matches(digits, r"\d{6}").any() else 4, "0")
    clocks = pc.utf8_rtrim(pc.replace_substring_regex(digits, r"(\d\d)", r"\1:"), ":")
    return pc.replace_with_mask(text, bare, clocks)
