"""What may leave of the `points` tables. The points themselves are a model, and stay inside."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from sinepost.analyses.points.totals import RATES, bands_table, cut_offs_table, with_observed
from sinepost.release import performance
from sinepost.release.bands import cuts_of, main_cuts
from sinepost.release.cells import significant
from sinepost.release.rule import AS_IT_IS, ENDS, OUTCOMES, Rule
from sinepost.release.rules import results
from sinepost.release.screen import TOO_FEW, Screen, WithheldError, with_non_events
from sinepost.stats.thresholds import CELLS

_OBSERVED = {"mean_risk": AS_IT_IS} | {f"observed{end}": AS_IT_IS for end in ENDS}


def _merged_scores(screen: Screen) -> pd.DataFrame:
    """Merge small bands, then neighbouring totals within each. Every other table sums these."""
    screen.require_cohort_counts()
    table, cells = with_non_events(screen.tables["points/scores"]), screen.cells
    counts = table[[*OUTCOMES]].to_numpy()
    # The score may be the main model too.
    may_start = cells.is_apart(cuts_of(counts), main_cuts(cuts_of(counts), screen))
    firsts = cells.band_starts(counts, may_start & ~table["band"].duplicated())
    if not firsts.size:
        raise WithheldError(TOO_FEW)
    starts, names = [], []
    for rows in np.split(np.arange(len(table)), firsts[1:]):
        own = rows[cells.band_starts(counts[rows], may_start[rows])].tolist()
        starts += own
        names += ["; ".join(table["band"].iloc[rows].unique())] * len(own)
    sums = table[["n", *OUTCOMES, "expected"]].assign(score=table["score"] * table["n"])
    n, events, non_events, expected, score = np.add.reduceat(sums.to_numpy(), starts).T
    shown = cells.rounded(events) + cells.rounded(non_events)
    merged = table.iloc[starts][["score", "risk"]].reset_index(drop=True)
    return merged.assign(
        band=names,
        mean_score=score / n,
        n=shown,
        events=cells.rounded(events),
        expected=significant(expected / n, 2) * shown,
    )


def _from_scores(
    make: Callable[[pd.DataFrame], pd.DataFrame],
) -> Callable[[pd.DataFrame, Screen], pd.DataFrame]:
    return lambda _, screen: make(screen.once(_merged_scores))


def _pooled(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    own = {**screen.tables, "evaluate/performance": screen.tables["points/performance"]}
    return performance.pooled(table, Screen(own, screen.settings))


def _where_enough(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    counts = with_non_events(screen.tables["points/performance"]).set_index("cluster")[[*OUTCOMES]]
    screen.require_enough(counts)
    if "cluster" not in table:
        return table
    is_large = table["cluster"].map(counts.min(axis=1)) >= screen.cells.least_for_measures
    return table[is_large & ~screen.is_hidden(table["cluster"])]


RULES = {
    "points/scores": Rule(
        "Held-out patients and events from each total up to the next row's.",
        labels=("score", "band"),
        counts=("n", "events"),
        statistics={"risk": 3, "mean_score": 0} | _OBSERVED,
        protect=_from_scores(with_observed),
    ),
    "points/bands": Rule(
        "Held-out patients and events in each band of the score, as sums of the rounded totals.",
        labels=("band", "lowest", "highest"),
        counts=("n", "events"),
        statistics=_OBSERVED,
        protect=_from_scores(bands_table),
    ),
    "points/cut_offs": Rule(
        "Errors on flagging each total or more, as sums of the rounded totals.",
        labels=("score",),
        counts=CELLS,
        statistics={"risk": 3} | {f"{rate}{end}": AS_IT_IS for rate in RATES for end in ENDS},
        protect=_from_scores(cut_offs_table),
    ),
    "points/youden": Rule("The final score's cut-off by Youden's index.", labels=("score",)),
    "points/pooled": replace(
        results.RULES["pool/pooled"],
        description="The score's held-out performance, pooled over the hospitals.",
        protect=_pooled,
    ),
    "points/losses": Rule(
        "The C of the unrounded regression and of the main model, less the score's.",
        labels=("against",),
        statistics=dict.fromkeys(["estimate", "lower", "upper"], 3),
        protect=_where_enough,
    ),
    "points/losses_by_cluster": Rule(
        "The same differences at each hospital that has enough of both outcomes.",
        labels=("against", "cluster"),
        statistics={"estimate": 3, "se": 3},
        protect=_where_enough,
    ),
    "points/summary": Rule(
        "The score's unit and size, its line from total to risk, and the Hosmer-Lemeshow test.",
        labels=("unit", "items_offered", "items", "hold_outs", "hosmer_lemeshow_df"),
        statistics={"intercept": 2, "slope": 3, "hosmer_lemeshow": 1, "hosmer_lemeshow_p": 3},
        protect=_where_enough,
    ),
    "points/steps": Rule(
        "The order in which items entered or left the final score.",
        labels=("action", "variable", "items"),
    ),
    "points/stability": Rule(
        "How many of the held-out cards had each item.",
        labels=("variable", "on_card", "chosen", "hold_outs"),
    ),
}
