"""A points score from a data frame, in memory."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from sinepost.analyses.points.analysis import PointsScore, analyse_points
from sinepost.api.frames import FrameStudy
from sinepost.calculator.card import render_card
from sinepost.models.provenance import with_cohort
from sinepost.study.points import Points
from sinepost.validation.workers import Workers


@dataclass(frozen=True, repr=False)
class PointsResult(PointsScore):
    flow: pd.DataFrame
    """The rows that were left out, and why."""

    @property
    def card(self) -> str:
        """The printable card, as HTML."""
        return render_card(self.model, self.lines, self.scores, self.bands)


def points(frame: pd.DataFrame, *, cores: int = 1, **settings: Any) -> PointsResult:
    """Derive a score of whole points, and validate it by holding out each hospital in turn.

    `settings` are as for `validate`, with those of a study's `points`, such as
    `bands={"age": [40, 60, 80]}`. The results equal that study's, and `predictions` has `frame`'s
    index.
    """
    given = FrameStudy(frame, "points", settings, Points)
    study, cohort = given.study, given.cohort
    assert study.points
    score = analyse_points(
        given.encoded,
        cohort.rows,
        cohort.predictors,
        study.points,
        study.folds,
        Workers(cores),
        study.variables,
    )
    score.predictions.index = given.index
    score = replace(score, model=with_cohort(score.model, given.source))
    return PointsResult(**vars(score), flow=cohort.flow)
