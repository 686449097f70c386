"""The days on which updates take effect."""

import numpy as np

from sinepost.analyses.update.stream import Days, Stream
from sinepost.study.update import Schedule

_MONTHS_BEFORE_COMPARING = 12


def last_dynamic_update(days: Days, started: np.datetime64, schedule: Schedule) -> Days:
    """Return the day of the update that is in use on each day."""
    origin = started.astype("datetime64[M]")
    ends = origin + schedule.probation_months
    on_probation = _last_of_every(schedule.review_months, days, origin)
    after = _last_of_every(schedule.then_months, days, ends) if schedule.then_months else days
    return np.where(days < ends, on_probation, after)


def last_static_update(days: Days, first: np.datetime64, schedule: Schedule) -> Days:
    if not schedule.static_months:
        return np.full(len(days), first)
    origin = first.astype("datetime64[M]")
    return np.maximum(_last_of_every(schedule.static_months, days, origin), first)


def default_comparison_day(stream: Stream) -> np.datetime64:
    """Return the end of the first year or, if sooner, the start of the middle episode's month."""
    first, middle = stream.day[[0, len(stream) // 2]].astype("datetime64[M]")
    return min(first + _MONTHS_BEFORE_COMPARING, middle).astype("datetime64[D]")


def _last_of_every(months: int, days: Days, origin: np.datetime64) -> Days:
    elapsed = (days.astype("datetime64[M]") - origin).astype(np.int64)
    return (origin + elapsed // months * months).astype("datetime64[D]")
