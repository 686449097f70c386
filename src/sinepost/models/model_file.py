"""The model file: all that is needed to turn predictors into a risk. See docs/model-file.md."""

import hashlib
import json
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, JsonValue, model_validator
from scipy import sparse
from scipy.special import expit, logit

from sinepost.features.encoding import Part, Variable
from sinepost.features.inputs import Input, PopulationCriterion
from sinepost.features.reading import InputReader
from sinepost.features.terms import Layout, Term
from sinepost.models.recalibration import Recalibration
from sinepost.models.sums import Bands, Linear, Points, Update
from sinepost.models.trees import Trees
from sinepost.models.verdicts import Rules
from sinepost.readers.labels import folded
from sinepost.study.extracts import AmbulanceExtract

FORMAT = "sinepost-model"
VERSION = 1
_NEAREST = 1e-15  # to a risk of 0 or 1, whose log odds would be infinite

Cell = bool | Annotated[int, Field(ge=-(2**53), le=2**53)] | float | str | None
Score = Trees | Linear | Points
Design = Callable[[Layout], sparse.csr_matrix | NDArray[np.float64]]


class Learning(Part):
    """Where an updated model has got to, so that later data can continue it."""

    parameters: tuple[str, ...]
    covariance: tuple[tuple[float, ...], ...]
    learnt_through: date | None = None
    state: dict[str, JsonValue] = Field(default_factory=dict)
    """Whatever else the method needs. Never patients' rows."""

    @model_validator(mode="after")
    def _is_square(self) -> Self:
        if {len(self.covariance), *map(len, self.covariance)} != {len(self.parameters)}:
            raise ValueError("the covariance should have a row and a column for each parameter")
        return self


class ModelFile(Part):
    """A risk is the `score`'s, then any `recalibration`, then any `update`."""

    format: Literal["sinepost-model"] = "sinepost-model"
    version: Literal[1] = 1
    name: str = ""
    title: str = ""
    inputs: tuple[Input, ...]
    population: tuple[PopulationCriterion, ...] = ()
    max_missing: int | None = Field(default=None, ge=0)
    """A patient who lacks more inputs than this gets no risk."""
    extract: AmbulanceExtract | None = None
    """How the inputs were made from a raw ambulance extract, if they were. It names no file."""
    recalibration: Recalibration | None = None
    update: Update | None = None
    learning: Learning | None = None
    threshold: float | None = Field(default=None, ge=0)
    """A patient is flagged at or above this risk."""
    bands: Bands = ()
    """Named groups of the unrounded risk."""
    average_risk: float | None = Field(default=None, ge=0, le=1)
    hyperparameters: dict[str, float] = Field(default_factory=dict)
    validation: tuple[dict[str, Cell], ...] = ()
    """The rows of `pooled.csv`."""
    provenance: dict[str, JsonValue] = Field(default_factory=dict)
    score: Annotated[Score, Field(discriminator="kind")]

    @model_validator(mode="after")
    def _terms_suit_the_inputs(self) -> Self:
        if len({folded(entry.name) for entry in self.inputs}) < len(self.inputs):
            raise ValueError("two inputs have the same name")
        known = {entry.name: (entry, set(entry.levels)) for entry in self.inputs}
        for term in self.terms:
            if term.variable not in known:
                raise ValueError(f"a term needs {term.variable!r}, which is not an input")
            entry, levels = known[term.variable]
            suits = term.kind == "missing" or entry.has_levels == (term.kind in ("level", "other"))
            if not suits or not levels.issuperset(term.levels):
                raise ValueError(f"a term does not suit the kind or levels of {term.variable!r}")
        return self

    @classmethod
    def of(cls, score: Score, variables: Sequence[Variable], **fields: Any) -> Self:
        """Make a model whose inputs are those of the `variables` that it uses."""
        used = {term.variable for term in score.terms}
        inputs = [Input.of(variable) for variable in variables if variable.name in used]
        return cls(score=score, inputs=tuple(inputs), **fields)

    def replace(self, **changes: Any) -> Self:
        """Return a changed copy, which unlike `model_copy`'s is checked and keeps no cache."""
        return type(self)(
            **{name: getattr(self, name) for name in ModelFile.model_fields} | changes
        )

    def to_bytes(self) -> bytes:
        """Return the file, with a line for each field."""
        lines = [
            f"{json.dumps(name)}: {json.dumps(content, ensure_ascii=False, allow_nan=False)}"
            for name, content in self.model_dump(mode="json").items()
        ]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()

    @cached_property
    def id(self) -> str:
        """A name that changes with any of the content."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.score.terms + (self.update.terms if self.update else ())

    @cached_property
    def layouts(self) -> tuple[Layout, Layout]:
        """The score's, and the update's."""
        further = self.update.terms if self.update else ()
        return Layout(self.score.terms, self.inputs), Layout(further, self.inputs)

    @cached_property
    def reader(self) -> InputReader:
        return InputReader(self.inputs, self.population)

    @cached_property
    def rules(self) -> Rules:
        pooled = {term.variable for term in self.terms if term.kind == "other"}
        return Rules(self.inputs, self.population, self.max_missing, pooled)

    def validated(self, measure: str) -> dict[str, float]:
        """Return a pooled measure's `estimate`, `lower` and `upper`, or NaN where there is none."""
        row = next((row for row in self.validation if row.get("measure") == measure), {})
        figures = {name: row.get(name) for name in ("estimate", "lower", "upper")}
        return {name: x if isinstance(x, float | int) else np.nan for name, x in figures.items()}

    def risks(self, predictors: pd.DataFrame) -> NDArray[np.float64]:
        """Return a risk for every row of a cohort's predictors, with no check on them."""
        return self.calculate(lambda layout: layout.matrix(predictors))[0]

    def linear_predictor(self, predictors: pd.DataFrame) -> NDArray[np.float64]:
        """As `risks`, on the log odds."""
        return self.calculate(lambda layout: layout.matrix(predictors))[1]

    def calculate(
        self, design: Design
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """Return the risks, their log odds, and the score's own totals, such as its points."""
        score, rows = self.score, design(self.layouts[0])
        total = score.total(rows) if isinstance(score, Trees) else score.sum(rows)
        if isinstance(score, Points):
            risk, log_odds = score.risks_and_log_odds(total)
        else:
            log_odds = score.intercept + total if isinstance(score, Linear) else total
            risk = expit(log_odds)
        if self.recalibration:
            risk = self.recalibration.apply(risk)
            log_odds = logit(risk.clip(_NEAREST, 1 - _NEAREST))
        if update := self.update:
            further = update.sum(design(self.layouts[1]))
            log_odds = update.intercept + update.slope * log_odds + further
            risk = expit(log_odds)
        return risk, log_odds, total
