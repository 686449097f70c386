"""XGBoost, on one thread a fit: fits run side by side, and give the same result on any machine."""

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy import sparse

from sinepost.study.learner import Hyperparameters, Learner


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
    binned: xgboost.QuantileDMatrix, hyperparameters: Hyperparameters, learner: Learner, seed: int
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
    booster = xgboost.Booster(parameters, [binned])
    for number in range(learner.rounds):
        booster.update(binned, number)
    return booster


def predict_risks(booster: xgboost.Booster, matrix: sparse.csr_matrix) -> NDArray[np.float32]:
    return booster.inplace_predict(matrix)


def column_gains(booster: xgboost.Booster) -> dict[int, float]:
    """Return the total gain of each column that some tree splits on."""
    gains = booster.get_score(importance_type="total_gain")
    return {int(name.removeprefix("f")): float(np.sum(gain)) for name, gain in gains.items()}
