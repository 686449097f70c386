"""A regression or a points score as the main model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sinepost.analyses.points.cards import Cards
from sinepost.models.learners.catalogue import make_learner
from sinepost.models.learners.interface import Inputs, Setting
from sinepost.models.model_file import ModelFile
from sinepost.progress import Progress
from sinepost.stats.sample import Mask
from sinepost.study.points import Points
from sinepost.validation.decision import Risks
from sinepost.validation.developing import Developer
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import Fold, Search
from sinepost.validation.hold_out import MainModel, Refit
from sinepost.validation.refits import remembered
from sinepost.validation.workers import Workers


def simple_model(
    kind: str,
    cohort: EncodedCohort,
    predictors: pd.DataFrame,
    workers: Workers,
    searches: Sequence[Search],
    points: Points,
) -> MainModel:
    if kind == "points":
        return Cards(cohort, predictors, points, workers)
    inputs = Inputs(cohort.variables, predictors, cohort.matrix)
    developer = Developer(cohort, inputs, make_learner(kind, cohort.seed), workers)
    settings = [setting for step in developer.learner.steps() for setting in step]
    if len(settings) == 1:  # nothing to tune
        return _Regression(developer, settings * len(searches))
    choices = workers.for_each(developer.choose, searches, Progress("tune", math.inf))
    return _Regression(developer, [choice.setting for choice in choices])


@dataclass(frozen=True, eq=False)
class _Regression:
    """Every risk comes from a model file, just as the shipped model's will."""

    developer: Developer
    settings: Sequence[Setting]
    """One for each search."""

    def refit(self, at: int, training: Mask, scored: Mask) -> Refit:
        developer, setting = self.developer, self.settings[at]

        def fit() -> list[Any]:
            model = developer.model(setting, training)
            return [model.risks(developer.inputs.predictors[scored]).tolist(), *_facts(model)]

        recipe = f"model file {developer.inputs.digest} {developer.learner.recipe} {setting}"
        risk, *facts = remembered(
            developer.workers, developer.cohort, recipe, training, scored, fit
        )
        return Refit(np.array(risk), *facts)

    def out_of_fold(self, at: int, fold: Fold, training: Mask, scored: Mask) -> Risks:
        return self.refit(at, training, scored).risk

    def final(self) -> tuple[ModelFile, Refit]:
        developer = self.developer
        everyone = np.ones_like(developer.cohort.outcome)
        model = developer.workers.run(partial(developer.model, self.settings[-1], everyone))
        return model, Refit(np.empty(0), *_facts(model))


def _facts(model: ModelFile) -> tuple[list[str], dict[str, float]]:
    return [entry.name for entry in model.inputs], model.hyperparameters
