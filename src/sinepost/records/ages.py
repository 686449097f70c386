"""Ages with units, as years."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from sinepost.errors import InputError

AGE_RANGE = (0, 120)
UNITS_A_YEAR = {
    spelling: count
    for spellings, count in [
        (("", "y", "yr", "yrs", "year", "years"), 1),
        (("m", "mo", "mth", "mths", "month", "months"), 12),
        (("w", "wk", "wks", "week", "weeks"), 365.25 / 7),
        (("d", "day", "days"), 365.25),
        (("h", "hr", "hrs", "hour", "hours"), 365.25 * 24),
    ]
    for spelling in spellings
}
_AGE = re.compile(r"(?:(-?\d+(?:[.,]\d+)?)(?: *\+)?|unknown|not known) *([a-z]*)")


def ages_in_years(
    ages: pd.Series, units: pd.Series | None, locate: Callable[[int], str] | None
) -> pd.Series:
    """Read ages such as 80, `80Y`, `90+` or `UnknownY`. A unit there outranks the column's.

    Any other is an error or, with no way to `locate` it, infinite.
    """
    age_code, age_texts = pd.factorize(ages)
    unit_code, unit_texts = pd.factorize(units) if units is not None else (-1, [])
    written = [*(str(unit).casefold() for unit in unit_texts), ""]
    pair, pairs = pd.factorize(age_code * len(written) + unit_code % len(written))
    years = np.full(len(pairs), np.nan)
    for place, number in enumerate(pairs):
        if number < 0:
            continue
        found = _AGE.fullmatch(age_texts[number // len(written)].casefold())
        unit = found and (found[2] or written[number % len(written)])
        if not found or (found[1] and unit not in UNITS_A_YEAR):
            if not locate:
                years[place] = np.inf
                continue
            raise InputError(
                f"{locate(int(np.argmax(pair == place)))}, column {ages.name!r}: this is not an "
                "age in years, months, weeks, days or hours (80, or 80Y). Correct it or its unit, "
                "or list the value under extracts.ambulance.missing_in."
            )
        if found[1]:
            years[place] = float(found[1].replace(",", ".")) / UNITS_A_YEAR[unit or ""]
    return pd.Series(years[pair])
