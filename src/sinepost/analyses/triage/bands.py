"""Predictors cut into a few bands each, blind to the outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.analyses.naming import named
from sinepost.analyses.points.bands import band_label, band_of_value, merge_thin_bands
from sinepost.errors import InputError
from sinepost.features.encoding import Variable, encode, numbers_of
from sinepost.stats.factors import Factor
from sinepost.stats.sample import Integers

MISSING, OTHER = "missing", "(others)"
# Five groups of these sizes keep the most of a normal variable's information (Cox 1957).
_PERCENTILES = [0.1, 0.35, 0.65, 0.9]
_MOST_LEVELS = 8
_FEWEST_RECORDS, _LEAST_SHARE = 10, 0.005


@dataclass(frozen=True)
class Banded:
    variable: str
    labels: list[str]
    """Only of bands that somebody is in."""
    factor: Factor
    """The commonest band is the reference."""
    features: NDArray[np.float32]
    """The trees' columns for each band: its rank if the bands have an order, or else dummies."""

    @classmethod
    def of(cls, variable: str, band: Integers, labels: list[str], *, ordered: bool) -> Self:
        """A `band` of -1 is missing."""
        band = band % (len(labels) + 1)
        records = np.bincount(band, minlength=len(labels) + 1)
        held = records > 0
        level = (np.cumsum(held) - 1).astype(np.min_scalar_type(len(held)))[band]
        factor = Factor.of_levels(level, int(held.sum()), int(records[held].argmax()))
        ranks = np.append(np.arange(len(labels)), np.nan)[held, None]
        features = ranks if ordered and factor.levels > 2 else np.eye(factor.levels)
        # Of two dummies, one says it all.
        features = features[:, 1:] if factor.levels == 2 else features
        names = list(compress([*labels, MISSING], held))
        return cls(variable, names, factor, features.astype(np.float32))

    @property
    def parameters(self) -> int:
        return len(self.labels) - 1


def given_edges(
    bands: dict[str, list[float]], variables: Sequence[Variable]
) -> dict[str, list[float]]:
    edges = {}
    for pattern, starts in bands.items():
        for variable in named([pattern], variables, "triage.bands"):
            if variable.has_levels:
                raise InputError(
                    f"triage.bands is for numbers, and {variable.name} is not one. Remove it, or "
                    "list it under predictors.numeric."
                )
            edges[variable.name] = sorted(set(starts))
    return edges


def cut_into_bands(
    predictors: pd.DataFrame, variables: Sequence[Variable], edges: dict[str, list[float]]
) -> list[Banded]:
    """A list becomes a yes or no for each common item. What has only one band is passed over."""
    fewest = max(_FEWEST_RECORDS, round(_LEAST_SHARE * len(predictors)))
    banded: list[Banded] = []
    for variable in variables:
        if variable.has_levels:
            banded += _of_levels(predictors, variable, fewest)
        else:
            numbers = numbers_of(predictors[variable.name], variable, np.float64).astype(np.float32)
            banded.append(_of_number(variable.name, numbers, edges.get(variable.name), fewest))
    return [each for each in banded if each.parameters]


def _of_number(
    name: str, numbers: NDArray[np.float32], edges: list[float] | None, fewest: int
) -> Banded:
    known = ~np.isnan(numbers)
    values, records = np.unique(numbers[known], return_counts=True)
    if edges is None:
        usual = _usual_edges(values, records)
        edges = merge_thin_bands(values, records.astype(np.float64), usual, fewest)
    elif len(set(band_of_value(values, edges))) < 2:
        raise InputError(f"triage's bands for {name} put every patient in one. Check its unit.")
    whole = not (values % 1).any()
    labels = [band_label(*ends, whole=whole) for ends in pairwise([None, *edges, None])]
    band = np.where(known, band_of_value(numbers, edges), -1)
    return Banded.of(name, band, labels, ordered=True)


def _usual_edges(values: NDArray[np.float32], records: Integers) -> list[float]:
    if len(values) > len(_PERCENTILES) + 1:
        starts = np.quantile(values, _PERCENTILES, weights=records, method="inverted_cdf")
        # Three figures of the spread are enough, and give away nobody's own value.
        digits = 2 - int(np.floor(np.log10(np.ptp(starts) or np.ptp(values))))
        # A band starts at its edge, so a pile at the least value ends at the next value up.
        rounded = {round(float(start), digits) for start in starts}
        return sorted({max(edge, float(str(values[1]))) for edge in rounded})
    return [float(str(value)) for value in values[1:]]


def _of_levels(predictors: pd.DataFrame, variable: Variable, fewest: int) -> Iterator[Banded]:
    has_level = encode(predictors, [variable])
    records, recorded = has_level.getnnz(axis=0), has_level.getnnz(axis=1) > 0
    commonest = np.argsort(-records, kind="stable")[:_MOST_LEVELS]
    common = np.sort(commonest[records[commonest] >= fewest])
    levels, has_common = [variable.levels[at] for at in common], has_level[:, common]
    if variable.kind == "multiple":
        for level, has in zip(levels, has_common.T.toarray(), strict=True):
            labels = [f"without {level}", level]
            if (has == 0).sum() >= fewest:
                yield Banded.of(variable.name, has.astype(np.intp), labels, ordered=False)
        return
    band = np.where(recorded, len(levels), -1)
    rows, columns = has_common.nonzero()
    band[rows] = columns
    yield Banded.of(variable.name, band, [*levels, OTHER], ordered=False)
