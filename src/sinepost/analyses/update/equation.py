"""Any model as an equation whose coefficients can be learnt, and back again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sinepost.features.inputs import Input
from sinepost.features.terms import Term, design_matrix
from sinepost.models.model_file import ModelFile
from sinepost.models.recalibration import LogisticRecalibration
from sinepost.models.sums import Linear, Update
from sinepost.stats.sample import Floats

MOST_TERMS = 60
"""A regression with more is updated through its linear predictor. It also limits new terms."""


@dataclass(frozen=True, eq=False)
class Equation:
    """An intercept, then a slope if the model is taken whole, then its terms.

    Trees, points and large regressions are taken whole: through their linear predictor.
    """

    model: ModelFile
    whole: bool
    terms: tuple[Term, ...]
    coefficients: Floats
    new: int = 0
    """How many of the last terms were added here. Their coefficients are 0."""
    new_inputs: tuple[Input, ...] = ()

    @classmethod
    def of(cls, model: ModelFile) -> Self:
        layer, score, line = model.update or Update(), model.score, model.recalibration
        is_line = line is None or isinstance(line, LogisticRecalibration)
        if not (isinstance(score, Linear) and is_line and len(model.terms) <= MOST_TERMS):
            own = [layer.intercept, layer.slope, *layer.coefficients]
            return cls(model, True, layer.terms, np.array(own, float))
        coefficients = np.array([score.intercept, *score.coefficients], float)
        for correction in (line, layer):
            if isinstance(correction, LogisticRecalibration | Update):
                coefficients *= correction.slope
                coefficients[0] += correction.intercept
        return cls(model, False, model.terms, np.append(coefficients, layer.coefficients))

    @property
    def title(self) -> str:
        return self.model.title or self.model.name or "Untitled model"

    @property
    def own(self) -> int:
        """How many coefficients the model came with."""
        return len(self.coefficients) - self.new

    def extended(self, inputs: Sequence[Input], terms: Sequence[Term]) -> "Equation":
        coefficients = np.append(self.coefficients, np.zeros(len(terms)))
        return Equation(
            self.model, self.whole, (*self.terms, *terms), coefficients, len(terms), (*inputs,)
        )

    def design(self, predictors: pd.DataFrame) -> Floats:
        """Return the columns that the coefficients multiply."""
        columns = [np.ones(len(predictors))]
        if self.whole:
            columns.append(self.model.replace(update=None).linear_predictor(predictors))
        terms = design_matrix(predictors, self.terms, self.model.inputs + self.new_inputs).toarray()
        return np.column_stack([*columns, terms])

    def labels(self) -> pd.DataFrame:
        """Return each coefficient's `term` in words, and its `variable` and `level`, if any."""
        rows: list[tuple[str, str | None, str | None]] = [("intercept", None, None)]
        rows += [("slope", None, None)] * self.whole
        for term in self.terms:
            level = " or ".join(term.levels) or None
            detail = {
                "value": "",
                "level": f" = {level}",
                "band": "".join(
                    f" {word} {edge:g}"
                    for word, edge in (("from", term.lower), ("under", term.upper))
                    if edge is not None
                ),
            }
            rows.append(
                (term.variable + detail.get(term.kind, f" {term.kind}"), term.variable, level)
            )
        return pd.DataFrame(rows, columns=["term", "variable", "level"], dtype="str")

    def with_coefficients(self, coefficients: Floats, **fields: object) -> ModelFile:
        """Return the model that these give. The new terms are in it if they have coefficients.

        A threshold, an average risk and a validation belonged to the old risks, and so go.
        """
        first = 1 + self.whole
        intercept, slopes = coefficients[0], tuple(coefficients[first:].tolist())
        terms = self.terms[: len(slopes)]
        if len(coefficients) > self.own:
            fields["inputs"] = self.model.inputs + self.new_inputs
        if self.whole:
            fields["update"] = Update(
                intercept=intercept, slope=coefficients[1], terms=terms, coefficients=slopes
            )
        else:
            assert isinstance(self.model.score, Linear)
            means = self.model.score.means
            means += (0.0,) * (len(terms) - len(means)) if means else ()
            score = Linear(intercept=intercept, terms=terms, coefficients=slopes, means=means)
            fields |= {"score": score, "recalibration": None, "update": None}
        return self.model.replace(threshold=None, average_risk=None, validation=(), **fields)
