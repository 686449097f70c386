"""A model's inputs, made from a raw ambulance extract as they were for training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.answers import Status
from sinepost.features.inputs import Input
from sinepost.features.reading import InputReader, Readings
from sinepost.readers.labels import folded
from sinepost.readers.table import Table, table_of_frame
from sinepost.records import yas
from sinepost.records.ambulance import read_ambulance
from sinepost.records.candidates import AGE, NEXT, fitting
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.roles import find_roles, with_given
from sinepost.study.extracts import AmbulanceExtract, Extracts
from sinepost.study.predictors import PredictorKind, Predictors


@dataclass(frozen=True)
class PreparedExtract:
    readings: Readings
    """One for each record."""
    keys: pd.Index
    record_of_row: NDArray[np.intp]
    """For each row of the main table, or -1 if it is part of no usable record."""


def is_raw(table: Table, extract: AmbulanceExtract) -> bool:
    """A raw extract has record ids and incident times, and no column such as `drug=aspirin`."""
    roles = find_roles(table, with_given(yas.ROLES, extract.columns))
    made = any(_source(column, extract) != folded(column) for column in table.columns)
    return {"record", "time"} <= roles.keys() and not made


def prepare_extract(
    reader: InputReader, extract: AmbulanceExtract, tables: Sequence[Table] = ()
) -> PreparedExtract:
    """`tables` are the extract's, if they are open already."""
    names = [folded(column) for column in reader.columns[: len(reader.inputs)]]
    kinds = {
        _source(name, extract): _kind(entry)
        for name, entry in zip(names, reader.inputs, strict=True)
    }
    ambulance = read_ambulance(extract, Predictors.of(kinds), tables=tables, lenient=True)
    made = {AGE: ambulance.records[AGE]} if AGE in ambulance.records else {}
    for name in names:
        # An item that nobody in this extract had has no column, and an age only has one.
        absent = False if _source(name, extract) != name else made.get(AGE)
        made[name] = ambulance.predictors.get(name, absent)
    frame = pd.DataFrame(made, index=ambulance.records.index, copy=False)
    readings = reader.read(table_of_frame(frame, "the ambulance extract"))
    for status, name in zip(readings.status, names, strict=False):
        blanked = ambulance.blanked.get(name, np.empty(0, np.intp))
        status[blanked[status[blanked] == Status.MISSING]] = Status.BLANKED
        for column in {name, name.removesuffix(NEXT)} & ambulance.unreadable.keys():
            status[ambulance.unreadable[column]] = Status.UNREADABLE
    return PreparedExtract(readings, pd.Index(ambulance.records["key"]), ambulance.record_of_row)


def read_cohort(reader: InputReader, cohort: FurtherColumns) -> Readings:
    """Read the inputs from a study's own files, row for row with its cohort."""
    if isinstance(cohort.source, Extracts):
        prepared = prepare_extract(reader, cohort.source.ambulance)
        return prepared.readings.take(prepared.keys.get_indexer(cohort.rows["key"]))
    return reader.read(cohort.tables[0]).take(cohort.origin.to_numpy())


def _source(name: str, extract: AmbulanceExtract) -> str:
    """Return the predictor that a study names to get this input."""
    column = folded(name).partition("=")[0]
    return column if fitting(extract.items, [column]) else folded(name)


def _kind(entry: Input) -> PredictorKind:
    if entry.kind == "multiple":
        return "multiple"
    return "number" if entry.kind == "number" and not entry.below_limit else "category"
