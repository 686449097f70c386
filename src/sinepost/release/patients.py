"""Protecting the description of the cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sinepost.release.cells import Cells, Counts, blanked, significant
from sinepost.release.screen import OUTCOMES, Screen, merged_name
from sinepost.stats.sample import Mask, divide
from sinepost.validation.describe import QUARTILES, SIDES, SUMMARIES, with_shares

SUMMARY_COLUMNS = [f"{summary}{side}" for side in SIDES for summary in SUMMARIES]

_MOMENTS = ("mean", "sd")
_MOST_DOMINANCE = 2 / 3
_MOST_CLUSTERS_LOST = 0.25
# How far a hospital's share of a level's patients may exceed its share of all patients.
_MOST_EXCESS = 0.4


def with_outcomes(table: pd.DataFrame, hidden: Mask, cells: Cells) -> pd.DataFrame:
    """Round `events` and `non_events`, work out `n`, and blank all three in the hidden rows."""
    rounded = {name: cells.rounded(table[name]) for name in OUTCOMES}
    table = table.assign(**rounded, n=cells.total(table[[*OUTCOMES]]), hidden=hidden)
    return blanked(table, hidden, ["n", *OUTCOMES])


def everyone(screen: Screen) -> pd.DataFrame:
    """Return one row with the whole cohort's counts."""
    screen.require_cohort_counts()
    total = screen.clusters[[*OUTCOMES]].sum().to_frame().T
    return with_outcomes(total, screen.cells.is_unfit(total.to_numpy()), screen.cells)


