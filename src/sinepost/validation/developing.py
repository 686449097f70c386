"""Any learner, tuned on a search's inner folds and refitted. Every fit is shared and remembered."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from sinepost.models.learners.interface import Inputs, Learner, Setting, Training
from sinepost.models.model_file import ModelFile
from sinepost.stats.measures import log_likelihoods
from sinepost.stats.sample import Floats, Mask
from sinepost.stats.thresholds import youden_threshold
from sinepost.validation.encoded import EncodedCohort, digest_of
from sinepost.validation.folds import Search
from sinepost.validation.splits import Split
from sinepost.validation.workers import Workers


class Choice(NamedTuple):
    """What a search's inner folds say. The figures are means over their scored rows."""

    setting: Setting
    inner_log_loss: float
    threshold: float
    """Youden's."""


@dataclass(frozen=True, eq=False)
class Developer:
    """One learner on one set of predictors. `choose` and `risks` run within `Workers.for_each`."""

    cohort: EncodedCohort
    inputs: Inputs
    learner: Learner
    workers: Workers

    def choose(self, search: Search) -> Choice:
        """Take steps towards more flexible settings, for as long as the log loss falls."""
        weights = [fold.weight for fold in search.folds]
        tried: list[Choice] = []
        for step in self.learner.steps():
            work = [
                (self._key(fold.split.digest, step), partial(self._trial, fold.split, step))
                for fold in search.folds
            ]
            answers = zip(search.folds, self.workers.gather(work), strict=True)
            means = np.average([found[fold.view] for fold, found in answers], 0, weights)
            tried += map(Choice, step, *means.T.tolist())
            # Settings too simple to learn anything tie, and must not end the search.
            best = min(reversed(tried), key=lambda choice: choice.inner_log_loss)
            if not self.learner.leads_on(step, best.setting):
                break
        return best

    def risks(
        self, setting: Setting, training: Mask, scored: Mask
    ) -> tuple[Floats, dict[str, float]]:
        """Refit on every training row. Return the scored rows' risks, and the fit's facts."""

        def refit() -> list[Any]:
            fitted = self.learner.refit(self._training(training), setting)
            [risk] = fitted.risks(self.inputs.take(np.flatnonzero(scored)))
            return [risk.tolist(), fitted.facts]

        key = self._key(digest_of(training, scored, self.cohort.outcome[training]), [setting])
        [(risk, facts)] = self.workers.gather([(key, refit)])
        return np.array(risk), facts

    def model(self, setting: Setting, training: Mask) -> ModelFile:
        """Refit on every training row, as a model to ship. Only a regression can be one."""
        fitted = self.learner.refit(self._training(training), setting)
        if fitted.model is None:
            raise ValueError(f"{self.learner.title} is for comparison only.")
        return fitted.model().replace(hyperparameters=setting | fitted.facts)

    def _training(self, rows: Mask) -> Training:
        return Training(self.inputs.take(np.flatnonzero(rows)), self.cohort.outcome[rows])

    def _trial(self, split: Split, step: Sequence[Setting]) -> list[list[list[float]]]:
        """Return the log loss and the threshold, for each of the split's views and each setting."""
        outcome = self.cohort.outcome
        training = Training(
            self.inputs.take(split.training), outcome[split.training], split.training_weights
        )
        risks = self.learner.fit(training, step).risks(self.inputs.take(split.scored))
        scored = outcome[split.scored]
        weights = np.ones(scored.size) if split.scored_weights is None else split.scored_weights
        log_odds = logit(risks.clip(1e-7, 1 - 1e-7))
        losses = -weights * log_likelihoods(scored.astype(float), log_odds)
        return [
            [
                [
                    float(loss[view].sum() / max(weights[view].sum(dtype=np.float64), 1)),
                    threshold_between(scored[view], risk[view]),
                ]
                for loss, risk in zip(losses, risks, strict=True)
            ]
            for view in split.views
        ]

    def _key(self, rows: str, settings: Sequence[Setting]) -> str:
        content = f"{self.inputs.digest} {self.learner.recipe} {rows} {settings}"
        return hashlib.sha256(content.encode()).hexdigest()[:32]


def threshold_between(outcome: Mask, risk: Floats) -> float:
    """Return Youden's threshold, moved halfway down to the next risk.

    Where few risks are possible, a refit would otherwise put half of them just under it.
    """
    threshold = youden_threshold(outcome, risk)
    below = risk[risk < threshold]
    return (threshold + float(below.max())) / 2 if below.size else threshold
