"""The triage simulation on a data frame, in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.simulation import Simulation, simulate
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.account import account
from sinepost.study.loading import check_settings
from sinepost.study.study import Study
from sinepost.validation.workers import Workers

_SHARED = ("seed", "missingness", "decision")


def triage(
    frame: pd.DataFrame,
    *,
    outcome: str | None = None,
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
) -> Simulation:
    """Simulate triage by logistic regression and XGBoost. Nothing is written.

    The named arguments are as in a study's `cohort` and `predictors`. `settings` are those of its
    `triage`, such as `repeats=200` or `trauma={}`, or its `seed`, `missingness` and `decision`.
    The results equal that study's, but that `flow` begins with the cohort's own exclusions.
    """
    roles = {"outcome": outcome, "cluster": cluster, "patient": patient, "time": time, "key": key}
    kinds = {"numeric": numeric, "categorical": categorical, "multiple": multiple, "icd10": icd10}
    shared = {name: settings.pop(name) for name in _SHARED if name in settings}
    source: dict[str, Any] = {role: column for role, column in roles.items() if column}
    source |= {"file": "frame", "include": include}
    parts = {"cohort": source, "predictors": kinds, "triage": settings}
    study = check_settings(Study, {"name": "frame", **parts, **shared}, source="triage")
    assert study.cohort and study.triage

    cohort = ready_cohort(table_of_frame(frame, "the cohort"), study.cohort, study.predictors)
    variables, _ = screen_predictors(cohort.predictors, study.missingness)
    prepared = prepare(
        cohort.rows,
        cohort.predictors,
        variables,
        study.triage,
        danger=account(study)["danger"],
        seed=study.seed,
    )
    flow = pd.concat([cohort.flow, prepared.flow], ignore_index=True)
    return simulate(prepared._replace(flow=flow), study.triage, study.seed, Workers(cores))
