"""Any learner, tuned on a search's inner folds and refitted. Every fit is shared and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sinepost.models.learners.interface import Inputs, Learner, Setting, Training
from sinepost.models.model_file import ModelFile
from sinepost.stats.sample import Floats, Mask
from sinepost.stats.thresholds import midway, youden_threshold
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import Search
from sinepost.validation.refits import remembered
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
                (
                    f"{self._recipe(step)} {fold.split.digest}",
                    partial(self._trial, fold.split, step),
                )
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

        recipe = self._recipe([setting])
        risk, facts = remembered(self.workers, self.cohort, recipe, training, scored, refit)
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
        losses = [split.log_losses(scored, risk) for risk in risks]
        return [
            [
                [loss[at], midway(youden_threshold(scored[view], risk[view]), risk[view])]
                for loss, risk in zip(losses, risks, strict=True)
            ]
            for at, view in enumerate(split.views)
        ]

    def _recipe(self, settings: Sequence[Setting]) -> str:
        return f"{self.inputs.digest} {self.learner.recipe} {settings}"
