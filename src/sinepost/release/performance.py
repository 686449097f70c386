"""Protecting measures of performance, each of which could give a count away."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sinepost.release.cells import Cells, blanked, significant
from sinepost.release.patients import with_outcomes
from sinepost.release.rule import ENDS
from sinepost.release.screen import OUTCOMES, Screen, WithheldError, merged_name, with_non_events
from sinepost.stats.measures import ratio_to_expected
from sinepost.stats.sample import Mask, divide
from sinepost.stats.sample_size import greatest_r_squared
from sinepost.stats.thresholds import CELLS, Confusion
from sinepost.validation.errors import ERROR_RATES, confusion_of, with_rates
from sinepost.validation.measures import MEASURES
from sinepost.validation.pool import pool_rates

POOLED = ["estimate", "lower", "upper", "pi_lower", "pi_upper", "tau2", "i2"]

_MEASURES = [f"{measure}{end}" for measure in MEASURES for end in ENDS]
_MOVED = ("oe", "intercept", "brier", "nagelkerke")
_UNMOVED = [
    name + end
    for name, measure in MEASURES.items()
    if measure.tracks_events and name not in _MOVED
    for end in ENDS
]
_RATIO = [f"oe{end}" for end in ENDS]
_CLASSES = (["true_positives", "false_negatives"], ["false_positives", "true_negatives"])
# With this many of each class, rounded intervals cannot place a count to within ten.
_VAGUE_FROM = 200
_NEARLY_ALL = 0.95
_FINE_FROM = 5
# With fewer hospitals, five pooled rates and their intervals say more than rounding hides.
_REPOOLED_UNDER = 10


def places(measure: str) -> int:
    """The measures that track a count of events most closely keep the fewest."""
    return 3 if measure in ("c", "brier") else 2


def by_cluster(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Every hospital stays listed."""
    return without_counts(table, screen.is_hidden(table["cluster"]), screen.cells)


def without_counts(table: pd.DataFrame, hidden: Mask, cells: Cells) -> pd.DataFrame:
    """As `following_counts`, but a large row that is hidden keeps its measures, to two places."""
    shown = following_counts(table, table["events"] / table["n"], hidden, cells)
    is_large = hidden & (_rarer(table) >= max(_VAGUE_FROM, cells.least_for_measures))
    kept = [column for column in _MEASURES if column in table and column not in _UNMOVED]
    shown.loc[is_large, kept] = table.loc[is_large, kept].round(2)
    return shown