def clusters(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    own = with_outcomes(table, screen.is_undescribed(table["cluster"]), screen.cells)
    table = pd.concat([everyone(screen), own], ignore_index=True)
    return table.assign(share=table["events"] / table["n"])


def sample_size(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """The sizes required are exact functions of the prevalence, so they keep two digits."""
    total = everyone(screen).iloc[0]
    if total["hidden"] or table.empty:
        return table[:0]
    is_own = np.isclose(table["prevalence"], table["events"] / table["n"], rtol=1e-12)
    step = 10 ** np.maximum(np.floor(np.log10(table["required"])) - 1, 0)
    return table.assign(
        n=total["n"],
        events=total["events"],
        prevalence=table["prevalence"].mask(is_own, total["events"] / total["n"]),
        required=np.ceil(table["required"] / step) * step,
        r2=significant(table["r2"], 2),
    )


def characteristics(_: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Merge each variable's small levels into one row."""
    total, cells = everyone(screen).iloc[0], screen.cells
    table = screen.characteristics
    table = table[~table["variable"].isin(screen.undescribed)]
    is_number = table["kind"] == "number"
    # A number has just two parts, recorded and missing, so there is nothing to merge them into.
    is_plain = table["variable"].isin(table["variable"][is_number & table["is_part"]])
    gap_merged = table["variable"].isin(
        table["variable"][(table["kind"] == "missing") & table["merged"]]
    )
    table = table.assign(hidden=gap_merged & (is_number | is_plain))
    to_merge = table[table["merged"] & table["is_part"] & ~is_plain]
    sums = to_merge.groupby("variable", sort=False)[[*OUTCOMES]].sum()
    merged = to_merge.drop_duplicates("variable")
    names = [
        merged_name(rows["level"], rows["n"])
        for _, rows in to_merge.groupby("variable", sort=False)
    ]
    merged = merged.assign(kind="level", level=names, **{c: sums[c].to_numpy() for c in OUTCOMES})
    merged.index = to_merge.drop_duplicates("variable", keep="last").index
    table = pd.concat([table[~table["merged"] | is_plain], merged]).sort_index()
    hidden = table["hidden"].to_numpy() | cells.is_unfit(table[[*OUTCOMES]].to_numpy())
    shown = with_outcomes(table, hidden, cells)
    return _summarised(with_shares(shown, total), SIDES, cells)


def blank_shares(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Work out the missingness rule's shares again from rounded counts."""
    cells, described = screen.cells, screen.characteristics
    blanks = described[described["kind"] == "missing"].set_index("variable")
    parts = np.column_stack([blanks["n"], screen.clusters["n"].sum() - blanks["n"]])
    closed = blanks.index if screen.few_unscored else screen.hidden_blanks | screen.undescribed
    is_open = ~blanks.index.isin(closed)
    shares = pd.Series(divide(cells.rounded(parts[:, 0]), cells.total(parts)), blanks.index)
    share = table["variable"].map(shares[is_open & ~cells.is_unfit(parts)]).astype(float)
    # A blank that means "none" is not missing.
    is_gap = ~table["variable"].isin(blanks.index[blanks["level"] == "none"])
    return table.assign(
        blank_share=share, missing_share=share.where(is_gap, 0), hidden=share.isna()
    )


def missingness(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    screen.require_cohort_counts()
    cells = screen.cells
    table = table[~table["variable"].isin(screen.undescribed)].reset_index(drop=True)
    parts = np.column_stack([table["missing"], table["n"] - table["missing"]])
    dropped = screen.is_undescribed(table["cluster"])
    hidden = np.zeros_like(dropped)
    for variable, rows in table.groupby("variable", sort=False).indices.items():
        hidden[rows] = _hidden_blanks(str(variable), parts[rows], dropped[rows], screen)
    n, missing = cells.total(parts), cells.rounded(parts[:, 0])
    shown = table.assign(n=n, missing=missing, share=divide(missing, n), hidden=hidden)
    shown["never_recorded"] &= ~hidden
    return blanked(shown, hidden, ["n", "missing", "share"])[~dropped]


def by_cluster(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    screen.require_cohort_counts()
    table = table[~table["variable"].isin(screen.undescribed)]
    parts = [
        _by_cluster(rows, screen)
        for _, rows in table.groupby("variable", sort=False)
        if not (screen.settings.pseudonyms and _points_to_a_cluster(rows, screen))
    ]
    shown = pd.concat(parts or [table[:0].assign(hidden=False)], ignore_index=True)
    sizes = pd.Series(screen.cells.total(screen.clusters[[*OUTCOMES]]), screen.clusters.index)
    n = screen.cells.rounded(shown["n"])
    shown = shown.assign(n=n, share=np.minimum(divide(n, sizes[shown["cluster"]]), 1))
    shown = _summarised(blanked(shown, shown["hidden"], ["n", "share"]), [""], screen.cells)
    return shown[~screen.is_undescribed(shown["cluster"])]


def _points_to_a_cluster(rows: pd.DataFrame, screen: Screen) -> bool:
    """Whether a level belongs mostly to one hospital, as a postcode district does."""
    levels, sizes = rows[rows["kind"] == "level"], screen.clusters["n"]
    total = levels.groupby("level")["n"].transform("sum")
    excess = levels["n"] / total - sizes[levels["cluster"]].to_numpy() / sizes.sum()
    return bool(((excess > _MOST_EXCESS) & (total >= screen.cells.least_for_measures)).any())


def _by_cluster(rows: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Protect one variable's table of hospitals by levels, whose margins are both known."""
    variable, cells = rows["variable"].iloc[0], screen.cells
    clusters = rows["cluster"].nunique()
    layout, n = rows[: len(rows) // clusters], rows["n"].to_numpy().reshape(clusters, -1)
    dropped = screen.is_undescribed(rows["cluster"][:: len(layout)])
    is_level = (layout["kind"] == "level").to_numpy()
    recorded = n[:, is_level].sum(axis=1) if is_level.any() else n[:, :-1].sum(axis=1)
    no_blanks = _hidden_blanks(variable, np.column_stack([n[:, -1], recorded]), dropped, screen)
    hidden = np.tile(no_blanks[:, None], len(layout))
    overall = screen.characteristics[screen.characteristics["variable"] == variable]
    named = layout["level"].isin(overall["level"][~overall["merged"]]).to_numpy()
    kept = np.ones(len(layout), dtype=bool)
    levels = layout["level"].to_numpy(copy=True)
    if is_level.any():
        merged = _levels_to_merge(n[~dropped], is_level, is_level & ~named, cells)
        if merged.any():
            last = np.flatnonzero(merged)[-1]
            levels[last] = merged_name(layout["level"][merged], n[:, merged].sum(axis=0))
            n = n.copy()
            n[:, last] = n[:, merged].sum(axis=1)
            kept[np.flatnonzero(merged)[:-1]] = False
        columns = np.flatnonzero(is_level & kept)
        hidden[:, columns] = cells.rows_to_hide(n[:, columns], dropped)[:, None]
        # Where the blanks are hidden a level must be too, or the hospital's size gives them.
        cover = last if merged.any() else columns[n[:, columns].sum(axis=0).argmin()]
        hidden[:, cover] |= no_blanks
    shown = rows.assign(
        n=n.ravel(), level=pd.array(np.tile(levels, clusters), dtype="str"), hidden=hidden.ravel()
    )
    return shown[np.tile(kept, clusters)]


def _levels_to_merge(n: Counts, is_level: Mask, merged: Mask, cells: Cells) -> Mask:
    """Merge the levels that would cost many hospitals their whole row."""
    allowed = _MOST_CLUSTERS_LOST * len(n)
    merged = merged | is_level & (cells.is_small(n).sum(axis=0) > allowed)
    for level in n.sum(axis=0).argsort(kind="stable"):
        if cells.is_small(n[:, merged].sum(axis=1)).sum() <= allowed:
            break
        merged[level] = is_level[level]
    return merged


def _hidden_blanks(variable: str, parts: Counts, dropped: Mask, screen: Screen) -> Mask:
    """Return the hospitals whose counts of missing and recorded values are hidden."""
    if variable in screen.hidden_blanks:
        return np.ones_like(dropped)
    return screen.cells.rows_to_hide(parts, dropped)


def _summarised(table: pd.DataFrame, sides: Sequence[str], cells: Cells) -> pd.DataFrame:
    """Leave out a summary that comes close to one patient's value."""
    limit = cells.profile.hide_up_to
    is_uniform = ~(table.filter(like="varied") > limit).all(axis=1)
    # One side's mean follows from the other two.
    is_dominated = (table.filter(like="dominance") > _MOST_DOMINANCE).any(axis=1)
    for side in sides:
        moments, quartiles = ([name + side for name in names] for names in (_MOMENTS, QUARTILES))
        table = table.assign(
            **{c: significant(table[c]) for c in moments + quartiles if c in table}
        )
        is_few = table[side.lstrip("_") or "n"] < 4 * (limit + 1)
        table = blanked(table, is_uniform | is_dominated, moments)
        table = blanked(table, is_uniform | is_few, quartiles)
    return table
