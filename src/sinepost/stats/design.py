"""The sums that a regression takes over its design matrix, dense or sparse."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from sinepost.stats.sample import Floats

Matrix = Any
"""A two-dimensional array, or any of SciPy's sparse matrices."""

_CELLS_AT_A_TIME = 2**17
_MOST_PAIR_CELLS = 2**23
# A column that is fuller than this is multiplied faster with its zeros than without.
_DENSE_SHARE = 0.06
# Below this, SciPy's overhead on each sparse product outweighs the zeros that it skips.
_FEWEST_SPARSE_PRODUCTS = 2**24

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0
_controller = cache(ThreadpoolController)
_upper_triangle = cache(np.triu_indices)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep linear algebra to one thread, since its rounding depends on how many it has.

    The limit belongs to the process, so it lasts until the last of the callers has left.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


class Design:
    """A design matrix. Every method takes and returns one entry for each of several fits."""

    def __init__(self, matrix: Matrix, *, intercept: bool) -> None:
        ones = np.ones((matrix.shape[0], int(intercept)))
        rows, width = matrix.shape
        if sparse.issparse(matrix) and rows * width**2 <= _FEWEST_SPARSE_PRODUCTS:
            matrix = matrix.toarray()
        self.is_sparse = sparse.issparse(matrix)
        if self.is_sparse:
            parts = [sparse.csr_array(ones), sparse.csr_array(matrix, dtype=np.float64)]
            self.matrix = sparse.hstack(parts, format="csr")
        else:
            self.matrix = np.hstack([ones, np.asarray(matrix, dtype=np.float64)])
        self.rows, self.width = self.matrix.shape
        if not np.isfinite(self.matrix.data if self.is_sparse else self.matrix).all():
            raise ValueError("A design matrix cannot hold a missing or infinite value.")

    @property
    def gram_cost(self) -> int:
        """Roughly how many rounds of `times` and `totals` take as long as one `gram`."""
        if self.is_sparse:
            return 3 * self.matrix.nnz // (2 * max(self.rows, 1))
        return self.width // 10

    def times(self, coefficients: Floats) -> Floats:
        return (self.matrix @ coefficients.T).T if self.is_sparse else coefficients @ self.matrix.T

    def totals(self, values: Floats) -> Floats:
        """Sum each column, weighted by the rows' values."""
        return (self._transposed @ values.T).T if self.is_sparse else values @ self.matrix

    def square_totals(self, values: Floats) -> Floats:
        return values @ self._squares

    def gram(self, weights: Floats) -> Floats:
        """Return X'WX."""
        if self.is_sparse:
            return np.array([self._sparse_gram(row) for row in weights])
        if self._pays_to_pair(len(weights)):
            first, second = _upper_triangle(self.width)
            gram = np.empty((len(weights), self.width, self.width))
            gram[:, first, second] = gram[:, second, first] = weights @ self._pairs
            return gram
        return np.array([_dense_gram(self.matrix, row) for row in weights])

    def variances(self, covariance: Floats) -> Floats:
        """Return the variance of each row's linear predictor."""
        if not self.is_sparse and self._pays_to_pair(len(covariance)):
            first, second = _upper_triangle(self.width)
            return (covariance[:, first, second] * (1 + (first != second))) @ self._pairs.T
        variances = np.empty((len(covariance), self.rows))
        for rows in _blocks(self.rows, self.width):
            block = self.matrix[rows]
            for fit, matrix in enumerate(covariance):
                variances[fit, rows] = (block * (block @ matrix)).sum(axis=1)
        return variances

    def _pays_to_pair(self, fits: int) -> bool:
        return fits > 4 and self.rows * self.width**2 < 2 * _MOST_PAIR_CELLS

    @cached_property
    def _pairs(self) -> Floats:
        """The product of each pair of columns, so that one multiplication serves every fit."""
        first, second = _upper_triangle(self.width)
        return self.matrix[:, first] * self.matrix[:, second]

    @cached_property
    def _transposed(self) -> Matrix:
        """SciPy would make this anew for each product."""
        return self.matrix.T

    @cached_property
    def _squares(self) -> Matrix:
        return self.matrix**2

    @cached_property
    def _by_fullness(self) -> tuple[Any, Matrix, Matrix]:
        """The fuller columns, the others, and how to put them back in order."""
        full = np.bincount(self.matrix.indices, minlength=self.width) > _DENSE_SHARE * self.rows
        order = np.argsort(np.argsort(~full, kind="stable"))
        return np.ix_(order, order), self.matrix[:, full], self.matrix[:, ~full]

    def _sparse_gram(self, weights: Floats) -> Floats:
        order, full, thin = self._by_fullness
        root = np.sqrt(weights)
        full, thin = _scale_rows(full, root), _scale_rows(thin, root)
        corner, side = np.zeros((full.shape[1],) * 2), np.zeros((thin.shape[1], full.shape[1]))
        for rows in _blocks(*full.shape):
            block = full[rows].toarray()
            corner += block.T @ block
            side += thin[rows].T @ block
        return np.block([[corner, side.T], [side, (thin.T @ thin).toarray()]])[order]


def _scale_rows(matrix: sparse.csr_array, by: Floats) -> sparse.csr_array:
    values = matrix.data * np.repeat(by, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _dense_gram(matrix: Floats, weights: Floats) -> Floats:
    gram = np.zeros((matrix.shape[1],) * 2)
    for rows in _blocks(*matrix.shape):
        block = matrix[rows] * np.sqrt(weights[rows, None])
        gram += block.T @ block
    return gram


def _blocks(rows: int, width: int) -> Iterator[slice]:
    size = max(_CELLS_AT_A_TIME // max(width, 1), 1)
    return (slice(first, first + size) for first in range(0, rows, size))
