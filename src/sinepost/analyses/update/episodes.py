"""Which episodes are learnt now, which wait for the next batch, and which never are."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.update.bookmark import Bookmark
from sinepost.analyses.update.stream import row_hashes
from sinepost.errors import InputError
from sinepost.features.extracts import read_cohort
from sinepost.features.reading import InputReader, Readings
from sinepost.models.model_file import ModelFile
from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.records.flow import Flow
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.identifiers import without_placeholders
from sinepost.records.ready import read_ready
from sinepost.stats.sample import Floats, Mask
from sinepost.study.cohort import CohortColumns, ReadyCohort
from sinepost.study.follow_up import FollowUp
from sinepost.study.predictors import PredictorKind, Predictors
from sinepost.study.update import Update

# Fewer unknown outcomes may be chance, and a hospital that has been silent longer has left.
_A_SPELL = 10
_LONGEST_LAG = pd.Timedelta(days=183)
_LONGEST_LULL = pd.Timedelta(days=31)
_LULL_IN_EPISODES = 50


class Episodes(NamedTuple):
    """A cohort as updating sees it. The first three are row for row."""

    rows: pd.DataFrame
    readings: Readings
    """The model's inputs."""
    new_predictors: pd.DataFrame
    unknown: pd.DataFrame
    """The `cluster` and `time` of those that are not in `rows` because their outcome is unknown."""
    has_key: bool = True
    """Whether the user named each episode, so that two alike are known to be two."""
    several_files: bool = False
    follow_up: FollowUp | None = None
    cohort_flow: pd.DataFrame | None = None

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
    passed_over: int
    """New episodes with no outcome yet, which learning has now gone past."""
    too_late: int
    """The fewest of the old episodes that the model cannot have learnt."""


def _new_kinds(model: ModelFile, settings: Update) -> dict[str, PredictorKind]:
    extend = settings.extend
    taken = [folded(entry.name) for entry in model.inputs]
    for name in extend.numeric + extend.categorical:
        if folded(name) in taken:
            raise InputError(f"update.extend: {name} is in the model already, or listed twice.")
        taken.append(folded(name))
    kinds: dict[str, PredictorKind] = dict.fromkeys(extend.numeric, "number")
    return kinds | dict.fromkeys(extend.categorical, "category")


def episodes_of(further: FurtherColumns, model: ModelFile, settings: Update) -> Episodes:
    """Read a study's cohort, whether it is ready or made from extracts."""
    if isinstance(further.source, ReadyCohort):
        return read_episodes(further.tables[0], further.source, model, settings)
    reader = InputReader(model.inputs, model.population, settings.columns)
    readings = read_cohort(reader, further, model.extract)
    new_predictors = further.read(_new_kinds(model, settings))
    return Episodes(further.rows, readings, new_predictors, unknown=further.rows[:0])


def read_episodes(
    table: Table, columns: CohortColumns, model: ModelFile, settings: Update
) -> Episodes:
    """Read a ready cohort. Its `rows` are labelled by their positions in the table."""
    if not columns.time:
        raise InputError("Updating needs the date of each episode. Name its column as cohort.time.")
    reader = InputReader(model.inputs, model.population, settings.columns)
    kinds = _new_kinds(model, settings)
    used = map(folded, [*reader.columns, *kinds])
    if columns.outcome and folded(columns.outcome) in used:
        raise InputError(f"{columns.outcome} is the outcome, so it cannot be a predictor too.")
    cohort, _, unknown = read_ready(table, columns, Predictors())
    origin = cohort.background["origin"].to_numpy()
    return Episodes(
        cohort.rows.set_axis(origin),
        reader.read(table).take(origin),
        table.read(kinds).take(origin).reset_index(drop=True),
        unknown,
        has_key=bool(columns.key),
        several_files=isinstance(columns, ReadyCohort) and len(columns.file) > 1,
        follow_up=columns.follow_up,
        cohort_flow=cohort.flow,
    )


