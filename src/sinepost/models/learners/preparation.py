"""A regression's columns. All that shapes them is learnt from the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.encoding import Variable, numbers_of, variable_of_column
from sinepost.features.terms import Term
from sinepost.models.learners.interface import Training
from sinepost.stats.sample import Floats, Mask
from sinepost.stats.splines import spline_basis

MOST_LEVELS = 1_500
"""Over all variables. A fit's time grows as the cube of its terms, and the rarest say least."""

_DECILES = np.arange(1, 10) / 10
_TAIL_EDGES = np.array([0.05, 0.02, 0.01])
_CLEAR = 10.83  # chi-squared on one degree of freedom, at P = 0.001
_KNOTS = [0.05, 0.35, 0.65, 0.95]
_TAILS = [0.005, 0.995]

Singles = NDArray[np.floating]


def level_terms(
    training: Training, fewest_rows: int, *, reference_share: float
) -> tuple[list[Variable], list[Term]]:
    """Return the variables without their rare levels, and terms for those that have levels.

    There is one for each level, one for all others, and one for missing. The commonest level has
    none, and so is the reference, if it has `reference_share` of the rows.
    """
    counts, first = training.inputs.matrix.getnnz(axis=0), 0
    is_level = np.array([variable.has_levels for variable in training.inputs.variables])
    of_levels = np.sort(counts[is_level[variable_of_column(training.inputs.variables)]])
    if len(of_levels) > MOST_LEVELS:
        fewest_rows = max(fewest_rows, int(of_levels[-MOST_LEVELS - 1]) + 1)
    variables, terms = [], []
    for variable in training.inputs.variables:
        rows, first = counts[first : first + variable.width], first + variable.width
        if not variable.has_levels:
            variables.append(variable)
            continue
        name, commonest = variable.name, variable.levels[rows.argmax()]
        common = tuple(compress(variable.levels, rows >= fewest_rows))
        variables.append(variable.model_copy(update={"levels": common or (commonest,)}))
        is_reference = rows.max() >= reference_share * len(training.outcome)
        reference = commonest if variable.kind == "category" and is_reference else None
        terms += [Term(variable=name, kind="level", levels=(x,)) for x in common if x != reference]
        terms += [Term(variable=name, kind="other"), Term(variable=name, kind="missing")]
    return variables, terms


def decile_terms(training: Training, fewest_rows: int, *, reference: bool) -> Iterator[Term]:
    """Yield, for each number, a term for each decile and for missing. Tied deciles merge.

    The end ones are cut further where the risk goes on changing. With `reference`, the band that
    holds the median has none.
    """
    for variable, values, weights, outcome in _recorded(training):
        if variable.indicator:
            yield Term(variable=variable.name)
            continue
        shares = np.concatenate([_DECILES, _TAIL_EDGES, 1 - _TAIL_EDGES])
        quantiles = _quantiles(values, weights, shares)
        # A band starts at its edge, so a pile at the least value ends at the next value up.
        lowest = values.min()
        starts = np.maximum(quantiles, values.min(where=values > lowest, initial=np.inf))
        deciles, lows, highs = np.split(starts, [_DECILES.size, -_TAIL_EDGES.size])
        low = _telling(outcome, [values < edge for edge in (deciles[0], *lows)])
        high = _telling(outcome, [values >= edge for edge in (deciles[-1], *highs)])
        edges = np.unique(np.concatenate([deciles, lows[low], highs[high]]))
        edges = _without_thin_bands(edges[np.isfinite(edges)], values, fewest_rows)
        # Through text, so that a model file says 37.2 and not 37.200001.
        limits = [None, *(float(str(edge)) for edge in edges), None]
        middle = edges.searchsorted(quantiles[_DECILES.size // 2], "right")
        for band, (lower, upper) in enumerate(pairwise(limits)):
            if len(limits) > 2 and not (reference and band == middle):
                yield Term(variable=variable.name, kind="band", lower=lower, upper=upper)
        yield Term(variable=variable.name, kind="missing")


def _without_thin_bands(edges: Singles, values: Singles, fewest_rows: int) -> Singles:
    """Join each to its smaller neighbour. With no term, it would take the median's risk."""
    below = np.array([0, *(np.count_nonzero(values < edge) for edge in edges), values.size])
    while edges.size and (sizes := np.diff(below)).min() < fewest_rows:
        thinnest = sizes.argmin()
        before, _, after = np.array([np.inf, *sizes, np.inf])[thinnest : thinnest + 3]
        gone = thinnest - int(before < after)
        edges, below = np.delete(edges, gone), np.delete(below, gone + 1)
    return edges


def _telling(outcome: Mask, tails: list[Mask]) -> list[bool]:
    """Say whether each of ever smaller tails clearly differs from the rest of the last that did.

    Deciles alone would give a troponin of 16 the same risk as one of 2,000.
    """
    band, told = tails[0], []
    for tail in tails[1:]:
        a, b, c, d = (
            float(np.count_nonzero(rows & side))
            for rows in (tail, band & ~tail)
            for side in (outcome, ~outcome)
        )
        margins = (a + b) * (c + d) * (a + c) * (b + d)
        told.append((a + b + c + d) * (a * d - b * c) ** 2 > _CLEAR * margins)
        band = tail if told[-1] else band
    return told


@dataclass(frozen=True)
class Spline:
    """A restricted cubic spline with up to four knots at Harrell's (2015) quantiles.

    A number is held within nearly all of the training values, so a typing error cannot sway the
    fit. A missing one takes the median.
    """

    variable: Variable
    knots: Floats
    median: float
    lowest: float
    highest: float

    @classmethod
    def each_in(cls, training: Training) -> Iterator[Self]:
        for variable, values, weights, _ in _recorded(training):
            lowest, highest = _quantiles(values, weights, _TAILS)
            if lowest == highest:
                lowest, highest = values.min(), values.max()
            if lowest < highest:
                knots = np.unique(_quantiles(values, weights, _KNOTS)).astype(np.float64)
                [median] = _quantiles(values, weights, [0.5])
                yield cls(variable, knots, float(median), float(lowest), float(highest))

    def columns(self, predictors: pd.DataFrame) -> Floats:
        numbers = numbers_of(predictors[self.variable.name], self.variable, np.float64)
        held = np.nan_to_num(numbers, nan=self.median).clip(self.lowest, self.highest)
        # On a scale of 1, as a dummy is, so that one penalty suits both.
        x, knots = ((at - self.median) / (self.highest - self.lowest) for at in (held, self.knots))
        return spline_basis(x, knots)


def _recorded(training: Training) -> Iterator[tuple[Variable, Singles, Singles | None, Mask]]:
    """Yield each number that was ever recorded, with its values, and their weights and outcomes."""
    for variable in training.inputs.variables:
        if not variable.has_levels:
            values = numbers_of(training.inputs.predictors[variable.name], variable, np.float32)
            if (known := ~np.isnan(values)).any():
                weights = None if training.weights is None else training.weights[known]
                yield variable, values[known], weights, training.outcome[known]


def _quantiles(values: Singles, weights: Singles | None, shares: Floats | list[float]) -> Singles:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")
