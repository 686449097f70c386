"""The cohort as the arrays that fitting works on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sinepost.features.encoding import Variable, encode

Mask = NDArray[np.bool_]
Columns = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class EncodedCohort:
    """Every array has one entry a row, in the cohort's order."""

    matrix: sparse.csr_matrix
    variables: Sequence[Variable]
    outcome: Mask
    cluster: NDArray[np.intp]
    """Positions in `clusters`."""
    clusters: list[str]
    patient: NDArray[np.intp]
    """A number for each person. A row that names nobody is a person of its own."""
    draw: NDArray[np.float64]
    """A uniform number made from the row's key and the seed alone, for folds and thinning."""
    seed: int

    @cached_property
    def digest(self) -> str:
        return digest_of(self.matrix.data, self.matrix.indices, self.matrix.indptr)

    def same_patients(self, rows: Mask) -> Mask:
        """Return every row of every patient who is among `rows`."""
        seen = np.zeros(len(rows), dtype=bool)
        seen[self.patient[rows]] = True
        return seen[self.patient]


def encode_cohort(
    rows: pd.DataFrame, predictors: pd.DataFrame, variables: Sequence[Variable], seed: int
) -> EncodedCohort:
    cluster, clusters = pd.factorize(rows["cluster"], sort=True)
    patient, named = pd.factorize(rows["patient"])
    unnamed = patient < 0
    patient[unnamed] = len(named) + np.arange(unnamed.sum())
    keys = rows["key"].to_numpy(dtype=object)
    hashes = pd.util.hash_array(keys, hash_key=f"{seed:016d}", categorize=False)
    return EncodedCohort(
        matrix=encode(predictors, variables),
        variables=variables,
        outcome=rows["outcome"].to_numpy(dtype=bool),
        cluster=cluster,
        clusters=list(clusters),
        patient=patient,
        draw=(hashes >> 11) / 2.0**53,
        seed=seed,
    )


def digest_of(*arrays: NDArray[np.generic]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
