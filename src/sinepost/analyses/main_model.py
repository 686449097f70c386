"""A regression or a points score as the main model."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from sinepost.analyses.points.score import Derivation
from sinepost.models.learners.catalogue import make_learner
from sinepost.models.learners.interface import Inputs
from sinepost.models.model_file import ModelFile
from sinepost.progress import Progress
from sinepost.study.points import Points
from sinepost.validation.decision import Risks
from sinepost.validation.developing import Developer
from sinepost.validation.encoded import EncodedCohort, Mask, digest_of
from sinepost.validation.folds import Fold, Search
from sinepost.validation.hold_out import Refit
from sinepost.validation.workers import Workers

Recipe = tuple[str, Callable[[Mask], ModelFile]]
"""Text that differs whenever the model could, and what makes it from training rows."""


@dataclass(frozen=True, eq=False)
class SimpleModel:
    """Every risk comes from a model file, just as the shipped model's will."""

    cohort: EncodedCohort
    inputs: Inputs
    workers: Workers
    recipes: Sequence[Recipe]
    """One for each search."""

    @classmethod
    def tuned(
        cls,
        kind: str,
        cohort: EncodedCohort,
        predictors: pd.DataFrame,
        workers: Workers,
        searches: Sequence[Search],
        points: Points,
    ) -> Self:
        inputs = Inputs(cohort.variables, predictors, cohort.matrix)
        if kind == "points":
            derive = Derivation(predictors, cohort.variables, cohort.outcome, points).derive
            recipe = (points.model_dump_json(), lambda training: derive(training).model)
            return cls(cohort, inputs, workers, [recipe] * len(searches))
        developer = Developer(cohort, inputs, make_learner(kind, cohort.seed), workers)
        choices = workers.for_each(developer.choose, searches, Progress("tune", math.inf))
        recipes = [
            (
                f"{developer.learner.recipe} {choice.setting}",
                partial(developer.model, choice.setting),
            )
            for choice in choices
        ]
        return cls(cohort, inputs, workers, list(recipes))

    def refit(self, at: int, training: Mask, scored: Mask) -> Refit:
        recipe, make = self.recipes[at]

        def fit() -> list[Any]:
            model = make(training)
            return [model.risks(self.inputs.predictors[scored]).tolist(), *_facts(model)]

        rows = digest_of(training, scored, self.cohort.outcome[training])
        key = hashlib.sha256(f"{self.inputs.digest} {recipe} {rows}".encode()).hexdigest()[:32]
        [(risk, variables, settings)] = self.workers.gather([(key, fit)])
        return Refit(np.array(risk), variables, settings)

    def out_of_fold(self, at: int, fold: Fold, training: Mask, scored: Mask) -> Risks:
        return self.refit(at, training, scored).risk

    def final(self) -> tuple[ModelFile, Refit]:
        model = self.recipes[-1][1](np.ones_like(self.cohort.outcome))
        return model, Refit(np.empty(0), *_facts(model))


def _facts(model: ModelFile) -> tuple[list[str], dict[str, float]]:
    return [entry.name for entry in model.inputs], model.hyperparameters
