"""Sets of patients, held as counts of each pattern of bands. No row is ever copied."""

import hashlib
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse

from sinepost.stats.sample import Floats, Integers

Counts = NDArray[np.int64]
"""Two rows, for patients without and with the need for care, and a column for each pattern."""


@dataclass(frozen=True)
class Population:
    """Those from whom the sets are drawn. A cell is a place in flattened `Counts`."""

    design: sparse.csr_array
    """The regression's columns, a row for each pattern."""
    features: NDArray[np.float32]
    """The trees' columns, a row for each pattern."""
    cells: Integers
    """Each record's cell. A patient's records are next to each other."""
    records: Integers
    """How many records each patient has."""

    @property
    def parameters(self) -> int:
        return self.design.shape[1]

    @property
    def patients(self) -> int:
        return len(self.records)

    @cached_property
    def digest(self) -> str:
        design = self.design
        parts = (design.indices, design.indptr, self.features, self.cells, self.records)
        return hashlib.sha256(b"|".join(part.tobytes() for part in parts)).hexdigest()

    def draw_records(self, random: Generator) -> Counts:
        """Count one record of each patient, taken at random, so that nobody is in two sets."""
        only, first, number = self._by_patient
        return only + self._count(self.cells[first + random.integers(number)])

    @cached_property
    def _by_patient(self) -> tuple[Counts, Integers, Integers]:
        first, several = np.cumsum(self.records) - self.records, self.records > 1
        return self._count(self.cells[first[~several]]), first[several], self.records[several]

    def _count(self, cells: Integers) -> Counts:
        return np.bincount(cells, minlength=2 * len(self.features)).reshape(2, -1)


def patients_for(events: int, prevalence: float) -> int:
    """Return how many patients are expected to hold so many of the rarer outcome."""
    # As a fraction, so that rounding error cannot add a patient.
    share = Fraction(prevalence).limit_denominator(10**9)
    return math.ceil(events / min(share, 1 - share))


def draw(left: Counts, patients: int, random: Generator) -> Counts:
    """Draw a simple random sample, without replacement, and take it out of `left`."""
    drawn = random.multivariate_hypergeometric(left.ravel(), patients).reshape(left.shape)
    left -= drawn
    return drawn


def deal(counts: Counts, folds: int, random: Generator) -> list[Counts]:
    """Split a set at random into folds that have equal shares of each outcome."""
    left = counts.copy()
    return [
        np.stack([draw(outcome, outcome.sum() // remaining, random) for outcome in left])
        for remaining in range(folds, 0, -1)
    ]


def as_rows(counts: Counts, risk: Floats) -> tuple[Integers, Floats]:
    """Return each patient's outcome and risk, given each pattern's risk."""
    return np.repeat([0, 1], counts.sum(axis=1)), np.repeat(np.tile(risk, 2), counts.ravel())
