"""The comparison of learners on a data frame, in memory."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from sinepost.analyses.compare.comparison import Comparison, compare_learners
from sinepost.analyses.compare.populations import Population, score_kinds, vary_table
from sinepost.api.frames import FrameStudy
from sinepost.study.compare import Compare
from sinepost.validation.workers import Workers


def compare(frame: pd.DataFrame, *, cores: int = 1, **settings: Any) -> Comparison:
    """Compare learners and sets of predictors, holding out each hospital. Nothing is written.

    `settings` are as for `validate`, with those of a study's `compare`, such as
    `learners=["lasso", "xgboost"]`. The results equal that study's, and `risks` has `frame`'s
    index.
    """
    given = FrameStudy(frame, "compare", settings, Compare)
    study, cohort = given.study, given.cohort
    assert study.compare
    scores = given.table.read(score_kinds(study.compare)).reindex(cohort.origin)
    main = Population(cohort.rows, cohort.predictors, given.variables, scores)
    found = compare_learners(
        main,
        partial(vary_table, main, given.table, given.source, study.predictors),
        study.compare,
        folds=study.folds,
        boosting=study.learner,
        seed=study.seed,
        workers=Workers(cores),
        details=study.variables,
    )
    return replace(found, risks=found.risks.set_index(given.index))
