"""The comparison of learners on a data frame, in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from sinepost.analyses.compare.comparison import Comparison, compare_learners
from sinepost.analyses.compare.populations import Population, score_kinds, vary_table
from sinepost.errors import InputError
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.compare import Compare
from sinepost.study.loading import check_settings
from sinepost.study.method import Method
from sinepost.study.predictors import Predictors
from sinepost.validation.workers import Workers

_SHARED = ("seed", "folds", "missingness", "learner")


def compare(
    frame: pd.DataFrame,
    *,
    outcome: str,
    cluster: str | None = None,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    multiple: Sequence[str] = (),
    icd10: Sequence[str] = (),
    patient: str | None = None,
    time: str | None = None,
    key: str | None = None,
    include: Sequence[Mapping[str, Any]] = (),
    cores: int = 1,
    **settings: Any,
) -> Comparison:
    """Compare learners and sets of predictors, holding out each hospital. Nothing is written.

    The named arguments are as in a study's `cohort` and `predictors`. `settings` are those of its
    `compare`, such as `learners=["lasso", "xgboost"]`, or its `seed`, `folds`, `missingness` and
    `learner`. The results equal that study's, and `risks` has `frame`'s index.
    """
    roles = {"outcome": outcome, "cluster": cluster, "patient": patient, "time": time, "key": key}
    kinds = {"numeric": numeric, "categorical": categorical, "multiple": multiple, "icd10": icd10}
    shared = {name: settings.pop(name) for name in _SHARED if name in settings}
    columns = check_settings(CohortColumns, roles | {"include": include}, source="compare")
    declared = check_settings(Predictors, kinds, source="compare")
    method = check_settings(Method, shared, source="compare")
    own = check_settings(Compare, settings, source="compare")
    if not declared:
        raise InputError("compare: name at least one numeric or categorical predictor.")

    table = table_of_frame(frame, "the cohort")
    cohort = ready_cohort(table, columns, declared)
    variables, _ = screen_predictors(cohort.predictors, method.missingness)
    scores = table.read(score_kinds(own)).reindex(cohort.origin)
    main = Population(cohort.rows, cohort.predictors, variables, scores)
    found = compare_learners(
        main,
        partial(vary_table, main, table, columns, declared),
        own,
        folds=method.folds,
        boosting=method.learner,
        seed=method.seed,
        workers=Workers(cores),
    )
    return replace(found, risks=found.risks.set_index(frame.index[cohort.origin]))