def choose(
    episodes: Episodes, scored: Mask, design: Floats, bookmark: Bookmark | None, settings: Update
) -> Chosen:
    rows, unknown = episodes.rows, episodes.unknown.dropna(subset="time")
    time = rows["time"]
    if time.isna().all():
        raise InputError("Updating needs the date of each episode, and every one is blank.")
    flow = Flow("update", len(time), start="Episodes with an outcome")
    flow.exclude("No date", time.isna())
    first, last = _believable_span(pd.concat([time, unknown["time"]]).dropna())
    flow.exclude("A stray date, far from all the others", ~time.between(first, last))
    unknown = unknown[unknown["time"].between(first, last)]
    flow.exclude("No risk: an input is missing or impossible, or not the model's patient", ~scored)
    flow.exclude("A copy of another episode", _copies(episodes, design))
    if not flow.kept.any():
        raise InputError(
            "The model gives no episode a risk. 'sinepost predict' on the cohort's file says why."
        )
    too_late = 0
    if bookmark:
        bookmark.require_same_outcome(episodes.outcome)
        too_late = max(int((time[flow.kept] <= bookmark.last_time).sum()) - bookmark.episodes, 0)
        flow.exclude("Not after the time the model has learnt through", time <= bookmark.last_time)
        if flow.kept.any() and not settings.allow_gap:
            bookmark.require_no_gap(pd.concat([time, unknown["time"]]))
        unknown = unknown[unknown["time"] > bookmark.last_time]

    new = flow.kept
    if settings.learn_through:
        later = time >= pd.Timestamp(settings.learn_through) + pd.Timedelta(days=1)
        flow.exclude("Left for the next batch: after learn_through", later)
    elif lagging := _lagging_from(rows, unknown):
        flow.exclude("Left for the next batch: a hospital's outcomes lag", time >= lagging)
    # Where outcomes are still coming in, events are known first, and alone they would mislead.
    last_non_event = time[new & (rows["outcome"] == 0)].max()
    if not (unknown["time"] <= last_non_event).all():
        flow.exclude("Left for the next batch: only events are known", ~(time <= last_non_event))
    if not (flow.kept.any() or bookmark):
        raise InputError(
            "No episode is as early as update.learn_through, or as the last known non-event."
        )
    unlearnt = pd.concat([time[new & ~flow.kept], unknown["time"]])
    passed = unlearnt <= time[flow.kept].max()
    return Chosen(flow.kept, unlearnt[~passed], flow.table(), int(passed.sum()), too_late)


def _believable_span(times: pd.Series) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Leave out the first or last 1% of episodes where a long silence cuts them off.

    One mistyped year would otherwise be the time learnt through, and bar every later batch.
    """
    ordered, few = pd.DatetimeIndex(times).sort_values(), max(len(times) // 100, 1)
    if len(ordered) < _LULL_IN_EPISODES:
        return ordered[0], ordered[-1]
    usual_wait = (ordered[-1 - few] - ordered[few]) / len(ordered)
    lull = max(_LONGEST_LULL, _LULL_IN_EPISODES * usual_wait)
    after_lull = np.flatnonzero(ordered[1:] - ordered[:-1] > lull) + 1
    first = after_lull[after_lull <= few].max(initial=0)
    end = after_lull[after_lull >= len(ordered) - few].min(initial=len(ordered))
    return ordered[first], ordered[end - 1]


def _lagging_from(rows: pd.DataFrame, unknown: pd.DataFrame) -> pd.Timestamp | None:
    """Return when the first hospital's outcomes ran out, if that was recent and before the rest's.

    Learning on past it would lose that hospital's episodes for good.
    """
    last_known = rows.groupby("cluster")["time"].max()
    end, own = last_known.max(), last_known.reindex(unknown["cluster"]).to_numpy()
    behind = unknown[(unknown["time"] > own) & (unknown["time"] < end)]
    spells = behind.groupby("cluster")["time"].agg(["min", "size"])
    starts = spells["min"][(spells["size"] >= _A_SPELL) & (spells["min"] > end - _LONGEST_LAG)]
    return starts.min() if len(starts) else None


def _copies(episodes: Episodes, design: Floats) -> Mask:
    """Mark repeats, as overlapping files give, where the patient or the time of day shows them.

    If a patient's copies differ in outcome, the event was coded later, and is the one to keep.
    """
    rows = episodes.rows.reset_index(drop=True)
    if episodes.has_key:
        return np.zeros(len(rows), dtype=bool)
    named = without_placeholders(rows["patient"])[0].notna()
    timed = (rows["time"] != rows["time"].dt.normalize()) & episodes.several_files
    alike = rows.drop(columns="key").assign(inputs=row_hashes(pd.DataFrame(design)))
    alike = alike.assign(outcome=rows["outcome"].where(~named, 1))
    events_first = rows["outcome"].sort_values(ascending=False, kind="stable").index
    return ((named | timed) & alike.loc[events_first].duplicated().sort_index()).to_numpy()
