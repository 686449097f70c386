"""Columns of a study's own files that need not be predictors, row for row with its cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from sinepost.readers.labels import folded
from sinepost.readers.table import Table, open_table
from sinepost.records.ambulance import read_ambulance
from sinepost.records.ready import open_ready_cohort
from sinepost.records.roles import ambulance_names, header_hints
from sinepost.study.cohort import ReadyCohort
from sinepost.study.extracts import Extracts
from sinepost.study.predictors import PredictorKind, Predictors


@dataclass(frozen=True, eq=False)
class FurtherColumns:
    """They are read when asked for, so that naming one repeats no modelling."""

    source: ReadyCohort | Extracts
    declared: Predictors
    rows: pd.DataFrame
    predictors: pd.DataFrame
    background: pd.DataFrame
    """These three are as in `Cohort`."""

    @cached_property
    def tables(self) -> list[Table]:
        """The ready cohort's table, or the ambulance extract's."""
        if isinstance(self.source, ReadyCohort):
            return [open_ready_cohort(self.source, self.declared)]
        parts = [self.source.ambulance, *self.source.ambulance.children]
        roles = ambulance_names(self.source.ambulance).values()
        hints = header_hints([*roles, list(self.predictors)])
        return [open_table(part, hints) for part in parts]

    @property
    def names(self) -> list[str]:
        """All that are on offer, in lower case."""
        in_files = [column for table in self.tables for column in table.columns]
        return list(dict.fromkeys(map(folded, [*self.predictors, *in_files])))

    def read(self, kinds: Mapping[str, PredictorKind]) -> pd.DataFrame:
        in_hand = {
            (folded(name), "category" if column.dtype == "category" else "number"): column
            for name, column in [*self._background().items(), *self.predictors.items()]
            if column.dtype != "str"
        }
        columns = {name: in_hand.get((folded(name), kind)) for name, kind in kinds.items()}
        if unread := {name: kinds[name] for name, found in columns.items() if found is None}:
            columns |= self._from_files(unread).reset_index(drop=True).items()
        return pd.DataFrame(columns, index=self.rows.index)

    def _background(self) -> pd.DataFrame:
        """Return the background under the names that a study would ask for."""
        if isinstance(self.source, ReadyCohort):
            return pd.DataFrame()
        names = ambulance_names(self.source.ambulance)
        spelt = {
            role: next(name for name in map(folded, names[role]) if name in self.names)
            for role in self.background.columns.intersection(list(names))
        }
        return self.background.drop(columns="origin").rename(columns=spelt)

    def _from_files(self, kinds: Mapping[str, PredictorKind]) -> pd.DataFrame:
        if isinstance(self.source, ReadyCohort):
            return self.tables[0].read(kinds).take(self.background["origin"])
        ambulance = read_ambulance(self.source.ambulance, Predictors.of(kinds))
        places = pd.Index(ambulance.records["key"]).get_indexer(self.rows["key"])
        made = ambulance.predictors.take(places)
        return made.rename(columns={folded(name): name for name in kinds})
