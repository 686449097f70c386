"""The random forest and gradient boosting, both grown by XGBoost."""

from collections.abc import Sequence

import numpy as np
import xgboost
from scipy import sparse

from sinepost.features.encoding import variable_of_column
from sinepost.models.boosting import bin_rows, boost, predict_risks, staged_risks
from sinepost.models.learners.interface import Fitted, Inputs, Learner, Setting, Training
from sinepost.stats.sample import Floats, Integers
from sinepost.study.learner import Hyperparameters

_BOOTSTRAP_SHARE = 0.632
"""XGBoost samples without replacement. This is the share of rows that a bootstrap would reach."""

_REFIT_ROWS = 1.25
"""A refit has about this many times an inner fit's rows, and they bear more trees."""


class Forest(Learner):
    """Regression trees on the outcome, so a risk is a mean share of events (Malley and others
    2012). XGBoost's forest for classes takes one Newton step a leaf, which is no probability."""

    title = "Random forest"

    @property
    def method(self) -> str:
        blank = "0" if self.options.zero_fill else "missing"
        return (
            f"The forest had {self.options.trees:,} regression trees, and took a missing number as "
            f"{blank}."
        )

    def steps(self) -> list[list[Setting]]:
        return [[{"leaf_rows": rows}] for rows in sorted(set(self.options.leaf_rows), reverse=True)]

    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        [setting] = settings
        return self._grow(training, setting, self.options.trees // 5)

    def refit(self, training: Training, setting: Setting) -> Fitted:
        return self._grow(training, setting, self.options.trees)

    def _grow(self, training: Training, setting: Setting, trees: int) -> Fitted:
        columns = _usable_columns(training.inputs, self.options.min_level_rows)
        matrix = self._filled(training.inputs)[:, columns]
        binned = bin_rows(matrix, training.outcome, training.weights, self.boosting)
        parameters = {
            "objective": "reg:squarederror",
            "eta": 1,
            "lambda": 0,
            "num_parallel_tree": trees,
            "subsample": _BOOTSTRAP_SHARE,
            # Twice the usual number, since a branch ends when none of its columns can split it.
            "colsample_bynode": min(2 / np.sqrt(columns.size), 1),
            "min_child_weight": setting["leaf_rows"],
            "max_depth": 0,
            "max_bin": self.boosting.max_bin,
            "nthread": 1,
            "seed": self.seed,
        }
        forest = xgboost.Booster(parameters, [binned])
        forest.update(binned, 0)
        # Trees that all agree have still seen only so many patients.
        least = 0.5 / len(training.outcome)

        def risks(inputs: Inputs) -> Floats:
            shares = predict_risks(forest, self._filled(inputs)[:, columns])
            return np.clip(shares.astype(np.float64), least, 1 - least)[None]

        return Fitted(risks)

    def _filled(self, inputs: Inputs) -> sparse.csr_matrix:
        if not self.options.zero_fill:
            return inputs.matrix
        # XGBoost takes a stored 0 as a value. Repeated entries are summed.
        is_number = np.array([variable.kind == "number" for variable in inputs.variables])
        numbers = np.flatnonzero(is_number[variable_of_column(inputs.variables)])
        stored, rows = inputs.matrix.tocoo(), np.arange(inputs.matrix.shape[0])
        values = np.append(stored.data, np.zeros(rows.size * numbers.size, np.float32))
        places = (
            np.append(stored.row, np.repeat(rows, numbers.size)),
            np.append(stored.col, np.tile(numbers, rows.size)),
        )
        return sparse.csr_matrix((values, places), shape=stored.shape)


class XGBoost(Learner):
    title = "XGBoost"
    method = "XGBoost's depth and number of trees were tuned."

    def steps(self) -> list[list[Setting]]:
        return [
            [{"max_depth": depth, "rounds": rounds} for rounds in self.boosting.stops]
            for depth in sorted(set(self.options.depths))
        ]

    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        tree = Hyperparameters(max_depth=int(settings[0]["max_depth"]))
        return self._boost(training, tree, [int(setting["rounds"]) for setting in settings])

    def refit(self, training: Training, setting: Setting) -> Fitted:
        slowdown = self.boosting.slowdown
        eta = Hyperparameters().eta / slowdown
        rounds = setting["rounds"] * slowdown * (_REFIT_ROWS if self.boosting.stop_early else 1)
        tree = Hyperparameters(max_depth=int(setting["max_depth"]), eta=eta)
        return self._boost(training, tree, [round(rounds)])

    def _boost(self, training: Training, tree: Hyperparameters, stops: list[int]) -> Fitted:
        columns = _usable_columns(training.inputs, self.options.min_level_rows)
        matrix = training.inputs.matrix[:, columns]
        binned = bin_rows(matrix, training.outcome, training.weights, self.boosting)
        booster = boost(binned, tree, stops[-1], self.boosting, self.seed)

        def risks(inputs: Inputs) -> Floats:
            staged = staged_risks(booster, inputs.matrix[:, columns], stops)
            return np.array(list(staged), dtype=np.float64)

        return Fitted(risks)


def _usable_columns(inputs: Inputs, fewest_rows: int) -> Integers:
    """Levels seen only outside the training rows must not even change which columns are drawn."""
    common = np.flatnonzero(inputs.matrix.getnnz(axis=0) >= fewest_rows)
    return common if common.size else np.zeros(1, dtype=np.intp)
