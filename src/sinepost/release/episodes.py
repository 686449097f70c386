"""Protecting an update's tables, which count all its episodes and then the later ones."""

import numpy as np
import pandas as pd

from sinepost.release.bands import cuts_of, merged_deciles, rank_alike
from sinepost.release.cells import Counts, blanked
from sinepost.release.patients import with_outcomes
from sinepost.release.performance import following_counts, without_counts
from sinepost.release.rule import OUTCOMES, with_intervals
from sinepost.release.screen import Screen, WithheldError, with_non_events
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.sample import Mask

DIFFERENCES = with_intervals(brier_difference=4, c_difference=4) | {"delong_p": 4}


def _with_expected(table: pd.DataFrame) -> pd.DataFrame:
    """Add what it takes to protect these measures as the main model's are."""
    return table.assign(
        expected=table["events"] / table["oe"],
        intercept_se=(table["intercept_upper"] - table["intercept_lower"]) / (2 * NORMAL_QUANTILE),
    )


def _measures(table: pd.DataFrame, hidden: Mask, screen: Screen) -> pd.DataFrame:
    rate = table["events"] / table["n"]
    return following_counts(_with_expected(table), rate, hidden, screen.cells)


def _has_few(table: pd.DataFrame, screen: Screen) -> Mask:
    return np.asarray(table[[*OUTCOMES]].min(axis="columns") < screen.cells.least_for_measures)


def _counts(table: pd.DataFrame) -> Counts:
    return with_non_events(table)[[*OUTCOMES]].to_numpy(np.int64)


def _later(screen: Screen) -> Counts:
    """Return the compared episodes' counts: one row, or none if nothing was compared."""
    return _counts(screen.tables["update/comparison"][:1])


def _require_later_apart(screen: Screen) -> None:
    if not screen.cells.is_apart(_later(screen), screen.totals).all():
        raise WithheldError("the cohort, less the later episodes, is only a few events")


def _hides_total(screen: Screen) -> bool:
    """Whether all the episodes are within a few of the cohort, or of the later ones."""
    total, cells = _counts(screen.tables["update/overall"]), screen.cells
    is_apart = cells.is_apart(total, np.vstack([screen.totals, _later(screen)]))
    return bool((cells.is_unfit(total, outcomes=True) | ~is_apart).any())


