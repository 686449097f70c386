"""What the crew found and did before leaving the scene, as one row of predictors a record."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.records.adjustments import Adjustments
from sinepost.records.ambulance_tables import Part
from sinepost.records.candidates import NEXT, Candidate, fitting
from sinepost.records.clock import instants, seconds
from sinepost.records.problems import Problems
from sinepost.records.values import Values
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.extracts import AmbulanceExtract

HIGHEST_TAKEN = "rows differ, so the highest was taken"
MAX_ITEMS = 1_000
UNTIMED = 2.0**40  # later than any time, in seconds

Mask = NDArray[np.bool_]


@dataclass
class Findings:
    parts: Sequence[Part]
    owners: Sequence[NDArray[np.intp]]
    """For each part, the record that each row belongs to, or -1."""
    records: pd.DataFrame
    left_scene: NDArray[np.float64]
    """For each record, in seconds."""
    extract: AmbulanceExtract
    adjustments: Adjustments
    blanked: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """For a predictor, the records that had a value outside its range."""
    _times: dict[tuple[int, str], NDArray[np.float64]] = field(default_factory=dict)
    _late: dict[tuple[int, str], Mask] = field(default_factory=dict)
    _counted: set[tuple[int, str]] = field(default_factory=set)
    _sets: dict[int, dict[str, Mask]] = field(default_factory=dict)

    def predictors(self, candidates: Sequence[Candidate]) -> pd.DataFrame:
        problems = Problems()
        columns: dict[str, pd.Series | Mask] = {}
        for candidate in candidates:
            with problems.gathering():
                columns |= self._make(candidate)
        problems.raise_any()
        return pd.DataFrame(columns, index=self.records.index, copy=False)

    def _make(self, candidate: Candidate) -> dict[str, pd.Series | Mask]:
        name, count = candidate.name, len(self.records)
        values = self._plausible(self._values(candidate), candidate)
        if candidate.kind in ("multiple", "icd10"):
            return {name: values.as_list(count)}
        if candidate.recipe == "items":
            if len(values.levels) > MAX_ITEMS:
                raise InputError(
                    f"{name!r} has {len(values.levels):,} different items, and the limit is "
                    f"{MAX_ITEMS:,}. Group them, or remove it from the predictors."
                )
            return {f"{name}={item}": has for item, has in values.as_indicators(count).items()}

        if candidate.kind == "number":
            column, several = values.as_number(count)
            self.adjustments.note(name, HIGHEST_TAKEN, len(several))
        else:
            column, several = _as_labels(values).as_category(count)
            self.adjustments.note(name, "rows differ, so their levels were joined", len(several))
        if len(several) and candidate.recipe == "first_set" and not self._has_sets(candidate):
            raise InputError(
                f"A record has several values of {name!r}, and nothing says which came first. Name "
                "the column of their times as extracts.ambulance.columns.observation_time."
            )
        return {name: column}

    def _values(self, candidate: Candidate) -> Values:
        if candidate.recipe in ("age", "previous_contact"):
            derived = self.records["age_years" if candidate.recipe == "age" else candidate.recipe]
            return Values.of(derived, np.arange(len(derived)))
        holders = [n for n, part in enumerate(self.parts) if candidate.column in part.cells]
        return Values.together([self._values_in(n, candidate) for n in holders])

    def _values_in(self, n: int, candidate: Candidate) -> Values:
        """Return a candidate's values from the rows of the nth part that may be used."""
        part, owner, name = self.parts[n], self.owners[n], candidate.column
        cells = part.cells[name]
        dropped = {"recorded after leaving the scene, so left out": self._late_rows(n, name)}
        if name in KNOWN.not_above and KNOWN.not_above[name] in part.cells:
            ceiling = KNOWN.not_above[name]
            above = _numbers(cells) > _numbers(part.cells[ceiling])
            dropped[f"above {ceiling}, so blanked"] = above
        for reason, rows in dropped.items():
            if rows.any():
                if (n, name) not in self._counted:
                    affected = Values.of(cells[rows], owner[rows]).record
                    self.adjustments.note(name, reason, len(np.unique(affected)))
                owner = np.where(rows, -1, owner)
        self._counted.add((n, name))
        if candidate.recipe in ("first_set", "next_set"):
            owner = np.where(self._observation_sets(n)[candidate.recipe], owner, -1)
        return Values.of(cells, owner)

    def _plausible(self, values: Values, candidate: Candidate) -> Values:
        names = [candidate.name, candidate.name.removesuffix(NEXT)]
        given = [limits for name, limits in self.extract.ranges.items() if fitting([name], names)]
        if not given and names[1] not in KNOWN.ranges:
            return values
        low, high = given[-1] if given else KNOWN.ranges[names[1]]
        numbers = pd.to_numeric(values.levels, errors="coerce").to_numpy(dtype=float)
        outside = ((numbers < low) | (numbers > high))[values.code]
        self.blanked[candidate.name] = np.unique(values.record[outside])
        affected = len(self.blanked[candidate.name])
        self.adjustments.note_outside(candidate.name, (low, high), affected)
        return values.where(~outside)

    def _late_rows(self, n: int, name: str) -> Mask:
        """Mark the rows on which a column tells of the journey or the hospital."""
        part = self.parts[n]
        late = np.zeros(len(part.cells), dtype=bool)
        if name in part.timed_by:
            late |= self._after_leaving(n, part.timed_by[name])
        for pattern, (marker, value) in KNOWN.at_hospital.items():
            if marker in part.cells and fitting([pattern], [name]):
                late |= part.cells[marker].isin([value]).to_numpy()
        return late

    def _after_leaving(self, n: int, timer: str) -> Mask:
        if (n, timer) not in self._late:
            owner, time = self.owners[n], self._seconds(n, timer)
            left = np.append(self.left_scene, np.nan)[owner]
            self._late[n, timer] = time > left
            unchecked = np.unique(owner[(owner >= 0) & np.isnan(left) & ~np.isnan(time)])
            self.adjustments.note(timer, "no time of leaving the scene, so kept", len(unchecked))
        return self._late[n, timer]

    def _seconds(self, n: int, timer: str) -> NDArray[np.float64]:
        """Of two readings, take the later: the earlier could pass the journey off as the scene."""
        if (n, timer) not in self._times:
            self._times[n, timer] = seconds(instants(self.parts[n].cells, timer)["latest"])
        return self._times[n, timer]

    def _has_sets(self, candidate: Candidate) -> bool:
        return any(
            candidate.column in part.cells
            and part.roles.keys() & {"observation_type", "observation_time"}
            for part in self.parts
        )

    def _observation_sets(self, n: int) -> dict[str, Mask]:
        if n not in self._sets:
            part, owner = self.parts[n], self.owners[n]
            time = np.full(len(owner), np.nan)
            if timer := part.roles.get("observation_time"):
                time = self._seconds(n, timer)
                owner = np.where(self._after_leaving(n, timer), -1, owner)
            kind = part.cells.get(part.roles.get("observation_type"), pd.Series(time * np.nan))
            self._sets[n] = observation_sets(owner, kind, time)
        return self._sets[n]


