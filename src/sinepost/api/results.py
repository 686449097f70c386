"""What a validation returns."""

from dataclasses import dataclass

import pandas as pd

from sinepost.api.evaluate import Evaluation
from sinepost.models.model_file import ModelFile


@dataclass(frozen=True)
class Validation(Evaluation):
    predictions: pd.DataFrame
    """Each row's `key`, `cluster`, `outcome` and held-out `risk`."""
    choices: pd.DataFrame
    """The variables and hyperparameters of each hold-out's model, and last of the final one."""
    model: ModelFile
    apparent: pd.DataFrame
    """The final model's performance on the rows that it was fitted to."""
