"""The comparison of learners on a data frame, in memory."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from sinepost.analyses.compare.comparison import Comparison, compare_learners, plan_comparison
from sinepost.analyses.compare.populations import Population, score_kinds, vary_table
from sinepost.api.frames import FrameStudy
from sinepost.study.compare import Compare
from sinepost.validation.workers import Workers


@dataclass(frozen=True, repr=False)
class ComparisonResult(Comparison):
    flow: pd.DataFrame
    """The rows that were left out, and why."""


def compare(frame: pd.DataFrame, *, cores: int = 1, **settings: Any) -> ComparisonResult:
    """Compare learners and sets of predictors, holding out each hospital. Nothing is written.

    `settings` are as for `validate`, with those of a study's `compare`, such as
    `learners=["lasso", "xgboost"]`. The results equal that study's, and `predictions` has
    `frame`'s index.
    """
    given = FrameStudy(frame, "compare", settings, Compare)
    study, cohort = given.study, given.cohort
    assert study.compare
    workers, possible = Workers(cores), study.possible_ranges()
    scores = given.table.read(score_kinds(study.compare)).reindex(cohort.origin)
    main = Population(cohort.rows, cohort.predictors, given.variables, scores, possible)
    plans = plan_comparison(
        main,
        partial(vary_table, main, given.table, given.source, study.predictors),
        study.compare,
        folds=study.folds,
        boosting=study.learner,
        seed=study.seed,
        workers=workers,
    )
    found = compare_learners(plans, study.compare, workers)
    found.predictions.index = given.index
    return ComparisonResult(**vars(found), flow=cohort.flow)
