"""One batch of new episodes, learnt by each method."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sinepost.analyses.update.bookmark import Bookmark
from sinepost.analyses.update.dynamic import Belief
from sinepost.analyses.update.equation import Equation
from sinepost.analyses.update.prequential import Course, dynamic_course, static_course
from sinepost.analyses.update.schedule import default_comparison_day
from sinepost.analyses.update.static import Estimate, Static, can_fit, static_methods
from sinepost.analyses.update.stream import Stream
from sinepost.errors import InputError
from sinepost.models.model_file import ModelFile
from sinepost.stats.sample import Floats
from sinepost.study.update import Update

_UPDATED = " (updated)"


@dataclass(frozen=True, eq=False)
class Batch:
    equation: Equation
    stream: Stream
    belief: Belief
    before: Bookmark | None
    settings: Update
    delay_days: int

    @cached_property
    def methods(self) -> dict[str, Static]:
        return static_methods(self.equation, self.stream.design, self.settings.extend.prior_sd)

    @cached_property
    def first_compared(self) -> np.datetime64:
        first, days = default_comparison_day(self.stream), self.stream.day
        if self.settings.compare_from:
            first = max(np.datetime64(self.settings.compare_from), days[0])
            if first > days[-1]:
                raise InputError("No episode is as late as update.compare_from. Make it earlier.")
        if not self.before:
            return first
        # A continued model holds outcomes that this batch's first patients came too soon for.
        return max(first, np.datetime64(self.before.last_time, "D") + self.delay_days + 1)

    @cached_property
    def later(self) -> Stream:
        """The episodes on which the methods are compared."""
        return self.stream[int(self.stream.day.searchsorted(self.first_compared)) :]

    @property
    def static_waited(self) -> bool:
        """Whether too few outcomes were known for a static update when the comparison began."""
        [known] = self.stream.known_by(np.array([self.first_compared]), self.delay_days)
        return not can_fit(self.stream[:known])

    @cached_property
    def courses(self) -> dict[str, Course]:
        old, schedule = self.belief.coefficients[None], self.settings.schedule
        static = {
            name: static_course(method, self.stream, self.first_compared, schedule, self.delay_days)
            for name, method in self.methods.items()
            if len(self.later)
        }
        unchanged = Course(self.stream.day[:1], old, np.zeros_like(old))
        return {"unchanged": unchanged, **static, "dynamic": self._dynamic[0]}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """From all the episodes."""
        methods = self.methods if can_fit(self.stream) else {}
        static = {name: method.estimate(self.stream) for name, method in methods.items()}
        return static | {"dynamic": self._dynamic[1]}

    def later_log_odds(self) -> dict[str, Floats]:
        courses = self.courses if len(self.later) else {}
        return {name: course.log_odds(self.later) for name, course in courses.items()}

    def models(self, bookmark: Bookmark) -> dict[str, ModelFile]:
        title = self.equation.title.removesuffix(_UPDATED) + _UPDATED
        models = {}
        for method, (coefficients, covariance) in self.estimates.items():
            own: dict[str, Any] = {"method": method}
            if method == "dynamic":
                own["sample_size"] = self.belief.sample_size
                own["prior_covariance"] = self.belief.prior_covariance.tolist()
            learning = Bookmark(**dict(bookmark) | own).learning(self.equation, covariance)
            models[method] = self.equation.with_coefficients(
                coefficients, learning=learning, title=title
            )
        return models

    @cached_property
    def _dynamic(self) -> tuple[Course, Estimate]:
        schedule = self.settings.schedule
        return dynamic_course(self.belief, self.stream, self.before, schedule, self.delay_days)