def apparent(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    screen.require_cohort_counts()
    hidden = screen.cells.is_unfit(table[[*OUTCOMES]].to_numpy())
    return following_counts(table, table["events"] / table["n"], hidden, screen.cells)


def groups(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    table = table.assign(rate=table["events"] / table["n"])
    table = _merge_levels(table, [*OUTCOMES, "n", "expected"], screen)
    is_mixed = table["main_share"] < _NEARLY_ALL
    too_few = table["main_share"].notna() & (_rarer(table) < _VAGUE_FROM)
    table = blanked(table, is_mixed | too_few, _MEASURES)
    hidden = screen.cells.is_unfit(table[[*OUTCOMES]].to_numpy(), outcomes=True)
    shown = following_counts(table, table["rate"], hidden, screen.cells)
    borrowed = table["main_share"].notna() & shown["c"].notna()
    return shown.assign(note=shown["note"].mask(borrowed, "C and slope are the main group's"))


def group_errors(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """The rows are those of `groups`, beside which they are printed."""
    table = _merge_levels(table, [*CELLS], screen)
    hidden = np.zeros((len(table), len(_CLASSES)), dtype=bool)
    for rows in table.groupby("group").indices.values():
        hidden[rows] = _classes_to_hide(table.iloc[rows], screen.cells)
    return _rates(table, hidden, screen.cells)


def errors(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    cells, dropped = screen.cells, screen.is_hidden(table["cluster"])
    overall = _classes_to_hide(table[:1], cells)
    hidden = np.vstack([overall, overall | _classes_to_hide(table[1:], cells, dropped[1:])])
    return _rates(table, hidden, cells).assign(threshold=significant(table["threshold"]))[~dropped]


def case_mix(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    n = by_cluster(_performance(screen), screen)["n"]
    shown = table.assign(n=n, mean_risk=significant(table["mean_risk"]))
    return shown[~screen.is_hidden(table["cluster"])]


def pooled(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """A pool of one is that hospital's own result, and a pool of two can be solved for both."""
    private = _performance(screen)
    screen.require_enough(private)
    table, shown = table.copy(), by_cluster(private, screen)
    for row, measure, clusters in table[["measure", "clusters"]].itertuples():
        if clusters == 1:
            is_own = private[measure] == table.loc[row, "estimate"]
            own = shown.loc[is_own, [measure + end for end in ENDS]]
            table.loc[row, POOLED[:3]] = own.iloc[0].to_numpy(float) if len(own) else np.nan
        elif clusters == 2 and shown["hidden"].any():
            table.loc[row, POOLED] = np.nan
        if clusters < _FINE_FROM:
            estimates = table.loc[row, POOLED[:5]].astype(float)
            table.loc[row, POOLED[:5]] = estimates.round(places(measure))
    return _tidied(table)


def pooled_errors(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    private = screen.tables["evaluate/errors"]
    shown = errors(private, screen).reindex(private.index)
    if shown["hidden"][:1].any():
        raise WithheldError("one kind of result at the threshold has too few patients")
    if 0 < len(private[1:]) < _REPOOLED_UNDER:
        table = _pooled_again(private[1:], shown[1:], screen.cells)
    return _tidied(table)


def _pooled_again(private: pd.DataFrame, shown: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """Pool the rounded counts, with the hospitals whose rate is hidden taken as one."""
    fractions, lumped = {}, []
    for rate in ERROR_RATES:
        hidden = np.isnan(confusion_of(shown).fraction(rate)[1])
        counts = np.vstack([private[[*CELLS]][~hidden], private[[*CELLS]][hidden].sum()])
        fractions[rate] = Confusion(*cells.rounded(counts).T).fraction(rate)
        lumped.append(hidden.sum() > 1)
    table = pool_rates(fractions)
    method = table["method"].mask(lumped, "rounded counts, with hidden hospitals as one")
    # With so few left, the spread between them says nothing of a new hospital.
    too_few = (table["clusters"] < _FINE_FROM) & np.array(lumped)
    return blanked(table.assign(method=method), too_few, [*POOLED[3:], "note"])


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    # The other notes count hospitals that have no events.
    note = table["note"].str.extract("(no prediction interval.*)", expand=False)
    return table.assign(i2=table["i2"].round(), tau2=significant(table["tau2"], 2), note=note)


def following_counts(
    table: pd.DataFrame, rate: pd.Series, hidden: Mask, cells: Cells
) -> pd.DataFrame:
    """Round the counts, and move each measure that tracks the event rate to the rounded rate.

    One that cannot be moved is left blank.
    """
    shown = with_outcomes(table, hidden, cells)
    mean_risk = significant(table["expected"] / table["n"])
    new_rate = (shown["events"] / shown["n"]).clip(upper=1)
    change = new_rate - rate
    # One Newton step for the intercept, whose squared error is the inverse of its information.
    shifts = {
        "intercept": change * table["n"] * table["intercept_se"] ** 2,
        "brier": change * (1 - 2 * mean_risk),
    }
    if "nagelkerke" in table:
        greatest = divide(greatest_r_squared(rate), greatest_r_squared(new_rate))
        shifts["nagelkerke"] = table["nagelkerke"] * (greatest - 1)
    shown = shown.assign(
        **{f"{m}{end}": table[f"{m}{end}"] + by for m, by in shifts.items() for end in ENDS}
    )
    few = hidden | (_rarer(table) < cells.least_for_measures)
    shown = blanked(blanked(shown, few, _MEASURES), True, _UNMOVED)
    shown = shown.assign(expected=mean_risk * shown["n"])
    ratio = ratio_to_expected(*(shown[c].to_numpy(float) for c in ("n", "events", "expected")))
    shown[_RATIO] = np.column_stack([ratio.value, ratio.lower, ratio.upper])
    # The private notes say such things as "only one event".
    notes = np.select([hidden, few], ["hidden", "too few to show more"], "")
    return shown.assign(note=pd.Series(notes, shown.index, dtype="str"))


def _classes_to_hide(table: pd.DataFrame, cells: Cells, already: ArrayLike = False) -> Mask:
    """Events and non-events are hidden apart, so few true positives cost no false positive rate."""
    return np.column_stack(
        [cells.rows_to_hide(table[pair], already, outcomes=True) for pair in _CLASSES]
    )


def _rates(table: pd.DataFrame, hidden: Mask, cells: Cells) -> pd.DataFrame:
    shown = table.assign(**{cell: cells.rounded(table[cell]) for cell in CELLS})
    for pair, rows in zip(_CLASSES, hidden.T, strict=True):
        shown = blanked(shown, rows, pair)
    return with_rates(shown.assign(hidden=hidden.any(axis=1)))


def _merged_in_groups(screen: Screen) -> set[tuple[str, str]]:
    """Return the levels that are merged in the description, or are small among the tested patients
    or among the rest."""
    described, keys = screen.characteristics, ["group", "level"]
    described = described[described["is_part"]].dropna(subset="group").set_index(keys)
    tested = with_non_events(screen.tables["evaluate/groups"]).set_index(keys)[[*OUTCOMES]]
    untested = described[[*OUTCOMES]].reindex(tested.index, fill_value=0) - tested
    is_merged = described["merged"].reindex(tested.index, fill_value=False)
    # A level that was never tested has no row here, and may still need cover.
    absent = described.loc[described["merged"] & ~described.index.isin(tested.index), [*OUTCOMES]]
    merged = set()
    for group, rows in tested.groupby("group").indices.items():
        hidden = screen.cells.rows_to_hide(tested.iloc[rows], is_merged.iloc[rows], outcomes=True)
        rest = np.vstack([untested.iloc[rows], absent[absent.index.isin([group], level="group")]])
        hidden = screen.cells.rows_to_hide(
            rest, np.pad(hidden, (0, len(rest) - len(rows)), constant_values=True)
        )
        merged |= set(tested.index[rows[hidden[: len(rows)]]])
    return merged


def _merge_levels(table: pd.DataFrame, sums: list[str], screen: Screen) -> pd.DataFrame:
    """Put each group's small levels in one row: the largest one's, with its `main_share`."""
    described, merged = screen.characteristics, screen.once(_merged_in_groups)
    untold = described["group"][described["variable"].isin(screen.undescribed)]
    table = table[~table["group"].isin(untold)].assign(main_share=np.nan)
    kept = [table[:0]]
    for group, rows in table.groupby("group", sort=False):
        hidden = np.array([(group, level) in merged for level in rows["level"]])
        kept.append(rows[~hidden])
        if len(small := rows[hidden]):
            main = small.loc[[small["n"].idxmax()]]
            level, share = merged_name(small["level"], small["n"]), main["n"] / small["n"].sum()
            totals = {column: small[column].sum() for column in sums}
            kept.append(main.assign(level=level, main_share=share, **totals))
    return pd.concat(kept, ignore_index=True)


def _performance(screen: Screen) -> pd.DataFrame:
    return with_non_events(screen.tables["evaluate/performance"])


def _rarer(table: pd.DataFrame) -> np.ndarray:
    return table[[*OUTCOMES]].to_numpy().min(axis=1)
