"""The results in plain words."""

import pandas as pd

from sinepost.report.measures import MEASURES, counted, number, span
from sinepost.validation.pool import LARGE_CLUSTER


def summarise(performance: pd.DataFrame, pooled: pd.DataFrame) -> dict[str, str]:
    """Return short paragraphs by their headings. `pooled` is indexed by measure."""
    return {
        "Telling patients apart": _discrimination(pooled.loc["c"]),
        "Getting the risk right": f"{_level(pooled.loc['oe'])} {_spread(pooled.loc['slope'])}",
        "At a new hospital": _new_hospital(pooled),
        "How hospitals were pooled": f"{_pooling(performance, pooled)} {_gaps(performance)}",
    }


def _discrimination(c: pd.Series) -> str:
    if pd.isna(c["estimate"]):
        return "No hospital had patients both with and without the outcome, so this is unknown."
    verdict = " That could be chance." if c["lower"] <= 0.5 <= c["upper"] else ""
    return (
        "Of two patients at one hospital, one with the outcome and one without, the model gave "
        f"the first the higher risk {c['estimate']:.0%} of the time, counting a tie as half "
        f"{_figures('C', c)}.{verdict}"
    )


def _level(oe: pd.Series) -> str:
    if pd.isna(oe["estimate"]):
        return "Whether its risks are too high or too low could not be estimated."
    verdict = _verdict(oe, below="too high", above="too low")
    return (
        "Averaged over hospitals, for every 100 events that it predicted, "
        f"{number(100 * oe['estimate'], 0)} happened "
        f"{_figures('O:E', oe)}{f', so its risks are {verdict}' if verdict else ''}."
    )


def _spread(slope: pd.Series) -> str:
    if pd.isna(slope["lower"]):
        return "Whether its risks are too extreme could not be estimated."
    verdict = _verdict(slope, below="too extreme", above="too close to the average")
    unclear = "not clearly too extreme or too close to the average"
    return f"Its highest and lowest risks are {verdict or unclear} {_figures('slope', slope)}."


def _verdict(row: pd.Series, below: str, above: str) -> str:
    """Say on which side of 1 the whole interval lies, if it does."""
    return below if row["upper"] < 1 else above if row["lower"] > 1 else ""


def _figures(name: str, row: pd.Series) -> str:
    digits = MEASURES[row.name].digits
    interval = span(row["lower"], row["upper"], digits)
    return f"({name} {number(row['estimate'], digits)}{interval and f', 95% CI {interval}'})"


def _new_hospital(pooled: pd.DataFrame) -> str:
    ranges = [
        f"{name} from {interval}"
        for measure, name in {"c": "C", "oe": "O:E", "slope": "a slope"}.items()
        if (interval := span(pooled["pi_lower"][measure], pooled["pi_upper"][measure], 2))
    ]
    if not ranges:
        return "This study cannot say: that takes results from at least three hospitals."
    listed = " and ".join(filter(None, [", ".join(ranges[:-1]), ranges[-1]]))
    return f"At a hospital like these, expect {listed} (95% prediction intervals)."


def _pooling(performance: pd.DataFrame, pooled: pd.DataFrame) -> str:
    if len(performance) == 1:
        return "There is one hospital, so nothing was pooled."
    events = performance["events"]
    small = int(((events < LARGE_CLUSTER) | (performance["n"] - events < LARGE_CLUSTER)).sum())
    if small:
        return (
            f"In one stage, with all patients together, because {counted(small, 'hospital')} had "
            f"fewer than {LARGE_CLUSTER} patients with the outcome, or without it."
        )
    others = pooled.index[~pooled["method"].fillna("").str.startswith("two-stage")]
    exceptions = ", ".join(MEASURES[measure].label for measure in others)
    return (
        "In two stages, by random-effects meta-analysis of each hospital’s own results"
        f"{exceptions and f' (except: {exceptions})'}."
    )


def _gaps(performance: pd.DataFrame) -> str:
    without_c, without_slope = performance[["c", "slope"]].isna().sum()
    if not without_slope:
        return "C and the slope could be estimated in every hospital."
    return (
        f"Of {counted(len(performance), 'hospital')}, C was not estimable in "
        f"{f'{without_c:,}' if without_c else 'none'} and the slope in {without_slope:,}; "
        "the table by hospital says why."
    )
