"""Drift and updating on a data frame, in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sinepost.analyses.update.analysis import Updated, update_model
from sinepost.analyses.update.episodes import read_episodes
from sinepost.analyses.update.inputs import starting_model
from sinepost.api.frames import FrameStudy
from sinepost.errors import InputError
from sinepost.models.model_file import ModelFile
from sinepost.study.update import Update
from sinepost.validation.workers import Workers


def update(
    frame: pd.DataFrame,
    model: ModelFile | str | Path | None = None,
    *,
    cores: int = 1,
    **settings: Any,
) -> Updated:
    """Look for drift in a model, update it in each way, and compare them. Nothing is written.

    `model` is `"tmacs"`, a model file's path, or a model, such as an earlier result's. `settings`
    are those of a study's `cohort`, such as `time="arrived"`, and of its `update`, such as
    `equation` or `extend={"numeric": ["age"]}`. The results equal that study's, but `flow` begins
    with the cohort's own exclusions, and `predictions` has `frame`'s index.
    """
    named = "in memory" if isinstance(model, ModelFile) else model
    given = FrameStudy(frame, "update", settings | {"model": named}, Update)
    study, workers = given.study, Workers(cores)
    assert study.update
    if study.predictors:
        raise InputError("update: the model names its own predictors. List new ones under extend.")
    start = model if isinstance(model, ModelFile) else starting_model(study.update, study.variables)
    episodes = read_episodes(given.table, given.source, start, study.update)
    found = update_model(start, episodes, study.update, study.variables, study.seed, workers)
    found.predictions.index = frame.index[found.predictions.index]
    return replace(found, flow=pd.concat([episodes.cohort_flow, found.flow], ignore_index=True))
