"""The cohort as the arrays that fitting works on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sinepost.errors import InputError
from sinepost.features.encoding import Variable, encode
from sinepost.stats.sample import Mask
from sinepost.study.folds import Folds

Columns = tuple[int, ...]

TEST_SET = "Test set"


@dataclass(frozen=True, eq=False)
class EncodedCohort:
    """Every array has one entry a row, in the cohort's order."""

    matrix: sparse.csr_matrix
    variables: Sequence[Variable]
    outcome: Mask
    cluster: NDArray[np.intp]
    """Positions in `clusters`, or -1 for a row that is never held out."""
    clusters: list[str]
    """What is held out in turn: the hospitals, or one test set."""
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
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    variables: Sequence[Variable],
    seed: int,
    folds: Folds,
) -> EncodedCohort:
    codes, names = pd.factorize(rows["cluster"])
    # The order settles ties when hospitals are dealt into folds, so letter case must not move it.
    clusters = sorted(names, key=str.upper)
    cluster = pd.Index(clusters).get_indexer(names)[codes]
    patient, named = pd.factorize(rows["patient"])
    unnamed = patient < 0
    patient[unnamed] = len(named) + np.arange(unnamed.sum())
    keys = rows["key"].to_numpy(dtype=object)
    hashes = pd.util.hash_array(keys, hash_key=f"{seed:016d}", categorize=False)
    draw = (hashes >> 11) / 2.0**53
    if has_test_set(rows, folds):
        order = _by_time(rows) if folds.hold_out == "time" else _by_patient(patient, draw)
        tested = order > np.quantile(order, 1 - folds.test_share, method="inverted_cdf")
        cluster, clusters = np.where(tested, 0, -1), [TEST_SET]
    return EncodedCohort(
        matrix=encode(predictors, variables),
        variables=variables,
        outcome=rows["outcome"].to_numpy(dtype=bool),
        cluster=cluster,
        clusters=clusters,
        patient=patient,
        draw=draw,
        seed=seed,
    )


def has_test_set(rows: pd.DataFrame, folds: Folds) -> bool:
    """Whether one set of rows is held out, in place of each hospital."""
    return folds.hold_out != "hospital" or rows["cluster"].nunique() == 1


def _by_time(rows: pd.DataFrame) -> NDArray[np.int64]:
    if untimed := int(rows["time"].isna().sum()):
        raise InputError(
            f"folds.hold_out is time, but {untimed:,} of {len(rows):,} rows have none. "
            "Name the column as cohort.time, and fill it in or remove those rows."
        )
    if rows["time"].nunique() == 1:
        raise InputError("folds.hold_out is time, but every row has the same time.")
    return rows["time"].to_numpy(dtype="datetime64[s]").astype(np.int64)


def _by_patient(patient: NDArray[np.intp], draw: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give all of a patient's rows one number, which owes nothing to the draw that thins them."""
    _, first_row = np.unique(patient, return_index=True)
    return np.modf(draw[first_row] * 2**20)[0][patient]


def digest_of(*arrays: NDArray[np.generic]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
