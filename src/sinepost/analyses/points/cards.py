"""Cards derived from some rows and tried on others. The main model and the analysis share them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sinepost.analyses.points.score import Derivation, Score
from sinepost.analyses.processes import in_processes
from sinepost.models.learners.interface import Inputs
from sinepost.models.model_file import ModelFile
from sinepost.stats.sample import Mask
from sinepost.study.points import Points
from sinepost.validation.decision import Risks
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import Fold
from sinepost.validation.hold_out import Refit
from sinepost.validation.refits import remembered
from sinepost.validation.workers import Workers


@dataclass(frozen=True)
class Card:
    """What is kept of a score, in a form that suits the cache."""

    variables: list[str]
    items: list[str]
    training_rows: int
    intercept: float
    slope: float
    cut_off: int
    """Youden's."""
    scored: dict[str, list[float]]
    """The scored rows' `points`, their `risk`, and the regression's `unrounded_risk`."""

    @classmethod
    def of(cls, score: Score, predictors: pd.DataFrame) -> "Card":
        design = score.model.layouts[0].matrix(predictors)
        risk, _, points = score.model.calculate(lambda _: design)
        unrounded, _, _ = score.unrounded.calculate(lambda _: design)
        scored = {"points": points, "risk": risk, "unrounded_risk": unrounded}
        return cls(
            [entry.name for entry in score.model.inputs],
            [item.name for item in score.items],
            int(score.totals["n"].sum()),
            *score.line,
            score.youden_cut_off,
            {name: np.asarray(values).tolist() for name, values in scored.items()},
        )


class Cards:
    """A `MainModel`. Its methods run within `Workers.for_each`."""

    def __init__(
        self, cohort: EncodedCohort, predictors: pd.DataFrame, settings: Points, workers: Workers
    ) -> None:
        self._cohort, self._workers = cohort, workers
        self._settings = {"unit": settings.unit}
        self._derivation = Derivation(predictors, cohort.variables, cohort.outcome, settings)
        self._try = in_processes(partial(_try, self._derivation, predictors), workers)
        inputs = Inputs(cohort.variables, predictors, cohort.matrix)
        self._recipe = f"{inputs.digest} {settings.model_dump_json()}"

    def tried(self, training: Mask, scored: Mask) -> Card:
        fit = partial(self._try, training, scored)
        return Card(**remembered(self._workers, self._cohort, self._recipe, training, scored, fit))

    def from_every_row(self) -> Score:
        everyone = np.ones_like(self._cohort.outcome)
        return self._workers.run(partial(self._derivation.derive, everyone))

    def refit(self, at: int, training: Mask, scored: Mask) -> Refit:
        card = self.tried(training, scored)
        return Refit(np.array(card.scored["risk"]), card.variables, self._settings)

    def out_of_fold(self, at: int, fold: Fold, training: Mask, scored: Mask) -> Risks:
        return self.refit(at, training, scored).risk

    def final(self) -> tuple[ModelFile, Refit]:
        model = self.from_every_row().model
        return model, Refit(np.empty(0), [entry.name for entry in model.inputs], self._settings)


def _try(
    derivation: Derivation, predictors: pd.DataFrame, training: Mask, scored: Mask
) -> dict[str, Any]:
    return vars(Card.of(derivation.derive(training), predictors[scored]))
