"""What may leave of the tables on how the model was made. Its coefficients and trees do not."""

import pandas as pd

from sinepost.release import patients, performance
from sinepost.release.rule import AS_IT_IS, Rule
from sinepost.release.rules.results import MEASURES
from sinepost.report.choices import is_final
from sinepost.study.learner import Hyperparameters

_INNER = {"inner_c": 4, "inner_log_loss": 3}
_SETTINGS = (*Hyperparameters.model_fields, "rounds")


def _final(table: pd.DataFrame) -> pd.DataFrame:
    return table[is_final(table)]


RULES = {
    "missingness/decisions": Rule(
        "Each candidate predictor's share of blanks, and whether it was kept.",
        labels=("variable", "kind", "kept", "columns"),
        statistics=dict.fromkeys(["blank_share", "missing_share"], AS_IT_IS),
        protect=patients.blank_shares,
    ),
    "eliminate/curve": Rule(
        "C on the inner folds as predictors were eliminated, for each model.",
        labels=("held_out", "unit", "kept", "chosen"),
        statistics=_INNER,
    ),
    "narrow/profiles": Rule(
        "C on the inner folds at each value tried, for the final model.",
        labels=("held_out", "hyperparameter", "value", "rank", "folds", "rounds"),
        statistics=_INNER,
        prepare=_final,
    ),
    "tune/scores": Rule(
        "C on the inner folds at each point of the grid tried, for the final model.",
        labels=("held_out", *_SETTINGS, "folds", "chosen"),
        statistics=_INNER,
        prepare=_final,
    ),
    "fit/choices": Rule(
        "The settings, recalibration and threshold of each model.",
        labels=("held_out", "variables", "columns", *_SETTINGS),
        statistics=_INNER | {"penalty": 6, "threshold": 3, "intercept": 2, "slope": 2},
    ),
    "fit/variables": Rule("The variables that each model used.", labels=("held_out", "variable")),
    "model/variables": Rule(
        "The mean size of each variable's contribution to the final model's log odds.",
        labels=("variable", "label"),
        statistics={"contribution": 4, "share": 3},
    ),
    "model/apparent": Rule(
        "The final model's performance on its own training patients.",
        labels=("note",),
        counts=("n", "events"),
        statistics=MEASURES,
        protect=performance.apparent,
    ),
    "model/leaves": Rule(
        "How finely the final model's trees divide the patients, and how far it overfits.",
        labels=("trees", "leaves", "small_leaves", "sacro_flagged"),
        statistics=dict.fromkeys(["apparent_c", "held_out_c", "c_gap"], 3),
    ),
    "score/unscored": Rule(
        "The patients that the existing model scored, and why it could not score others.",
        labels=("reason",),
        counts=("records",),
    ),
    "score/model": Rule(
        "The existing model, and its own earlier validation.",
        labels=("name", "id", "kind", "inputs"),
        statistics=dict.fromkeys(["average_risk", "c", "c_lower", "c_upper"], 3),
    ),
}
