"""A model's inputs, made from a raw ambulance extract as they were for training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.answers import Status
from sinepost.features.inputs import Input
from sinepost.features.reading import InputReader, Readings
from sinepost.readers.labels import folded, folded_names
from sinepost.readers.table import Table, table_of_frame
from sinepost.records.ambulance import read_ambulance
from sinepost.records.ambulance_tables import Scoring
from sinepost.records.candidates import AGE, NEXT, fitting
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.roles import ambulance_names
from sinepost.study.extracts import AmbulanceExtract, Extracts
from sinepost.study.predictors import PredictorKind, Predictors

_SIGNS = (("record", "time"), ("age", "age_unit"))


@dataclass(frozen=True)
class PreparedExtract:
    readings: Readings
    """One for each record."""
    keys: pd.Index
    record_of_row: NDArray[np.intp]
    """For each row of the main table, or -1 if it is part of no usable record."""


def is_raw(columns: Iterable[Any], extract: AmbulanceExtract) -> bool:
    """A raw extract has record ids and incident times, or ages with a column of units, and no
    column such as `drug=aspirin`."""
    names, usual = folded_names(tuple(columns)), ambulance_names(extract)
    return any(
        all(not names.isdisjoint(map(folded, usual[role])) for role in signs) for signs in _SIGNS
    ) and all(_source(name, extract) == name for name in names if "=" in name)


def prepare_extract(
    reader: InputReader, extract: AmbulanceExtract, tables: Sequence[Table] = ()
) -> PreparedExtract:
    """`tables` are the extract's, if they are open already."""
    inputs = dict(zip(map(folded, reader.columns), reader.inputs, strict=False))
    kinds = {_source(name, extract): _kind(entry) for name, entry in inputs.items()}
    if tables and tables[0].find(AGE):  # for the population, if it is not an input
        kinds.setdefault(AGE, "number")
    flags, measured = (
        {c for n, x in inputs.items() if x.indicator == wanted for c in (n, n.removesuffix(NEXT))}
        for wanted in (True, False)
    )
    ambulance = read_ambulance(
        extract, Predictors.of(kinds), tables=tables, scoring=Scoring(flags - measured)
    )
    age = ambulance.predictors.get(AGE, ambulance.records.get(AGE))
    ages = fitting([AGE, *ambulance_names(extract)["age"]], inputs)
    made = {} if age is None else {AGE: age}
    for name in inputs:
        # An item that nobody in this extract had has no column, and an age only has one.
        made[name] = ambulance.predictors.get(name, age if name in ages else False)
    frame = pd.DataFrame(made, index=ambulance.records.index, copy=False)
    readings = reader.read(table_of_frame(frame, "the ambulance extract"))

    status = np.vstack([readings.status, np.zeros(len(frame), np.int8)])
    status[-1, ambulance.mistimed] = Status.UNREADABLE
    for own, name in zip(status, map(folded, reader.columns[: len(reader.inputs)]), strict=False):
        blanked = ambulance.blanked.get(name, np.empty(0, np.intp))
        own[blanked[own[blanked] == Status.MISSING]] = Status.BLANKED
        sources = {name, AGE if name in ages else name.removesuffix(NEXT)}
        for column in sources & ambulance.unreadable.keys():
            own[ambulance.unreadable[column]] = Status.UNREADABLE
    keys = pd.Index(ambulance.records["key"])
    return PreparedExtract(Readings(readings.predictors, status), keys, ambulance.record_of_row)


def read_cohort(
    reader: InputReader, cohort: FurtherColumns, trained_on: AmbulanceExtract | None = None
) -> Readings:
    """Read the inputs from a study's own files, row for row with its cohort."""
    if not isinstance(cohort.source, Extracts):
        return reader.read(cohort.tables[0]).take(cohort.background["origin"].to_numpy())
    extract = cohort.source.ambulance
    if trained_on:  # What an input means is the model's to say, and the layout is the study's.
        ranges = {name: r for name, r in trained_on.ranges.items() if fitting([name], cohort.names)}
        changes = {
            "observations": [*extract.observations, *trained_on.observations],
            "items": [*extract.items, *trained_on.items],
            "ranges": extract.ranges | ranges,
        }
        extract = extract.model_copy(update=changes)
    prepared = prepare_extract(reader, extract)
    return prepared.readings.take(prepared.keys.get_indexer(cohort.rows["key"]))


def _source(name: str, extract: AmbulanceExtract) -> str:
    """Return the predictor that a study names to get this input."""
    column = folded(name).partition("=")[0]
    return column if fitting(extract.items, [column]) else folded(name)


def _kind(entry: Input) -> PredictorKind:
    if entry.kind == "multiple":
        return "multiple"
    return "number" if entry.kind == "number" and not entry.below_limit else "category"
