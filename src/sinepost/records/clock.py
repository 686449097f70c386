"""From UK clock times to elapsed time.

When the clocks go back, an hour comes twice. A time in it has two readings, unless the file
gave its offset from UTC. Every other time has one, which is both its earliest and its latest.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.readers.table import offset_column
from sinepost.readers.times import TIME_ZONE

TWO_READINGS = "in the hour that comes twice when the clocks go back"


def instants(
    frame: pd.DataFrame, column: str, time_of_day: str | None = None
) -> Mapping[str, pd.Series]:
    """Return `time` on the clock, and its `earliest` and `latest` readings in UTC.

    `column` was read as an instant. `time_of_day` names a column that holds its clock time.
    Where that is blank, a time beside the date serves.
    """
    time, offset = frame[column], frame[offset_column(column)]
    if time_of_day:
        day, clock = time.dt.normalize(), frame[time_of_day]
        time = (day + clock).fillna(time.where(time != day))
        offset = offset.where(clock.isna())  # the date's is not the time's
    time = time.astype("datetime64[us]")

    def reading(summer: bool) -> pd.Series:
        # A time in the hour that spring skips comes from a clock that was not yet put forward.
        local = time.dt.tz_localize(
            TIME_ZONE, ambiguous=np.full(len(time), summer), nonexistent=pd.Timedelta(hours=1)
        )
        return (time - offset).fillna(local.dt.tz_convert(None)).astype("datetime64[us]")

    return {"time": time, "earliest": reading(summer=True), "latest": reading(summer=False)}


def two_readings(times: pd.DataFrame) -> int:
    """Count the rows, with the columns of `instants`, whose time could be either of two."""
    return int((times["earliest"] < times["latest"]).sum())


def seconds(times: pd.Series) -> NDArray[np.float64]:
    """Return whole seconds since 1970, which floats hold and add exactly, or NaN."""
    whole = times.to_numpy().astype("datetime64[s]")
    return np.where(np.isnat(whole), np.nan, whole.view("int64"))


def on_one_line(ids: NDArray[np.intp], when: NDArray[np.float64]) -> NDArray[np.int64]:
    """Set each id's times thousands of years from the next's, so one search serves them all."""
    return (ids.astype(np.int64) << 37) + when.astype(np.int64)


def lacks_time_of_day(times: pd.Series) -> bool:
    """Whether these are dates alone, and too many to be at midnight by chance."""
    known = times.dropna()
    return len(known) > 1 and bool((known == known.dt.normalize()).all())


def months(times: pd.Series) -> pd.Series:
    """Return each time's month, as 2019-07."""
    codes, found = pd.factorize(times.to_numpy().astype("datetime64[M]").view("int64"))
    labels = pd.Series(found.astype("datetime64[M]").astype(str), dtype="str").replace("NaT", None)
    return labels.take(codes).set_axis(times.index)
