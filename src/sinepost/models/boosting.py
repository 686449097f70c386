"""XGBoost, on one thread a fit: fits run side by side, and give the same result on any machine."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy import sparse

from sinepost.study.learner import Hyperparameters, Learner


class _Booster(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """Our columns have no names. Checking them at each round is a sixth of a small fit."""


def bin_rows(
    matrix: sparse.csr_matrix,
    outcome: NDArray[np.bool_],
    weights: NDArray[np.float32] | None,
    learner: Learner,
) -> xgboost.QuantileDMatrix:
    return xgboost.QuantileDMatrix(
        matrix, outcome.astype(np.float32), weight=weights, max_bin=learner.max_bin, nthread=1
    )


def boost(
    binned: xgboost.QuantileDMatrix,
    hyperparameters: Hyperparameters,
    rounds: int,
    learner: Learner,
    seed: int,
) -> xgboost.Booster:
    """Fit without class weights, which would inflate every risk."""
    parameters = {
        "objective": "binary:logistic",
        "tree_method": "hist",
        "max_bin": learner.max_bin,
        "nthread": 1,
        "seed": seed,
        **hyperparameters.model_dump(),
    }
    # xgboost.train adds callbacks and a copy of the model, a tenth of the time of a small fit.
    booster = _Booster(parameters, [binned])
    for number in range(rounds):
        booster.update(binned, number)
    return booster


def predict_risks(booster: xgboost.Booster, matrix: sparse.csr_matrix) -> NDArray[np.float32]:
    return booster.inplace_predict(matrix)


def staged_risks(
    booster: xgboost.Booster, matrix: sparse.csr_matrix, stops: list[int]
) -> Iterator[NDArray[np.float32]]:
    """Yield the risks after each number of trees, walking each tree once."""
    margin = None
    for first, last in pairwise([0, *stops[:-1]]):
        margin = booster.inplace_predict(
            matrix, iteration_range=(first, last), predict_type="margin", base_margin=margin
        )
        yield 1 / (1 + np.exp(-margin))
    rest = ([0, *stops][-2], stops[-1])
    yield booster.inplace_predict(matrix, iteration_range=rest, base_margin=margin)


def column_gains(booster: xgboost.Booster) -> dict[int, float]:
    """Return the total gain of each column that some tree splits on."""
    gains = booster.get_score(importance_type="total_gain")
    return {int(name.removeprefix("f")): float(np.sum(gain)) for name, gain in gains.items()}
