"""What a learner is given, and what it must do."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sinepost.features.encoding import Variable, variable_of_column
from sinepost.models.model_file import ModelFile
from sinepost.stats.sample import Floats, Mask
from sinepost.study.compare import Learning
from sinepost.study.learner import Learner as Boosting

Setting = dict[str, float]
"""One value for each thing that a learner tunes."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some rows' predictors, both as they were read and as `encode` makes them."""

    variables: Sequence[Variable]
    predictors: pd.DataFrame
    matrix: sparse.csr_matrix

    @cached_property
    def digest(self) -> str:
        cells = self.predictors[[variable.name for variable in self.variables]]
        hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        return hashlib.sha256(repr(self.variables).encode() + hashes.tobytes()).hexdigest()

    def take(self, rows: NDArray[np.integer]) -> Self:
        return type(self)(self.variables, self.predictors.take(rows), self.matrix[rows])

    def only(self, names: Collection[str]) -> Self:
        wanted = np.array([variable.name in names for variable in self.variables])
        if wanted.all():
            return self
        variables = [variable for variable in self.variables if variable.name in names]
        predictors = self.predictors[[variable.name for variable in variables]]
        return type(self)(
            variables, predictors, self.matrix[:, wanted[variable_of_column(self.variables)]]
        )


@dataclass(frozen=True, eq=False)
class Training:
    """All that a fit may learn from. Both outcomes occur."""

    inputs: Inputs
    outcome: Mask
    weights: NDArray[np.float32] | None = None


@dataclass(frozen=True, eq=False)
class Fitted:
    risks: Callable[[Inputs], Floats]
    """Gives a row of risks for each setting that was fitted."""
    facts: dict[str, float] = field(default_factory=dict)
    """What a report should say of the last setting's fit."""
    model: Callable[[], ModelFile] | None = None
    """Gives that fit as a model file, if it can be shipped."""


@dataclass(frozen=True)
class Learner(ABC):
    """A fit depends on these fields and its training rows alone."""

    options: Learning
    boosting: Boosting
    seed: int

    title: ClassVar[str]

    @property
    @abstractmethod
    def method(self) -> str:
        """What the report's methods say of it."""

    @property
    def recipe(self) -> str:
        """Differs whenever a fit could."""
        options = self.options.model_dump_json(include=set(Learning.model_fields))
        return f"{type(self).__name__} {options} {self.boosting} {self.seed}"

    @abstractmethod
    def steps(self) -> list[list[Setting]]:
        """Return the settings, simplest first. Those in one step are cheaper fitted together."""

    @abstractmethod
    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        """Fit one step, to rank its settings."""

    def refit(self, training: Training, setting: Setting) -> Fitted:
        """Fit a model that is to be validated."""
        return self.fit(training, [setting])

    def leads_on(self, step: Sequence[Setting], best: Setting) -> bool:
        """Return whether the step after this one is worth trying, given the best so far."""
        return best in step
