"""A recalibration and a threshold, learnt from out-of-fold predictions of the training rows."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.optimize import isotonic_regression
from scipy.special import logit

from sinepost.models.recalibration import (
    IsotonicRecalibration,
    LogisticRecalibration,
    Recalibration,
)
from sinepost.stats.regression import fit_logistic
from sinepost.stats.sample import Mask
from sinepost.stats.thresholds import Danger, capped_threshold, midway
from sinepost.study.decision import Decision
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import Fold

Risks = NDArray[np.float64]

LEAST_SLOPE = 0.01
"""A model that tells nobody apart is flattened, but never turned upside down."""


class Decided(BaseModel):
    recalibration: Recalibration | None = None
    threshold: float | None = None

    def recalibrate(self, risk: Risks) -> Risks:
        return self.recalibration.apply(risk) if self.recalibration else risk

    def figures(self) -> dict[str, float]:
        """Return what fits in a row of a table."""
        line = self.recalibration.model_dump() if self.recalibration else {}
        figures = {name: line.get(name) for name in ("intercept", "slope")}
        figures["threshold"] = self.threshold
        return {name: value for name, value in figures.items() if value is not None}


OutOfFold = Callable[[Fold, Mask, Mask], Risks]
"""Given a fold, rows to train on and rows to score, returns the risks of the second."""


def decide(
    cohort: EncodedCohort, folds: Sequence[Fold], predict: OutOfFold, settings: Decision
) -> Decided:
    """`folds` must be unthinned, or every risk would be learnt from too many events."""
    if not settings.is_learnt:
        return Decided()
    outcomes, risks = [], []
    for fold in folds:
        split, view = fold.split, fold.split.views[fold.view]
        # All of the split's rows are scored, so that the searches that share it share the fit.
        risk = predict(fold, _mask(cohort, split.training), _mask(cohort, split.scored))
        outcomes.append(cohort.outcome[split.scored][view])
        risks.append(risk[view])
    return learn_decision(outcomes, risks, settings)


def learn_decision(outcomes: list[Mask], risks: list[Risks], settings: Decision) -> Decided:
    """Each list has an entry for each fold, and each fold has both outcomes."""
    outcome, risk = np.concatenate(outcomes), np.concatenate(risks)
    decided = Decided()
    if settings.recalibrate != "none":
        learn = _logistic if settings.recalibrate == "logistic" else _isotonic
        decided.recalibration = learn(outcome, risk)
    if settings.cap is not None:
        corrected = [decided.recalibrate(own) for own in risks]
        decided.threshold = _threshold(outcomes, corrected, settings.cap, settings.danger)
    return decided


def _threshold(outcomes: list[Mask], risks: list[Risks], cap: float, danger: Danger) -> float:
    at_risk = [int((own == (danger == "false_negative")).sum()) for own in outcomes]
    # With k errors among n, the chance of one for a new patient is (k + 1) / (n + 1).
    allowed = max(cap - (1 - cap) / sum(at_risk), 0)
    together = capped_threshold(np.concatenate(outcomes), np.concatenate(risks), allowed, danger)
    # Each fold gives a tied group a risk of its own, so a threshold for all can fall inside one.
    apart = [
        midway(capped_threshold(outcome, risk, cap, danger), np.append(risk, [0, 1]))
        for outcome, risk in zip(outcomes, risks, strict=True)
    ]
    cautious = max if danger == "false_positive" else min
    return cautious(together, float(np.average(apart, weights=at_risk)))


def _logistic(outcome: Mask, risk: Risks) -> LogisticRecalibration:
    log_odds = logit(risk.clip(1e-12, 1 - 1e-12))
    intercept, slope = fit_logistic(log_odds[:, None], outcome).coefficients
    if slope < LEAST_SLOPE:
        slope = LEAST_SLOPE
        [intercept] = fit_logistic(
            np.empty((len(risk), 0)), outcome, offset=slope * log_odds
        ).coefficients
    return LogisticRecalibration(intercept=intercept, slope=slope)


def _isotonic(outcome: Mask, risk: Risks) -> IsotonicRecalibration:
    """Join the centres of the steps (Oron and Flournoy 2017), so that no ties are made."""
    values, place = np.unique(risk.clip(1e-12, 1 - 1e-12), return_inverse=True)
    patients, events = np.bincount(place) * 1.0, np.bincount(place, outcome)
    # An event more at the bottom and a non-event more at the top keep every rate from 0 and 1.
    events[0] += 1
    np.add.at(patients, [0, -1], 1)
    steps = isotonic_regression(events / patients, weights=patients)
    starts = steps.blocks[:-1]
    centres = np.add.reduceat(values * patients, starts) / steps.weights
    return IsotonicRecalibration(before=(0, *centres, 1), after=(0, *steps.x[starts], 1))


def _mask(cohort: EncodedCohort, rows: NDArray[np.int32]) -> Mask:
    mask = np.zeros_like(cohort.outcome)
    mask[rows] = True
    return mask
