"""A points score from a data frame, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sinepost.analyses.points.analysis import PointsScore, analyse_points
from sinepost.calculator.card import render_card
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.loading import check_settings
from sinepost.study.method import Method
from sinepost.study.points import Points
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.workers import Workers

_SECTIONS = ("method", "seed", "folds", "missingness")


@dataclass(frozen=True)
class PointsResult(PointsScore):
    @property
    def card(self) -> str:
        """The printable card, as HTML."""
        return render_card(self.model, self.lines, self.scores, self.bands)


def points(
    frame: pd.DataFrame,
    *,
    outcome: str,
    cluster: str | None = None,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    multiple: Sequence[str] = (),
    patient: str | None = None,
    time: str | None = None,
    key: str | None = None,
    cores: int = 1,
    **settings: Any,
) -> PointsResult:
    """Derive a score of whole points, and validate it by holding out each hospital in turn.

    The named arguments are columns of `frame`. `settings` are those of a study's `points`
    section, such as `bands={"age": [40, 60, 80]}`, and its `method`, `seed`, `folds` and
    `missingness`. The results equal that study's, and `predictions` has `frame`'s index.
    """
    roles = {"outcome": outcome, "cluster": cluster, "patient": patient, "time": time, "key": key}
    columns = check_settings(CohortColumns, roles, source="points")
    sections = {name: settings.pop(name) for name in _SECTIONS if name in settings}
    kinds = {"numeric": numeric, "categorical": categorical, "multiple": multiple}
    method = check_settings(Method, {"predictors": kinds} | sections, source="points")
    own = check_settings(Points, settings, source="points")
    cohort = ready_cohort(table_of_frame(frame, "the cohort"), columns, method.predictors)

    variables, _ = screen_predictors(cohort.predictors, method.missingness)
    encoded = encode_cohort(cohort.rows, cohort.predictors, variables, method.seed, method.folds)
    score = analyse_points(
        encoded, cohort.rows, cohort.predictors, own, method.folds, Workers(cores)
    )
    score.predictions.index = frame.index[cohort.origin]
    return PointsResult(**vars(score))
