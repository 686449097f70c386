"""Where a model has got to, so that next quarter's episodes carry on from there.

The file holds no patient, so it cannot tell one episode from another. It goes by time alone: all
up to `last_time` is learnt, and anything later must be supplied again until it has been.
"""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, NaiveDatetime, ValidationError

from sinepost.analyses.update.equation import Equation
from sinepost.analyses.update.stream import Stream
from sinepost.errors import InputError
from sinepost.features.encoding import Part
from sinepost.models.model_file import Learning
from sinepost.stats.sample import Floats
from sinepost.study.update import Updating

Matrix = tuple[tuple[float, ...], ...]


class Bookmark(Part):
    """An updated model's `learning.state`."""

    method: Updating = "dynamic"
    outcome: str | None
    """In words, if it was found in linked records."""
    first_time: NaiveDatetime
    last_time: NaiveDatetime
    episodes: int = Field(ge=1)
    waiting: int = Field(ge=0)
    """Later episodes that were seen but not learnt, as when their follow-up was incomplete."""
    seen_through: NaiveDatetime
    sample_size: int | None = Field(default=None, ge=10)
    prior_covariance: Matrix | None = None
    """These two are the dynamic method's alone."""

    @classmethod
    def of(cls, equation: Equation) -> Self | None:
        learning = equation.model.learning
        if learning is None:
            return None
        try:
            bookmark = cls.model_validate(learning.state)
        except ValidationError:
            raise _damaged() from None
        if bookmark.prior_covariance is not None:
            for matrix in (bookmark.prior_covariance, learning.covariance):
                _require_covariance(matrix, equation.own)
        return bookmark

    @classmethod
    def after(
        cls, before: "Bookmark | None", stream: Stream, waiting: pd.Series, outcome: str | None
    ) -> Self:
        first, last = stream.rows["time"].iloc[[0, -1]].dt.to_pydatetime()
        return cls(
            outcome=outcome or (before.outcome if before else None),
            first_time=before.first_time if before else first,
            last_time=last,
            episodes=len(stream) + (before.episodes if before else 0),
            waiting=len(waiting),
            seen_through=waiting.max().to_pydatetime() if len(waiting) else last,
        )

    def learning(self, equation: Equation, covariance: Floats) -> Learning:
        return Learning(
            parameters=tuple(equation.labels()["term"][: len(covariance)]),
            covariance=covariance.tolist(),
            learnt_through=self.last_time.date(),
            state=self.model_dump(mode="json"),
        )

    def require_same_outcome(self, outcome: str | None) -> None:
        if outcome and self.outcome and outcome != self.outcome:
            raise InputError(
                f"The model was updated for {self.outcome}, but this cohort's outcome is "
                f"{outcome}. Use the same follow_up, or start again from the original model."
            )

    def require_no_gap(self, times: pd.Series) -> None:
        supplied = int(((times > self.last_time) & (times <= self.seen_through)).sum())
        if supplied < self.waiting:
            raise InputError(
                f"The model has yet to learn {self.waiting:,} episodes that its last batch ended "
                f"with, and this cohort has {supplied:,} of them. Include every episode from "
                f"{self.last_time:%Y-%m-%d} on (none is learnt twice), or set update.allow_gap."
            )


def _require_covariance(matrix: Matrix, size: int) -> None:
    if {len(matrix), *map(len, matrix)} != {size}:
        raise _damaged()
    try:
        np.linalg.cholesky(np.array(matrix))
    except np.linalg.LinAlgError:
        raise _damaged() from None


def _damaged() -> InputError:
    return InputError("The model file's `learning` is damaged, so it cannot be continued.")
