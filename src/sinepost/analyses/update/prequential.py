"""Predict first, and learn only once the outcome would have been known (Dawid 1984)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.update.bookmark import Bookmark
from sinepost.analyses.update.comparison import normal_limits
from sinepost.analyses.update.dynamic import Belief
from sinepost.analyses.update.schedule import last_dynamic_update, last_static_update
from sinepost.analyses.update.static import FEWEST_OF_EACH_OUTCOME, Estimate, Static
from sinepost.analyses.update.stream import Days, Stream
from sinepost.stats.sample import Floats
from sinepost.study.update import Schedule


class Course(NamedTuple):
    """A method's coefficients through time."""

    days: Days
    """In order. Each row of coefficients is in use from its day until the next."""
    coefficients: Floats
    errors: Floats

    def log_odds(self, stream: Stream) -> Floats:
        parts = np.split(stream.design, stream.day.searchsorted(self.days))[1:]
        # Not a matrix product, whose rounding depends on how many other rows there are.
        return np.concatenate(
            [
                (rows[:, : len(in_use)] * in_use).sum(axis=1)
                for rows, in_use in zip(parts, self.coefficients, strict=True)
            ]
        )

    def path(self, labels: pd.DataFrame) -> pd.DataFrame:
        """Return each month's first coefficients, with 95% intervals."""
        months, first = np.unique(self.days.astype("datetime64[M]"), return_index=True)
        width = self.coefficients.shape[1]
        table = labels.iloc[np.tile(np.arange(width), len(first))].reset_index(drop=True)
        table.insert(0, "month", np.repeat(months.astype(str), width))
        estimate = self.coefficients[first].ravel()
        lower, upper = normal_limits(estimate, self.errors[first].ravel())
        return table.assign(estimate=estimate, lower=lower, upper=upper)


def static_course(
    method: Static, stream: Stream, first: np.datetime64, schedule: Schedule, delay_days: int
) -> Course:
    """Make a static update on the `first` day, and then as scheduled."""
    days = np.unique(last_static_update(stream.day[stream.day >= first], first, schedule))
    fits = [method.estimate(stream[:known]) for known in stream.known_by(days, delay_days)]
    errors = [np.sqrt(np.maximum(covariance.diagonal(), 0)) for _, covariance in fits]
    return Course(days, np.array([coefficients for coefficients, _ in fits]), np.array(errors))


def dynamic_course(
    belief: Belief, stream: Stream, before: Bookmark | None, schedule: Schedule, delay_days: int
) -> tuple[Course, Estimate]:
    """Also return the estimate once every episode has been learnt."""
    started = np.datetime64(before.first_time, "D") if before else stream.day[0]
    days = np.unique(last_dynamic_update(np.unique(stream.day), started, schedule))
    known = stream.known_by(days, delay_days)
    if not before:
        # It waits as a static update does, or a few quiet days could set a quarter's risks.
        events = np.append(0, stream.outcome.cumsum())[known]
        known[np.minimum(events, known - events) < FEWEST_OF_EACH_OUTCOME] = 0
    trace = belief.follow(stream, np.append(known, len(stream)))
    course = Course(days, trace.coefficients[:-1], trace.errors[:-1])
    return course, (trace.coefficients[-1], trace.covariance)
