"""The main model's results in plain words, and what in them should worry the reader.

`pooled` is indexed by measure. Any of its values may be blank.
"""

from math import nan

import pandas as pd

from sinepost.report.measures import MEASURES
from sinepost.report.sources import Sources
from sinepost.report.wording import listed, number, percent, prediction, span, that_apply, whole
from sinepost.validation.pool import ENOUGH_EVENTS

WEAK_C, SUSPECT_C, WIDE_C, OVERFITTED_C = 0.7, 0.97, 0.1, 0.05
NEAR_ONE = (0.9, 1.1)
"""An average O:E or slope within this is no concern, even if it clearly differs from 1."""
TOLERABLE = (0.8, 1.25)
"""The same for one cluster or one group of patients."""


def findings(pooled: pd.DataFrame, sources: Sources) -> dict[str, str]:
    """Return short paragraphs by their headings."""
    calibration = f"{_level(pooled.loc['oe'], sources)} {_spread(pooled.loc['slope'])}"
    return {
        "Telling patients apart": _discrimination(pooled.loc["c"], sources),
        "Getting the risk right": calibration,
        f"At a new {sources.unit}": _elsewhere(pooled, sources),
    }


def concerns(pooled: pd.DataFrame, sources: Sources) -> list[str]:
    c, oe, slope = (pooled.loc[measure] for measure in ("c", "oe", "slope"))
    unit, apparent = sources.unit, sources.get("model/apparent")
    own_c = nan if apparent is None else apparent["c"].iloc[0]
    tested = sources.get("evaluate/performance")
    # A sum that lacks a hidden count proves nothing.
    n, events = (nan, nan) if tested is None else tested[["n", "events"]].sum(skipna=False)
    rarer = min(events, n - events)
    chance = c["lower"] <= 0.5
    unsure = that_apply(
        {
            f"C could be {_range(c)}": c["pi_upper"] - c["pi_lower"] > WIDE_C,
            f"O:E could be {_range(oe)}": _reaches_beyond(oe),
            f"the slope could be {_range(slope)}": _reaches_beyond(slope),
        }
    )
    return that_apply(
        {
            "These results are optimistic: held-out records helped to build the models that were "
            "tested on them. The method “nested”, on its default settings, is free of this.": (
                sources.account.optimistic
            ),
            f"The model is not shown to be better than chance {_figures('C', c)}.": chance,
            f"The model tells patients apart only weakly {_figures('C', c)}.": (
                c["estimate"] < WEAK_C and not chance
            ),
            f"A C of {number(c['estimate'], 3)} is seldom real. Check that no predictor was "
            "recorded after the outcome, or is part of it.": c["estimate"] > SUSPECT_C,
            f"Risks are {_LEVELS[_side(oe)]} on average {_figures('O:E', oe)}. Recalibrate the "
            "model before anyone reads them as probabilities.": _is_off(oe),
            f"The highest and lowest risks are {_SPREADS[_side(slope)]} "
            f"{_figures('slope', slope)}.": _is_off(slope),
            f"Performance may not carry over to a new {unit}, where {listed(unsure)}. Check it "
            "there before use.": unsure,
            f"No {unit} was held out, so the model has not been shown to work anywhere else.": (
                sources.has_test_set
            ),
            f"The model fits its own training records much better (C {number(own_c, 3)}) than "
            f"held-out ones ({number(c['estimate'], 3)}). Quote only the second.": (
                own_c - c["estimate"] > OVERFITTED_C
            ),
            f"Only {whole(rarer)} of the tested records had the rarer outcome. With under "
            f"{ENOUGH_EVENTS}, every estimate here is imprecise.": rarer < ENOUGH_EVENTS,
        }
    )


# By the side of 1 on which the whole interval lies.
_LEVELS = {-1: "too high", 0: "", 1: "too low"}
_SPREADS = {
    -1: "too extreme",
    0: "not clearly too extreme or too close to the average",
    1: "too close to the average",
}


def _side(row: pd.Series) -> int:
    return -1 if row["upper"] < 1 else 1 if row["lower"] > 1 else 0


def _outside(value: float, limits: tuple[float, float]) -> bool:
    return value < limits[0] or value > limits[1]


def _is_off(row: pd.Series) -> bool:
    return _side(row) != 0 and _outside(row["estimate"], NEAR_ONE)


def _reaches_beyond(row: pd.Series) -> bool:
    return _outside(row["pi_lower"], TOLERABLE) or _outside(row["pi_upper"], TOLERABLE)


def _range(row: pd.Series) -> str:
    return prediction(row, 2)


def _figures(name: str, row: pd.Series) -> str:
    digits = MEASURES[row.name].digits
    interval = span(row["lower"], row["upper"], digits)
    return f"({name} {number(row['estimate'], digits)}{interval and f', 95% CI {interval}'})"


def _discrimination(c: pd.Series, sources: Sources) -> str:
    if pd.isna(c["estimate"]):
        return "This could not be estimated: it takes patients both with and without the outcome."
    account, where = sources.account, f" in one {sources.unit}" if sources.by_cluster else ""
    return (
        f"Of two patients{where}, one {account.events} and one {account.non_events}, the model "
        f"gave the first the higher risk {percent(c['estimate'], 0)} of the time "
        f"{_figures('C', c)}. A coin would manage 50%."
    )


def _level(oe: pd.Series, sources: Sources) -> str:
    if pd.isna(oe["estimate"]):
        return "Whether its risks are too high or too low could not be estimated."
    opening = f"Averaged over {sources.unit}s, for" if sources.by_cluster else "For"
    verdict = _LEVELS[_side(oe)]
    return (
        f"{opening} every 100 cases that it predicted, "
        f"there were {number(100 * oe['estimate'], 0)} {_figures('O:E', oe)}"
        f"{verdict and f', so its risks are {verdict}'}."
    )


def _spread(slope: pd.Series) -> str:
    if pd.isna(slope["lower"]):
        return "Whether its risks are too extreme could not be estimated."
    return f"Its highest and lowest risks are {_SPREADS[_side(slope)]} {_figures('slope', slope)}."


def _elsewhere(pooled: pd.DataFrame, sources: Sources) -> str:
    c, oe, slope = (pooled.loc[measure] for measure in ("c", "oe", "slope"))
    per_hundred = span(100 * oe["pi_lower"], 100 * oe["pi_upper"], 0)
    ranges = listed(
        that_apply({f"a C of {_range(c)}": _range(c), f"a slope of {_range(slope)}": _range(slope)})
    )
    if sources.has_test_set:
        return f"This study cannot say: that takes {sources.unit}s held out from training."
    if not (ranges or per_hundred):
        return f"This study cannot say: that takes separate results from three {sources.unit}s."
    sentences = {
        f"At one like these, expect {ranges}.": ranges,
        f"For every 100 cases predicted, expect {per_hundred}.": per_hundred,
        "These are 95% prediction intervals.": True,
    }
    return " ".join(that_apply(sentences))
