"""What may leave of the `compare` tables."""

from functools import partial

import pandas as pd

from sinepost.release.rule import OUTCOMES, Rule
from sinepost.stats.thresholds import CELLS, Confusion

_MODEL = ("learner", "predictors")
_RATES = ("sensitivity", "specificity", "ppv", "npv")
_TOTAL = {"n": lambda table: table["events"] + table["non_events"]}


def _with_intervals(**digits: int) -> dict[str, int]:
    return {name + end: n for name, n in digits.items() for end in ("", "_lower", "_upper")}


def _rate(name: str, table: pd.DataFrame) -> pd.Series:
    at = Confusion(*(table[cell].to_numpy(float, na_value=float("nan")) for cell in CELLS))
    right = (at.true_positives + at.true_negatives) / at.n
    return pd.Series(right if name == "accuracy" else at.rate(name), table.index)


def _typical(choices: pd.DataFrame) -> pd.DataFrame:
    settings = choices.drop(columns="held_out").groupby(list(_MODEL), sort=False)
    return settings.median().reindex(columns=["held_out_together", *_SETTINGS]).reset_index()


_SETTINGS = ("strength", "leaf_rows", "max_depth", "rounds")
_MEASURES = _with_intervals(c=3, auroc=3, auprc=3, oe=2, slope=2) | {
    "c_pi_lower": 3,
    "c_pi_upper": 3,
}
_ABOUT = (*_MODEL, "title", "clusters", "chosen_in_training", "separated")

RULES = {
    "compare/comparison": Rule(
        "Discrimination and calibration of each learner on each set of predictors.",
        labels=_ABOUT,
        statistics=_MEASURES,
        counts=OUTCOMES,
        within=None,
        derived=_TOTAL,
    ),
    "compare/sensitivity": Rule(
        "The comparison of learners, with other outcomes or populations.",
        labels=("analysis", *_ABOUT),
        statistics=_MEASURES,
        counts=OUTCOMES,
        within=None,
        derived=_TOTAL,
    ),
    "compare/differences": Rule(
        "Paired differences in C between models.",
        labels=("between", *_MODEL, "other_learner", "other_predictors", "clusters"),
        statistics=_with_intervals(difference=4) | {"p": 4},
        counts=OUTCOMES,
        within=None,
        derived=_TOTAL,
    ),
    "compare/thresholds": Rule(
        "Each model's errors at Youden's threshold.",
        labels=_MODEL,
        statistics={"threshold": 3}
        | {f"{rate}_{end}": 2 for rate in (*_RATES, "accuracy") for end in ("lower", "upper")},
        counts=CELLS,
        within=None,
        derived={rate: partial(_rate, rate) for rate in (*_RATES, "accuracy")},
    ),
    "compare/calibration": Rule(
        "Each model's observed against predicted risk, by decile.",
        labels=_MODEL,
        statistics={"risk": 3},
        counts=OUTCOMES,
        within=_MODEL,
        derived=_TOTAL | {"observed": lambda t: t["events"] / (t["events"] + t["non_events"])},
    ),
    "compare/choices": Rule(
        "The median of each setting that tuning chose for each model.",
        labels=(*_MODEL, "held_out_together", *_SETTINGS),
        prepare=_typical,
    ),
    "compare/sets": Rule(
        "The set of predictors that adds each variable.", labels=("predictors", "variable", "used")
    ),
}
