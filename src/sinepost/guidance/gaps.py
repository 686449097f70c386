"""Spells in which a hospital has no records, or far fewer than usual."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import pdtr

from sinepost.guidance.concerns import Concerns

FEW = 1 / 3
# A study has thousands of hospital-weeks, and real counts vary more than Poisson's.
CHANCE = 1e-6
_STRAY_DATES = 0.005
COLUMNS = ["source", "cluster", "first_day", "last_day", "records", "expected"]


def gaps_over_time(
    sources: Mapping[str, pd.DataFrame], first: date | None = None, last: date | None = None
) -> pd.DataFrame:
    """Each source has `cluster` and `time`. Without dates, the first source sets the span.

    Weeks are counted, or months if the dates have been cut to the month.
    """
    times = next(iter(sources.values()))["time"].dropna()
    if times.empty:
        return pd.DataFrame(columns=COLUMNS)
    start = pd.Timestamp(first or times.quantile(_STRAY_DATES))
    end = pd.Timestamp(last or times.quantile(1 - _STRAY_DATES))
    # The first and last may be only partly covered.
    periods = pd.period_range(start, end, freq="M" if times.dt.day.nunique() == 1 else "W")[1:-1]
    found = [
        (source, *gap) for source, rows in sources.items() for gap in _gaps(rows.dropna(), periods)
    ]
    return pd.DataFrame(found, columns=COLUMNS)


def _gaps(rows: pd.DataFrame, periods: pd.PeriodIndex) -> list[tuple[str, date, date, int, int]]:
    if periods.empty:
        return []
    place = rows["time"].dt.to_period(periods.freq).array.asi8 - periods[0].ordinal
    within = (place >= 0) & (place < len(periods))
    gaps = []
    for cluster, own in pd.Series(place[within]).groupby(rows["cluster"].array[within]):
        counts = np.bincount(own, minlength=len(periods))
        # The median is 0 if the gap is most of the study; the mean then still shows it.
        usual = max(np.median(counts), counts.mean())
        edges = np.flatnonzero(np.diff(counts < FEW * usual, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2):
            seen, expected = int(counts[start:end].sum()), usual * (end - start)
            if pdtr(seen, expected) < CHANCE:
                days = periods[start].start_time.date(), periods[end - 1].end_time.date()
                gaps.append((cluster, *days, seen, round(expected)))
    return gaps


def note_gaps(gaps: pd.DataFrame, concerns: Concerns) -> None:
    worst_first = gaps.sort_values("expected", ascending=False, kind="stable")
    for source, own in worst_first.groupby("source", sort=False):
        details = [
            f"{gap.first_day} to {gap.last_day}: {gap.records:,} of about {gap.expected:,}"
            for gap in own.itertuples()
        ]
        concerns.at_hospitals(
            f"Few or no {source} records for a time",
            pd.Series(details, index=own["cluster"]),
            "Look for a missing file, a changed site code or a pause in submission.",
        )