def overall(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    hidden = np.full(len(table), _hides_total(screen))
    return without_counts(_with_expected(table), hidden, screen.cells)


def comparison(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Each row has the same patients."""
    _require_later_apart(screen)
    hidden = screen.cells.is_unfit(_counts(table), outcomes=True)
    return blanked(_measures(table, hidden, screen), _has_few(table, screen), [*DIFFERENCES])


def _hidden_rows(counts: Counts, hidden: Mask, screen: Screen) -> Mask:
    """Where the episodes' total is hidden, the rows must not add up to it."""
    hidden = screen.cells.rows_to_hide(counts, hidden, outcomes=True)
    for total in [*screen.totals, *_later(screen)]:
        rest = np.abs(total - counts.sum(axis=0))
        if screen.cells.is_unfit(rest):
            hidden = screen.cells.rows_to_hide(np.vstack([counts, rest]), [*hidden, True])[:-1]
    return hidden


def _hidden_periods(screen: Screen) -> pd.Series:
    """The later episodes' total is known too, so each side of that date needs its own cover."""
    periods, tracked = (screen.tables[f"update/{name}"] for name in ("periods", "tracking"))
    tracked = tracked.drop_duplicates("period").set_index("period")[["n", "events"]]
    counts, later = _counts(periods), _counts(tracked.reindex(periods["period"], fill_value=0))
    hidden = screen.cells.rows_to_hide(np.hstack([counts - later, later]))
    return periods["period"][_hidden_rows(counts, hidden, screen)]


def by_period(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    hidden = table["period"].isin(screen.once(_hidden_periods)).to_numpy()
    return _measures(table, hidden | screen.cells.is_unfit(_counts(table), outcomes=True), screen)


def clusters(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    hidden = screen.hidden_beside(table.set_index("cluster")[[*OUTCOMES]])
    shown = _measures(table, _hidden_rows(_counts(table), hidden, screen), screen)
    return shown[~screen.is_hidden(table["cluster"])]


def _cuts_alike(screen: Screen) -> dict[str, dict[str, Counts]]:
    """For each method, return the cuts between risk groups of all that rank patients as it does.

    A new intercept or slope keeps the ranking, unless it changes on the way.
    """
    deciles, moves = (screen.tables[f"update/{n}"] for n in ("calibration", "reclassification"))
    fine = {str(method): cuts_of(_counts(rows)) for method, rows in deciles.groupby("method")}
    cuts = {str(method): cuts_of(_groups_after(rows)) for method, rows in moves.groupby("method")}
    return {
        method: {other: cuts[other] for other in fine if rank_alike(own, fine[other])}
        for method, own in fine.items()
    }


def _groups_after(moves: pd.DataFrame) -> Counts:
    """Return one method's counts in its risk groups, from the lowest."""
    place = moves["from_band"].factorize()[0] + moves["steps"]
    groups = moves.assign(place=place).groupby("to_band", sort=False)
    order = groups["place"].mean().argsort(kind="stable")
    return _counts(groups[["n", "events"]].sum().iloc[order])


def calibration(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    _require_later_apart(screen)
    alike = screen.once(_cuts_alike)
    return merged_deciles(
        table, ["method"], screen, lambda key: np.vstack([*alike[key[0]].values()])
    )


def reclassification(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Every method shares out the same groups, whose sizes add up to the later episodes."""
    _require_later_apart(screen)
    cells, counts, before = screen.cells, _counts(table), table["from_band"]
    groups = table[table["method"] == "unchanged"]
    secret = groups["from_band"][cells.rows_to_hide(_counts(groups), outcomes=True)]
    hidden = np.array(before.isin(secret))
    for rows in table.groupby(["method", "from_band"]).indices.values():
        hidden[rows] = cells.rows_to_hide(counts[rows], hidden[rows], outcomes=True)
    shown: list[str] = []
    for method, rows in table.groupby("method", sort=False).indices.items():
        cuts = screen.once(_cuts_alike)[str(method)]
        if all(cells.is_apart(cuts[str(method)], cuts[m]).all() for m in shown if m in cuts):
            shown.append(str(method))
        else:
            hidden[rows] = True
    return with_outcomes(table, hidden, cells)


def drift(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """With the totals, O:E before and after give the events on each side."""
    events = table[["events_before", "events_after"]].to_numpy(np.float64)
    ratios = ["oe_before", "oe_after"]
    table = table.copy()
    table[ratios] = table[ratios].astype(float) * screen.cells.rounded(events) / events.clip(min=1)
    shown = blanked(table, screen.cells.is_small(events).any(axis=1), ratios)
    return shown[~screen.is_hidden(table["cluster"])]


def net_benefit(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Net benefit is a count of patients, so it moves in steps larger than any hidden count.

    The width of a difference's interval gives the events that crossed the threshold.
    """
    _require_later_apart(screen)
    cells, profile = screen.cells, screen.cells.profile
    step = profile.round_to * (profile.hide_up_to // profile.round_to + 1)
    exact_step, shown_step = step / table["n"], step / cells.total(table[[*OUTCOMES]])
    benefit = (table["net_benefit"] / exact_step).round() * shown_step
    # No change is the first method.
    difference = benefit - benefit.groupby(table["threshold"]).transform("first")
    margin = np.ceil((table["difference_upper"] - table["difference"]) / exact_step) * shown_step
    margin = margin.mask(cells.is_small(table["events_moved"]))
    return table.assign(
        net_benefit=benefit,
        difference=difference,
        difference_lower=difference - margin,
        difference_upper=difference + margin,
    )[~_has_few(table, screen)]


def validation(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    if not table.empty:
        screen.require_enough(screen.tables["update/overall"])
    return table
