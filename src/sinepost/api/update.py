"""Drift and updating on a data frame, in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sinepost.analyses.update.analysis import Updated, update_model
from sinepost.analyses.update.episodes import read_episodes
from sinepost.analyses.update.inputs import starting_model
from sinepost.models.model_file import ModelFile
from sinepost.readers.table import table_of_frame
from sinepost.study.cohort import CohortColumns
from sinepost.study.loading import check_settings
from sinepost.study.method import Method
from sinepost.study.update import Update

_SEED: int = Method.model_fields["seed"].default


def update(
    frame: pd.DataFrame,
    model: ModelFile | str | Path | None = None,
    *,
    time: str,
    outcome: str | None = None,
    follow_up: dict[str, Any] | None = None,
    cluster: str | None = None,
    patient: str | None = None,
    key: str | None = None,
    seed: int = _SEED,
    **settings: Any,
) -> Updated:
    """Look for drift in a model, update it in each way, and compare them. Nothing is written.

    `model` is `"tmacs"`, a model file's path, or a model, such as an earlier result's. The named
    arguments are a study's `cohort` settings, and `settings` are those of its `update` section,
    such as `equation` or `extend={"numeric": ["age"]}`. `predictions` has `frame`'s index,
    and `tables["flow"]` accounts for each of its rows.
    """
    roles = {"time": time, "outcome": outcome, "cluster": cluster, "patient": patient, "key": key}
    columns = check_settings(CohortColumns, roles | {"follow_up": follow_up}, source="update")
    named = "in memory" if isinstance(model, ModelFile) else model
    section = check_settings(Update, settings | {"model": named}, source="update")
    start = model if isinstance(model, ModelFile) else starting_model(section, {})
    episodes = read_episodes(table_of_frame(frame, "the cohort"), columns, start, section)
    updated = update_model(start, episodes, section, {}, seed)
    predictions = updated.predictions
    flow = pd.concat([episodes.cohort_flow, updated.tables["flow"]], ignore_index=True)
    return replace(
        updated,
        predictions=predictions.set_axis(frame.index[predictions.index]),
        tables=updated.tables | {"flow": flow},
    )
