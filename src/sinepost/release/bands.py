"""Protecting curves and thresholds, by merging the bands of risk that they all come from."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sinepost.release.cells import Cells, Counts, merge_neighbours, significant
from sinepost.release.patients import with_outcomes
from sinepost.release.screen import OUTCOMES, TOO_FEW, Screen, WithheldError
from sinepost.stats.sample import Floats, Mask
from sinepost.validation.curves import THRESHOLDS, curve_tables, threshold_table

_CHARTED_FROM = 50
"""Of each class, for a hospital to have curves of its own."""


def from_bands(name: str, _: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Return a table made afresh from the merged bands, in place of the private one."""
    return screen.once(_released)[name]


def cuts_of(counts: Counts) -> Counts:
    """Return the events and non-events in each row or above it, for rows in order of risk."""
    return counts[::-1].cumsum(axis=0)[::-1]


def rank_alike(cuts: Counts, others: Counts) -> bool:
    """Whether two sets of cuts could lie along one ordering of the same patients.

    If so, the difference of two cuts counts those between them. If not, patients cross both ways,
    and it counts nobody.
    """
    gaps = cuts[:, None] - others
    is_same = np.array_equal(cuts.max(axis=0, initial=0), others.max(axis=0, initial=0))
    return is_same and bool((gaps.prod(axis=-1) >= 0).all())


def main_cuts(cuts: Counts, screen: Screen) -> Counts:
    """Return the main model's released cuts, if it ranks patients as these do."""
    if "evaluate/bands" not in screen.tables:
        return cuts[:0]
    fine, released = screen.once(_main_cuts)
    return released if rank_alike(cuts, fine) else cuts[:0]


def _main_cuts(screen: Screen) -> tuple[Counts, Counts]:
    bands = screen.tables["evaluate/bands"].query("cluster.isna()")
    fine = cuts_of(bands[[*OUTCOMES]].to_numpy(np.int64))
    try:
        edges = screen.once(_released)["bands"].query("cluster.isna()")["from_risk"]
    except WithheldError:
        return fine, fine[:0]
    flagged = bands[["flagged_events", "flagged_non_events"]].sum().to_numpy(np.int64)
    return fine, np.vstack([fine[bands["from_risk"].searchsorted(edges)], flagged])


def merged_deciles(
    table: pd.DataFrame, model: list[str], screen: Screen, other_cuts: Callable[[Any], Counts]
) -> pd.DataFrame:
    """Merge each model's groups of risk until each is large, and no few patients lie between an
    edge and the `other_cuts` that are released for the model of that name."""
    cells, table = screen.cells, table.assign(expected=table["risk"] * table["n"])
    sums, parts = ["n", *OUTCOMES, "expected"], [table[:0]]
    for name, rows in table.groupby(model, sort=False):
        counts = rows[[*OUTCOMES]].to_numpy(np.int64)
        own = cuts_of(counts)
        known = np.vstack([other_cuts(name), main_cuts(own, screen)])
        starts = cells.band_starts(counts, cells.is_apart(own, known))
        totals = {column: np.add.reduceat(rows[column].to_numpy(), starts) for column in sums}
        parts.append(rows.iloc[starts].assign(**totals))
    merged = pd.concat(parts, ignore_index=True)
    merged = merged.assign(risk=merged["expected"] / merged["n"])
    return with_outcomes(merged, np.zeros(len(merged), dtype=bool), cells)


def _released(screen: Screen) -> dict[str, pd.DataFrame]:
    table = _merged(screen)
    edges = table["from_risk"][table["cluster"].isna()].to_numpy()
    return {"bands": table, "thresholds": threshold_table(table, edges[1:]), **curve_tables(table)}


def _merged(screen: Screen) -> pd.DataFrame:
    """The hospitals share their edges, which are some of the overall ones.

    So whatever is left after any subtraction is a sum of whole cells, none of them small.
    """
    cells, private = screen.cells, screen.tables["evaluate/bands"]
    edges = np.append(0, THRESHOLDS)
    cluster, names = private["cluster"].factorize(use_na_sentinel=False)
    band = edges.searchsorted(private["from_risk"], "right") - 1
    columns = ["events", "non_events", "flagged_events", "flagged_non_events", "expected"]
    sums = np.zeros((edges.size, names.size, len(columns)))
    np.add.at(sums, (band, cluster), private[columns].to_numpy(np.float64))

    least = cells.profile.hide_up_to + 1
    starts = _starts(sums[:, :1], np.array([cells.least_in_a_band]), cells)
    if not starts.size:
        raise WithheldError(TOO_FEW)
    edges, sums = edges[starts], np.add.reduceat(sums, starts)
    tables = [_rounded(names[:1], edges, sums[:, :1], cells)]

    rarer = sums.sum(axis=0)[:, :2].min(axis=1)
    is_hidden = screen.is_hidden(pd.Series(names))
    charted = (rarer >= max(least, _CHARTED_FROM)) & ~is_hidden & names.notna()
    while charted.any():
        # The other hospitals are one more row, which is never shown but can be worked out.
        rest = sums[:, :1] - sums[:, charted].sum(axis=1, keepdims=True)
        sizes = rest.sum(axis=(0, 1))[:2]
        if not sizes.any() or sizes.min() >= _CHARTED_FROM:
            needed = np.append(np.full(charted.sum(), least), 0)
            starts = _starts(np.concatenate([sums[:, charted], rest], axis=1), needed, cells)
            if starts.size > 1:
                merged = np.add.reduceat(sums[:, charted], starts)
                tables.append(_rounded(names[charted], edges[starts], merged, cells))
            break
        charted[np.where(charted, rarer, np.inf).argmin()] = False
    return pd.concat(tables, ignore_index=True)


def _starts(sums: Floats, least: np.ndarray, cells: Cells) -> np.ndarray:
    """Merge bands until each row has `least` of each class, and no small part either side of its
    own model's threshold, whose counts are in another table."""
    classes, flagged = sums[..., :2], sums[..., 2:4]
    parts = np.concatenate([flagged, classes - flagged], axis=-1)
    # A class's two counts are hidden anyway if one is small.
    is_small = cells.is_small(parts.sum(axis=0))
    is_shown = np.tile(~(is_small[:, :2] | is_small[:, 2:]), 2)
    counts = np.concatenate([classes, parts * is_shown], axis=-1)
    return merge_neighbours(counts, partial(_is_enough, least=least, cells=cells))


def _is_enough(counts: Counts, least: np.ndarray, cells: Cells) -> Mask:
    has_least = (counts[..., :2] >= least[:, None]).all(axis=-1)
    return np.asarray((has_least & ~cells.is_unfit(counts)).all(axis=-1))


def _rounded(names: pd.Index, edges: Floats, sums: Floats, cells: Cells) -> pd.DataFrame:
    events, non_events, _, _, expected = sums.transpose(2, 1, 0).reshape(sums.shape[2], -1)
    shown = {"events": cells.rounded(events), "non_events": cells.rounded(non_events)}
    mean_risk = significant(expected / (events + non_events))
    return pd.DataFrame(
        {
            "cluster": names.repeat(edges.size),
            "from_risk": np.tile(edges, names.size),
            **shown,
            "expected": mean_risk * sum(shown.values()),
        }
    )
