"""Which episodes are learnt now, which wait for the next batch, and which never are."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.update.progress import Progress
from sinepost.analyses.update.stream import row_hashes
from sinepost.errors import InputError
from sinepost.features.reading import InputReader, Readings
from sinepost.models.model_file import ModelFile
from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.records.flow import Flow
from sinepost.records.identifiers import without_placeholders
from sinepost.records.ready import read_ready
from sinepost.stats.sample import Floats, Mask
from sinepost.study.cohort import CohortColumns, ReadyCohort
from sinepost.study.follow_up import FollowUp
from sinepost.study.predictors import PredictorKind, Predictors
from sinepost.study.update import Update


class Episodes(NamedTuple):
    """A cohort as updating sees it. The first three are row for row."""

    rows: pd.DataFrame
    readings: Readings
    """The model's inputs."""
    new_predictors: pd.DataFrame
    unknown_times: pd.Series
    """Of those that are not in `rows` because their outcome is unknown."""
    has_key: bool = True
    """Whether the user named each episode, so that two alike are known to be two."""
    several_files: bool = False
    follow_up: FollowUp | None = None

    @property
    def outcome(self) -> str | None:
        """The outcome in words, if it was found in linked records."""
        if not (linked := self.follow_up):
            return None
        events = " or ".join(sorted(linked.outcome))
        return f"{events} within {linked.days} days ({linked.position} position)"


class Chosen(NamedTuple):
    learnt: Mask
    waiting: pd.Series
    """The times of those that are left for the next batch."""
    flow: pd.DataFrame


def new_kinds(model: ModelFile, settings: Update) -> dict[str, PredictorKind]:
    extend = settings.extend
    taken = [folded(entry.name) for entry in model.inputs]
    for name in extend.numeric + extend.categorical:
        if folded(name) in taken:
            raise InputError(f"update.extend: {name} is in the model already, or listed twice.")
        taken.append(folded(name))
    kinds: dict[str, PredictorKind] = dict.fromkeys(extend.numeric, "number")
    return kinds | dict.fromkeys(extend.categorical, "category")


def read_episodes(
    table: Table, columns: CohortColumns, model: ModelFile, settings: Update
) -> Episodes:
    """Read a ready cohort. Its `rows` are labelled by their positions in the table."""
    if not columns.time:
        raise InputError("Updating needs the date of each episode. Name its column as cohort.time.")
    reader = InputReader(model.inputs, model.population, settings.columns)
    kinds = new_kinds(model, settings)
    used = map(folded, [*reader.columns, *kinds])
    if columns.outcome and folded(columns.outcome) in used:
        raise InputError(f"{columns.outcome} is the outcome, so it cannot be a predictor too.")
    cohort, _, unknown_times = read_ready(table, columns, Predictors())
    origin = cohort.origin.to_numpy()
    return Episodes(
        cohort.rows.set_axis(origin),
        reader.read(table).take(origin),
        table.read(kinds).take(origin).reset_index(drop=True),
        unknown_times,
        has_key=bool(columns.key),
        several_files=isinstance(columns, ReadyCohort) and len(columns.file) > 1,
        follow_up=columns.follow_up,
    )


def choose(
    episodes: Episodes, scored: Mask, design: Floats, progress: Progress | None, settings: Update
) -> Chosen:
    time, unknown = episodes.rows["time"], episodes.unknown_times.dropna()
    if time.isna().all():
        raise InputError("Updating needs the date of each episode, and every one is blank.")
    flow = Flow("update", len(time), start="Episodes with an outcome")
    flow.exclude("No date", time.isna())
    flow.exclude(
        "The model gives no risk: an input is missing, impossible or outside its population",
        ~scored,
    )
    flow.exclude("A copy of another episode", _copies(episodes, design))
    if not flow.kept.any():
        raise InputError(
            "The model gives no episode a risk. 'sinepost predict' on the cohort's file says why."
        )
    if progress:
        progress.require_same_outcome(episodes.outcome)
        if not settings.allow_gap:
            progress.require_no_gap(pd.concat([time[flow.kept], unknown]))
        flow.exclude(
            "Not after the time that the model has learnt through", time <= progress.last_time
        )
        unknown = unknown[unknown > progress.last_time]

    new = flow.kept
    if settings.learn_through:
        later = time >= pd.Timestamp(settings.learn_through) + pd.Timedelta(days=1)
        flow.exclude("Left for the next batch: after learn_through", later)
    # Where outcomes are still coming in, events are known first, and alone they would mislead.
    last_non_event = time[flow.kept & (episodes.rows["outcome"] == 0)].max()
    if (unknown > last_non_event).any():
        early = time > last_non_event
        flow.exclude("Left for the next batch: only events are known so far", early)
    if not (flow.kept.any() or progress):
        raise InputError("No episode is as early as update.learn_through. Make it later.")
    unlearnt = pd.concat([time[new & ~flow.kept], unknown])
    return Chosen(flow.kept, unlearnt[~(unlearnt <= time[flow.kept].max())], flow.table())


def _copies(episodes: Episodes, design: Floats) -> Mask:
    """Mark repeats, as overlapping files give, where the patient or the time of day shows them."""
    rows = episodes.rows.reset_index(drop=True)
    if episodes.has_key:
        return np.zeros(len(rows), dtype=bool)
    telling = without_placeholders(rows["patient"])[0].notna()
    if episodes.several_files:
        telling |= rows["time"] != rows["time"].dt.normalize()
    alike = rows.drop(columns="key").assign(inputs=row_hashes(pd.DataFrame(design)))
    return (telling & alike.duplicated()).to_numpy()
