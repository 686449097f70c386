"""The tables that describe a score, and how it did on held-out patients."""

from itertools import groupby

import numpy as np
import pandas as pd
from scipy.special import ndtr

from sinepost.analyses.points.bands import band_label
from sinepost.analyses.points.score import Score
from sinepost.analyses.points.totals import with_observed
from sinepost.models.description import FEW_PATIENTS
from sinepost.models.sums import band_of
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.sample import Integers

_POINTS = "variable level points coefficient se odds_ratio lower upper p n events note"


def points_table(score: Score) -> pd.DataFrame:
    """Return a row for each answer to each item. Its intervals take no account of selection."""
    coefficients = score.by_level(score.regression.coefficients)
    errors = score.by_level(np.sqrt(score.regression.covariance.diagonal()))
    rows = []
    for at, (item, factor) in enumerate(zip(score.items, score.table.factors, strict=True)):
        n = np.bincount(factor.level, score.table.patients)
        events = np.bincount(factor.level, score.table.events)
        first: dict[int, str] = {}
        # A multi-valued field has a row for each value that scores, and none for lacking it.
        for answer in item.answers[bool(item.value) :]:
            level, label = answer.level, item.value or answer.label
            row = {
                "variable": item.variable.name,
                "level": label,
                "points": score.points[at][level],
            }
            if level in first:
                row["note"] = f"too few to estimate: scored and counted as {first[level]}"
            else:
                row |= {"coefficient": coefficients[at][level], "n": n[level]}
                row |= {"events": events[level], "se": errors[at][level] or np.nan}
                if not errors[at][level]:
                    row["note"] = "reference" if level == item.reference else "implied by others"
            first.setdefault(level, answer.label)
            rows.append(row)
    table = pd.DataFrame(rows, columns=_POINTS.split())
    coefficient, se = table[["coefficient", "se"]].to_numpy(dtype=np.float64).T
    return table.assign(
        odds_ratio=np.exp(coefficient),
        lower=np.exp(coefficient - NORMAL_QUANTILE * se),
        upper=np.exp(np.minimum(coefficient + NORMAL_QUANTILE * se, 700)),
        p=2 * ndtr(-np.abs(coefficient / se)),
    ).astype({"points": "int64", "n": "Int64", "events": "Int64", "note": "str"})


def lines_table(score: Score) -> pd.DataFrame:
    """Return the lines to print, on which neighbouring bands with the same points are one."""
    rows = []
    for item, points in zip(score.items, score.points, strict=True):
        scored = [(points[answer.level], answer) for answer in item.answers]
        for worth, run in groupby(scored, lambda pair: pair[0]):
            answers = [answer for _, answer in run]
            labels = [answer.label for answer in answers]
            bands = [a.terms[0] for a in answers if a.terms and a.terms[0].kind == "band"]
            if len(bands) > 1:
                joined = band_label(bands[0].lower, bands[-1].upper, whole=item.is_whole)
                labels[: len(bands)] = [joined]
            rows += [(item.variable.name, item.value, label, int(worth)) for label in labels]
    return pd.DataFrame(rows, columns=["variable", "value", "level", "points"])


def steps_table(score: Score) -> pd.DataFrame:
    rows = [
        ("start", None, len(chosen), criterion)
        if at is None
        else ("add" if at in chosen else "drop", score.offered[at].name, len(chosen), criterion)
        for at, chosen, criterion in score.steps
    ]
    table = pd.DataFrame(rows, columns=["action", "variable", "items", "criterion"])
    return table.astype({"variable": "str"})


def stability_table(final: Score, held_out: list[set[str]]) -> pd.DataFrame:
    """How many of the held-out cards had each item."""
    shipped = {item.name for item in final.items}
    rows = [
        (name, name in shipped, sum(name in items for items in held_out), len(held_out))
        for name in sorted(shipped.union(*held_out))
    ]
    table = pd.DataFrame(rows, columns=["variable", "on_card", "chosen", "hold_outs"])
    return table.sort_values("chosen", ascending=False, kind="stable", ignore_index=True)


def scores_table(final: Score, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the final card's risk at each total, beside what befell held-out patients.

    Their own cards differ a little, so each is counted at the total whose risk is nearest to
    theirs. The first and last rows take in every total beyond them.
    """
    totals = _usual_totals(final)
    place = final.risk_at(totals[1:] - 0.5).searchsorted(predictions["risk"], side="right")
    risk, bands = final.risk_at(totals), final.model.bands
    sums = {"n": None, "events": predictions["outcome"], "expected": predictions["risk"]}
    table = pd.DataFrame(
        {
            "score": totals,
            "risk": risk,
            "band": [bands[at].name for at in band_of(bands, risk)],
            **{name: np.bincount(place, values, len(totals)) for name, values in sums.items()},
        }
    )
    return with_observed(table.astype({"events": np.int64}))


def _usual_totals(score: Score) -> Integers:
    """Leave several training patients at or beyond each end, so that no row stands for one."""
    running = score.totals["n"].cumsum()
    few = min(FEW_PATIENTS, running.iloc[-1] / 2)
    lowest, highest = (running >= few).idxmax(), (running > running.iloc[-1] - few).idxmax()
    return np.arange(lowest, highest + 1)
