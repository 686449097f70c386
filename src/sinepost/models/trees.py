"""Boosted trees in a plain form of our own, which any language can walk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy import sparse

from sinepost.features.encoding import Part
from sinepost.features.terms import LARGEST, Term

LEAF = -1
MAX_DEPTH = 100
MAX_TREES = 20_000
_CELLS_AT_ONCE = 1 << 18
# XGBoost gives the same sums more quickly, but for few rows that does not repay its import.
_WORTH_XGBOOST = 1_000

Single = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Position = Annotated[int, Field(ge=LEAF, lt=2**31)]


class Tree(Part):
    """Each list has an entry for each node. The root is node 0."""

    left: tuple[Position, ...] = Field(min_length=1)
    """The left child, or -1 for a leaf. The right child is the node after it."""
    term: tuple[Position, ...]
    threshold: tuple[Annotated[float, Field(ge=-10 * LARGEST, le=10 * LARGEST)], ...]
    """A term below this goes left. Both are first rounded to single precision."""
    missing_left: tuple[bool, ...]
    value: tuple[Single, ...]
    """What a leaf adds to the log odds. Any other node has the mean of the leaves below it."""

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if {len(entries) for _, entries in self} != {len(self.left)}:
            raise ValueError("a tree's lists should be of one length")
        depths = [0]
        for node, (left, term) in enumerate(zip(self.left, self.term, strict=True)):
            if node >= len(depths) or left not in (LEAF, len(depths)):
                raise ValueError("a tree's nodes should be numbered level by level")
            if (left == LEAF) != (term == LEAF):
                raise ValueError("each node but a leaf should have a term")
            if left != LEAF:
                depths += [depths[node] + 1] * 2
        if len(depths) != len(self.left):
            raise ValueError("a tree names a node that it does not have")
        if depths[-1] > MAX_DEPTH:
            raise ValueError(f"a tree may be {MAX_DEPTH} deep")
        return self


@dataclass(frozen=True, eq=False)
class _Nodes:
    """Every tree end to end. A leaf leads to itself."""

    roots: NDArray[np.intp]
    left: NDArray[np.intp]
    term: NDArray[np.intp]
    threshold: NDArray[np.float32]
    missing_right: NDArray[np.bool_]
    value: NDArray[np.float32]
    splits: NDArray[np.bool_]


class Trees(Part):
    """The log odds are the intercept and one leaf of each tree, summed in single precision."""

    kind: Literal["trees"] = "trees"
    intercept: Single
    terms: tuple[Term, ...]
    trees: tuple[Tree, ...] = Field(max_length=MAX_TREES)

    @model_validator(mode="after")
    def _splits_on_its_terms(self) -> Self:
        for tree in self.trees:
            if max(tree.term) >= len(self.terms):
                raise ValueError("a tree names a term that the model does not have")
            for term, threshold, missing_left in zip(
                tree.term, tree.threshold, tree.missing_left, strict=True
            ):
                # A 0 is left out of sparse rows, so it has to go the way of a missing value.
                dummy = term != LEAF and self.terms[term].kind != "value"
                if dummy and (threshold, missing_left) != (0.5, True):
                    raise ValueError("a split on a term of 1 or 0 is at 0.5, with missing_left")
        return self

    def total(self, design: sparse.csr_matrix | NDArray[Any]) -> NDArray[np.float64]:
        """Take sparse rows, or dense ones with NaN for what sparse rows leave out."""
        if self.terms and self.trees and design.shape[0] >= _WORTH_XGBOOST:
            return self._booster.inplace_predict(design).astype(np.float64)
        totals = [np.empty(0)]
        for rows in self._blocks(design):
            *_, leaves = self._walk(rows)
            values = np.empty((len(rows), 1 + len(self.trees)), np.float32)
            values[:, 0], values[:, 1:] = self.intercept, self._nodes.value[leaves]
            totals.append(values.cumsum(axis=1)[:, -1])  # in order, as XGBoost adds them
        return np.concatenate(totals)

    def shares(self, design: sparse.csr_matrix | NDArray[Any]) -> sparse.csr_matrix:
        """Credit each step down a tree to the term that decided it (Saabas, 2014)."""
        value, width = self._nodes.value.astype(np.float64), len(self.terms)
        blocks = [sparse.csr_matrix((0, width))]
        for rows in self._blocks(design):
            shares, starts = np.zeros(rows.size), np.arange(len(rows))[:, None] * rows.shape[1]
            walk = self._walk(rows)
            before = next(walk)
            for after in walk:
                cells, steps = starts + self._nodes.term[before], value[after] - value[before]
                shares += np.bincount(cells.ravel(), steps.ravel(), rows.size)
                before = after
            blocks.append(sparse.csr_matrix(shares.reshape(rows.shape)))
        return sparse.vstack(blocks, format="csr")

    def paths(self, row: NDArray[np.float64]) -> list[list[int]]:
        """Return the nodes of each tree that one dense row comes to."""
        return (np.vstack(list(self._walk(row.astype(np.float32)))) - self._nodes.roots).T.tolist()

    def _blocks(self, design: sparse.csr_matrix | NDArray[Any]) -> Iterator[NDArray[np.float32]]:
        step = max(_CELLS_AT_ONCE // max(len(self.trees), len(self.terms), 1), 1)
        for first in range(0, design.shape[0], step):
            block = design[first : first + step]
            if isinstance(block, np.ndarray):
                yield block.astype(np.float32)
            else:
                rows, stored = np.full(block.shape, np.nan, np.float32), block.tocoo()
                rows[stored.row, stored.col] = stored.data
                yield rows

    def _walk(self, rows: NDArray[np.float32]) -> Iterator[NDArray[np.intp]]:
        """Yield each row's node in each tree, level by level, until all are leaves."""
        nodes = self._nodes
        starts = np.arange(len(rows))[:, None] * rows.shape[1]
        at = np.tile(nodes.roots, (len(rows), 1))
        yield at
        while nodes.splits[at].any():
            values = rows.take(starts + nodes.term[at])
            right = (values >= nodes.threshold[at]) | (np.isnan(values) & nodes.missing_right[at])
            at = nodes.left[at] + right
            yield at

    @cached_property
    def _nodes(self) -> _Nodes:
        def joined(name: str, dtype: type) -> NDArray[Any]:
            return np.array([x for tree in self.trees for x in getattr(tree, name)], dtype)

        sizes = np.array([len(tree.left) for tree in self.trees], np.intp)
        roots, left = np.cumsum(sizes) - sizes, joined("left", np.intp)
        splits = left != LEAF
        return _Nodes(
            roots=roots,
            left=np.where(splits, left + roots.repeat(sizes), np.arange(len(left))),
            term=joined("term", np.intp).clip(min=0),
            threshold=np.where(splits, joined("threshold", np.float32), np.nan),
            missing_right=splits & ~joined("missing_left", np.bool_),
            value=joined("value", np.float32),
            splits=splits,
        )

    @cached_property
    def _booster(self) -> Any:
        from sinepost.models.conversion import booster_of

        return booster_of(self)
