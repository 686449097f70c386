"""XGBoost on weighted patterns, tuned by a random search.

A pattern's gradient is the sum of its patients', so the trees are those that the rows would give.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from sinepost.analyses.triage.sets import Counts
from sinepost.models.boosting import bin_rows, boost
from sinepost.stats.newton import evaluate
from sinepost.stats.sample import Floats
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.study.triage import RandomSearch

Features = NDArray[np.float32]

_LEARNER = Learner(max_bin=256)


class Candidate(Hyperparameters):
    """What is not searched stays at XGBoost's default."""

    reg_lambda: float
    rounds: int = Field(exclude=True)


def draw_candidates(search: RandomSearch, random: Generator) -> list[Candidate]:
    def on_log_scale(ends: tuple[float, float]) -> float:
        return float(np.clip(np.exp(random.uniform(*np.log(ends))), *ends))

    return [
        Candidate(
            rounds=round(on_log_scale(search.rounds)),
            eta=on_log_scale(search.eta),
            max_depth=int(random.integers(*search.max_depth, endpoint=True)),
            reg_lambda=on_log_scale(search.reg_lambda),
        )
        for _ in range(search.candidates)
    ]


def cross_validate(features: Features, folds: list[Counts], candidates: list[Candidate]) -> Floats:
    """Return each candidate's log loss a patient, over all the folds."""
    whole, losses = np.sum(folds, axis=0), np.zeros(len(candidates))
    for fold in folds:
        held = fold.any(axis=0)
        logits = fit_and_predict(features, whole - fold, candidates, features[held])
        tested = fold[:, held].astype(np.float64)
        losses -= evaluate(logits, tested[1], tested.sum(axis=0)).value
    return losses / whole.sum()


def fit_and_predict(
    features: Features, counts: Counts, candidates: list[Candidate], asked: Features
) -> Floats:
    """Fit each candidate to a set, and return its log odds for the patterns that are asked."""
    patients, held = counts.sum(axis=0), counts.any(axis=0)
    share, weights = counts[1, held] / patients[held], patients[held].astype(np.float32)
    binned = bin_rows(features[held], share, weights, _LEARNER)
    boosters = (boost(binned, each, each.rounds, _LEARNER, seed=0) for each in candidates)
    logits = [booster.inplace_predict(asked, predict_type="margin") for booster in boosters]
    return np.array(logits, dtype=np.float64)
