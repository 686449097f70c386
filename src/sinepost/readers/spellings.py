"""One date or one time of day, in the spellings that people and NHS systems use."""

import datetime as dt
import re
from typing import NamedTuple

DATE_ORDERS = ("day_first", "month_first", "year_first")

_MONTH_NAMES = (
    "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_DECORATION = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(?<=\d)(ST|ND|RD|TH)\b|\b(OF|AT)\b")
_THREE_PARTS = re.compile(
    r"(\d{1,4}+|[A-Z]++)[-/., ]*+(\d\d?+(?!\d)|[A-Z]++)[-/., ]*+(\d{4}|\d\d?)", re.ASCII
)
_COMPACT_DATE = re.compile(r"((?:1[789]|20|99)\d\d)(\d\d)(\d\d)(?:\.0)?", re.ASCII)
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s*(?:([AP])\.?M\.?)?"
    r"\s*(Z|UTC|GMT|BST)?(?:([+-])([01]\d):?([0-5]\d)?)?",
    re.ASCII,
)
_FIRST_YEAR_OF_LAST_CENTURY = 40


class Clock(NamedTuple):
    microseconds: int
    """Since midnight."""
    offset_minutes: int | None
    """Ahead of UTC, if the text says."""


def date_readings(text: str) -> dict[str, dt.date]:
    """Return the date that upper-case text stands for under each order that can read it."""
    text = _DECORATION.sub("", " ".join(text.split())).strip(" ,.")
    parts = _COMPACT_DATE.fullmatch(text) or _THREE_PARTS.fullmatch(text)
    if not parts:
        return {}
    first, second, third = parts.groups()
    if first.isalpha():
        orders = dict.fromkeys(DATE_ORDERS, (third, first, second))
    elif len(first) == 4:
        orders = dict.fromkeys(DATE_ORDERS, (first, second, third))
    else:
        month_first = (third, second, first) if second.isalpha() else (third, first, second)
        orders = {"day_first": (third, second, first), "month_first": month_first}
        orders["year_first"] = (first, second, third)
    return {order: date for order, parts in orders.items() if (date := _date(*parts))}


def _date(year: str, month: str, day: str) -> dt.date | None:
    if len(year) == 2:
        year = ("20" if year < str(_FIRST_YEAR_OF_LAST_CENTURY) else "19") + year
    try:
        date = dt.date(int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
    return date if len(year) == 4 else None


def read_clock(text: str) -> Clock | None:
    """Read upper-case text such as 14:05, 2:05:30 PM or 14:05:00.0000000+01:00."""
    parts = _CLOCK.fullmatch(text.replace("\u202f", " ").replace("\xa0", " "))
    if not parts:
        return None
    hours, minutes, seconds, fraction, half, zone, sign, ahead_hours, ahead_minutes = parts.groups(
        ""
    )
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if half:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if half == "P" else 0)
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        return None
    offset = {"": None, "BST": 60}.get(zone, 0)
    if sign:
        offset = int(f"{sign}1") * (60 * int(ahead_hours) + int(ahead_minutes or 0))
    whole_seconds = 3600 * hour + 60 * minute + second
    return Clock(whole_seconds * 10**6 + int(fraction[:6].ljust(6, "0")), offset)
