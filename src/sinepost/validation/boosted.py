"""XGBoost as the main model, on the columns and settings that each search chose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sinepost.features.encoding import variable_of_column
from sinepost.models.conversion import trees_of
from sinepost.models.model_file import ModelFile
from sinepost.stats.sample import Mask
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.decision import Risks
from sinepost.validation.folds import Fold, Search
from sinepost.validation.hold_out import Refit
from sinepost.validation.trial import Fitter


@dataclass(frozen=True)
class Boosted:
    fitter: Fitter
    searches: Sequence[Search]
    selections: Sequence[Selection]
    tuned: Sequence[Tuned]

    def refit(self, at: int, training: Mask, scored: Mask) -> Refit:
        columns, tuned = self.selections[at].columns, self.tuned[at]
        fit = (columns, tuned.hyperparameters, tuned.rounds)
        return self._described(at, self.fitter.held_out_risks(training, scored, *fit))

    def out_of_fold(self, at: int, fold: Fold, training: Mask, scored: Mask) -> Risks:
        """On the fold's own columns, which its scored rows had no part in ranking."""
        place = [own.number for own in self.searches[at].folds].index(fold.number)
        columns, tuned = self.selections[at].fold_columns[place], self.tuned[at]
        # The refit's own number of trees, to within 5%, so that searches can share this fit.
        rounds = round(1.1 ** round(math.log(tuned.rounds, 1.1)))
        return self.fitter.held_out_risks(training, scored, columns, tuned.hyperparameters, rounds)

    def final(self) -> tuple[ModelFile, Refit]:
        cohort, columns, tuned = self.fitter.cohort, self.selections[-1].columns, self.tuned[-1]
        booster, used = self.fitter.final_booster(columns, tuned.hyperparameters, tuned.rounds)
        model = ModelFile.of(
            trees_of(booster, cohort.variables, used),
            cohort.variables,
            hyperparameters={"rounds": tuned.rounds, **dict(tuned.hyperparameters)},
        )
        return model, self._described(-1, np.empty(0))

    def _described(self, at: int, risk: Risks) -> Refit:
        variables, tuned = self.fitter.cohort.variables, self.tuned[at]
        columns = list(self.selections[at].columns)
        names = [variables[n].name for n in np.unique(variable_of_column(variables)[columns])]
        settings = {"columns": len(columns), "rounds": tuned.rounds, **dict(tuned.hyperparameters)}
        return Refit(risk, names, settings | {"inner_c": tuned.inner_c})
