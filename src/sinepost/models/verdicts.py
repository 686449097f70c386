"""The rules for who gets no risk, and for what is noted on a patient's row."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sinepost.features.answers import Status
from sinepost.features.inputs import Input
from sinepost.study.cohort import Criterion

NOTES = {
    Status.MISSING: "required, but missing",
    Status.UNSEEN: "a level that is new, or was rare in training",
    Status.PARTLY_UNSEEN: "has an item that is new, or was rare in training",
    Status.UNUSUAL: "beyond the usual range",
    Status.BLANKED: "implausible, so taken as missing",
    Status.UNCHECKED: "absent, so the population was not checked",
    Status.IMPOSSIBLE: "impossible",
    Status.UNREADABLE: "unreadable or ambiguous",
    Status.OUTSIDE: "outside the model's population",
    Status.POPULATION_UNKNOWN: "needed to check the model's population",
}
TOO_MANY_MISSING = "too many inputs are missing"

# What follows from a status, as bits.
_NOTED, _LACKING, _REFUSED = 1, 2, 4


@dataclass(frozen=True)
class Verdicts:
    refused: NDArray[np.bool_]
    lacking: NDArray[np.intp]
    """How many inputs each patient lacks."""
    patient: NDArray[np.intp]
    note: NDArray[np.intp]
    decisive: NDArray[np.bool_]
    """For each note: its patient (in order), its place in `wording`, and whether it refuses."""
    wording: Sequence[str]

    def notes(self) -> pa.Array | list[str | None]:
        """Return each patient's notes as one text."""
        if len(self.refused) == 1:
            return ["; ".join(self.wording[note] for note in self.note) or None]
        starts = np.searchsorted(self.patient, np.arange(len(self.refused) + 1)).astype(np.int32)
        notes = pa.array(self.wording).take(self.note)
        none = pa.array(np.diff(starts) == 0)
        return pc.binary_join(pa.ListArray.from_arrays(starts, notes, mask=none), "; ")

    def reasons(self) -> Counter[str]:
        """Count the patients with no risk, each under the first reason."""
        _, first = np.unique(self.patient[self.decisive], return_index=True)
        return self._count(self.note[self.decisive][first])

    def warnings(self) -> Counter[str]:
        """Count the notes on patients who have a risk."""
        return self._count(self.note[~self.refused[self.patient]])

    def _count(self, notes: NDArray[np.intp]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for note, count in zip(*np.unique(notes, return_counts=True), strict=True):
            counts[self.wording[note]] += int(count)
        return counts


class Rules:
    """What each status of each input and criterion leads to."""

    def __init__(
        self,
        inputs: Sequence[Input],
        population: Sequence[Criterion],
        max_missing: int | None,
        pooled: Collection[str],
    ) -> None:
        """The `pooled` inputs have a term for any other level."""
        names = [entry.name for entry in inputs] + [criterion.column for criterion in population]
        names.append("a date or time")  # of a raw extract's record; other readings have no such row
        self._max_missing = len(inputs) if max_missing is None else max_missing
        self._wording = [f"{name}: {NOTES.get(status)}" for name in names for status in Status]
        self._wording.append(TOO_MANY_MISSING)

        effects = np.full((len(names), len(Status)), _NOTED, np.uint8)
        effects[:, [Status.FINE, Status.MISSING]] = 0
        effects[:, [Status.IMPOSSIBLE, Status.UNREADABLE]] |= _REFUSED
        for effect, entry in zip(effects, inputs, strict=False):
            lacking = [Status.MISSING, Status.BLANKED]
            if entry.name not in pooled and not entry.blank_means_none:
                lacking.append(Status.UNSEEN)
            effect[lacking] |= _LACKING | (_NOTED | _REFUSED if entry.required else 0)
        self._for_anyone = effects.copy()
        effects[:, [Status.OUTSIDE, Status.POPULATION_UNKNOWN]] |= _REFUSED
        self._for_population = effects

    def judge(self, status: NDArray[np.int8], any_population: bool = False) -> Verdicts:
        count = status.shape[1]
        # Most cells are fine, so only the others are looked at.
        check, patient = np.divmod(np.flatnonzero(status), max(count, 1))
        note = len(Status) * check + status[check, patient]
        effects = (self._for_anyone if any_population else self._for_population).take(note)
        lacking = np.bincount(patient[effects & _LACKING > 0], minlength=count)
        too_many = np.flatnonzero(lacking > self._max_missing)

        noted = effects & _NOTED > 0
        patient = np.concatenate([patient[noted], too_many])
        note = np.concatenate([note[noted], np.full(len(too_many), len(self._wording) - 1)])
        decisive = np.concatenate([effects[noted] & _REFUSED > 0, np.ones(len(too_many), bool)])
        refused = np.bincount(patient[decisive], minlength=count) > 0
        order = patient.argsort(kind="stable")
        return Verdicts(
            refused, lacking, patient[order], note[order], decisive[order], self._wording
        )
