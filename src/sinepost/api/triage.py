"""The triage simulation on a data frame, in memory."""

from typing import Any

import pandas as pd

from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.simulation import Simulation, simulate
from sinepost.api.frames import FrameStudy
from sinepost.study.account import account
from sinepost.study.triage import Triage
from sinepost.validation.workers import Workers


def triage(frame: pd.DataFrame, *, cores: int = 1, **settings: Any) -> Simulation:
    """Simulate triage by logistic regression and XGBoost. Nothing is written.

    `settings` are as for `validate`, with those of a study's `triage`, such as `repeats=200` or
    `trauma={}`. The results equal that study's, but `flow` begins with the cohort's own exclusions.
    """
    given = FrameStudy(frame, "triage", settings, Triage)
    study, cohort = given.study, given.cohort
    assert study.triage
    prepared = prepare(
        cohort.rows,
        cohort.predictors,
        given.variables,
        study.triage,
        danger=account(study)["danger"],
        seed=study.seed,
    )
    flow = pd.concat([cohort.flow, prepared.flow], ignore_index=True)
    return simulate(prepared._replace(flow=flow), study.triage, study.seed, Workers(cores))
