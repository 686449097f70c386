"""The model file: JSON that holds all that is needed to turn predictors into a risk."""

import json
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sinepost.features.encoding import Variable, encode
from sinepost.models.boosting import predict_risks
from sinepost.readers.labels import category_label
from sinepost.readers.table import table_of_frame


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

    def predict(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Return the risk of each row of a table, whose values are read as a cohort's are."""
        table = table_of_frame(frame, "the table")
        predictors = table.read({variable.name: variable.kind for variable in self.variables})
        categories = [variable for variable in self.variables if variable.kind == "category"]
        # Whether N is "no" or a letter is settled by the model's levels, not by this batch.
        spellings = table.read_spellings([variable.name for variable in categories])
        for variable in categories:
            label = partial(category_label, levels=variable.levels)
            predictors[variable.name] = spellings[variable.name].map(label, na_action="ignore")
        return self.predict_prepared(predictors)

    def predict_prepared(self, predictors: pd.DataFrame) -> NDArray[np.float64]:
        """As `predict`, for a cohort's predictors, which have been read already."""
        booster = xgboost.Booster({"nthread": 1})
        booster.load_model(bytearray(json.dumps(self.xgboost).encode()))
        return predict_risks(booster, encode(predictors, self.variables)).astype(np.float64)
