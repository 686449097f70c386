"""Cutting a number into bands. Each begins at an edge, and stops short of the next."""

import math
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from sinepost.stats.factors import total_by
from sinepost.stats.sample import Floats, Integers

# Risk often turns sharply in a vital sign's tails, so edges are sought more closely there.
_TAIL = np.array([0, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4])
_QUANTILES = np.concatenate([_TAIL, [0.5], 1 - _TAIL[::-1]])


def band_of_value(values: NDArray[np.float32], edges: list[float]) -> Integers:
    """Compare in single precision, as a finished model does."""
    return np.array(edges, dtype=np.float32).searchsorted(values, side="right")


def learn_edges(
    values: NDArray[np.float32], patients: Floats, events: Floats, most: int, fewest_rows: int
) -> list[float]:
    """Return the round edges that fit best, given counts for each of the rising `values`.

    Each edge after the first must earn its place by BIC, with the rarer outcome as the sample's
    size (Volinsky and Raftery 2000). The best set is found by dynamic programming.
    """
    offered = _round_edges(values, patients)
    band = band_of_value(values, offered)
    rows, hits = (
        _between_edges(total_by(band, counts, len(offered) + 1)) for counts in (patients, events)
    )
    enough = rows >= fewest_rows
    rows, hits = np.where(enough, rows, 1), np.where(enough, hits, 0)
    fit = xlogy(hits, hits / rows) + xlogy(rows - hits, 1 - hits / rows)
    fit[~enough] = -np.inf
    price = math.log(max(min(events.sum(), patients.sum() - events.sum()), 8)) / 2

    # For each end, the best log likelihood of bands that reach it, and where they were cut.
    reach = fit[0]
    cuts: list[list[int]] = [[] for _ in reach]
    best, chosen = -np.inf, []
    for edges in range(1, most):
        totals = reach[:, None] + fit
        reach = totals.max(axis=0)
        cuts = [[*cuts[start], start] for start in totals.argmax(axis=0)]
        if reach[-1] - price * edges > best:
            best, chosen = reach[-1] - price * edges, cuts[-1]
    return [offered[cut - 1] for cut in chosen]


def merge_thin_bands(
    values: NDArray[np.float32], patients: Floats, edges: list[float], fewest_rows: int
) -> list[float]:
    """Join the thinnest band to its thinner neighbour, until every band has enough rows."""
    edges = list(edges)
    while edges:
        rows = np.bincount(band_of_value(values, edges), patients, len(edges) + 1)
        thinnest = int(rows.argmin())
        if rows[thinnest] >= fewest_rows:
            break
        below, _, above = np.concatenate([[np.inf], rows, [np.inf]])[thinnest : thinnest + 3]
        del edges[thinnest - 1 if below <= above else thinnest]
    return edges


def band_label(lower: float | None, upper: float | None, *, whole: bool) -> str:
    """`whole` says that the values are whole numbers, so "20 to 39" leaves no gap."""
    if lower is None:
        return "Any value" if upper is None else f"Under {_written(upper)}"
    if upper is None:
        return f"{_written(lower)} or more"
    if not (whole and lower % 1 == upper % 1 == 0):
        return f"{_written(lower)} to under {_written(upper)}"
    return _written(lower) if upper - lower == 1 else f"{_written(lower)} to {_written(upper - 1)}"


def _written(number: float) -> str:
    return f"{number:z.10g}".replace("-", "−")


def _between_edges(counts: Floats) -> Floats:
    """Return the total from each cut to each later one. The two ends count as cuts."""
    running = np.concatenate([[0], np.cumsum(counts)])
    return running[None, :] - running[:, None]


def _round_edges(values: NDArray[np.float32], patients: Floats) -> list[float]:
    """Offer the roundest number between each pair of quantiles, if it is round enough to recall."""
    if not patients.any():
        return []
    running = np.cumsum(patients)
    marks = np.unique(values[running.searchsorted(np.maximum(_QUANTILES * running[-1], 1))])
    first, third = values[running.searchsorted(np.array([0.25, 0.75]) * running[-1])].tolist()
    edges = (_roundest(low, high, (third - first) / 10) for low, high in pairwise(marks))
    return [edge for edge in edges if edge is not None]


def _roundest(low: np.float32, high: np.float32, finest: float) -> float | None:
    """Return a multiple of the largest step (…, 10, 5, 1, 0.5, …) above `low` and up to `high`."""
    if low < 0 <= high:
        return 0.0
    coarsest = math.floor(math.log10(max(abs(low), abs(high))))
    for power, step in product(range(coarsest, coarsest - 10, -1), (5, 1)):
        if step * 10.0**power < finest:
            break
        nearest = round(float(high) / (step * 10.0**power))
        for multiple in (nearest, nearest - 1):
            edge = float(f"{multiple * step}e{power}")
            if low < np.float32(edge) <= high:
                return edge
    return None