def observation_sets(
    owner: NDArray[np.intp], kind: pd.Series, time: NDArray[np.float64]
) -> dict[str, Mask]:
    """Mark each record's first set (its earliest primary one, if any) and the earliest other."""
    further = kind.isin(KNOWN.further_rows).to_numpy()
    rank = np.where(kind.isin(KNOWN.primary_sets), 0, np.where(kind.isna(), 2, 1))
    time = np.nan_to_num(time, nan=UNTIMED)

    def lowest(order: NDArray[np.float64], among: Mask) -> Mask:
        best = np.full(owner.max(initial=0) + 2, np.inf)
        np.minimum.at(best, owner[among], order[among])
        return among & (order == best[owner])

    sets = (owner >= 0) & ~further
    first = lowest((rank > 0) * 8 * UNTIMED + 4 * time + rank, sets)
    return {"first_set": first | further, "next_set": lowest(4 * time + rank, sets & ~first)}


def _numbers(cells: pd.Series) -> NDArray[np.float64]:
    levels = pd.to_numeric(cells.array.categories, errors="coerce").to_numpy(dtype=float)
    return np.append(levels, np.nan)[cells.array.codes]


def _as_labels(values: Values) -> Values:
    if not pd.api.types.is_numeric_dtype(values.levels):
        return values
    labels = pd.Index([f"{number:.15g}" for number in values.levels], dtype="str")
    return Values(values.record, values.code, labels)
