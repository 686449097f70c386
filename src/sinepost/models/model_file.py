"""The model file: JSON that holds all that is needed to turn predictors into a risk."""

import json
from typing import Any, Literal

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sinepost.features.encoding import Variable, encode
from sinepost.models.boosting import predict_risks


class ModelFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal["sinepost-model"] = "sinepost-model"
    version: Literal[1] = 1
    variables: list[Variable]
    """The inputs. Their columns, in this order, are the trees' features."""
    hyperparameters: dict[str, float]
    xgboost: dict[str, Any]
    """The trees, in XGBoost's own JSON."""
    validation: list[dict[str, Any]] = []
    """The rows of `pooled.csv`."""
    provenance: dict[str, Any] = {}

    def predict(self, predictors: pd.DataFrame) -> NDArray[np.float64]:
        booster = xgboost.Booster({"nthread": 1})
        booster.load_model(bytearray(json.dumps(self.xgboost).encode()))
        return predict_risks(booster, encode(predictors, self.variables)).astype(np.float64)
