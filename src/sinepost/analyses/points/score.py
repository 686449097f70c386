"""Deriving a score from training rows: bands, selection, rounding, and the risk of each total."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from sinepost.analyses.naming import named
from sinepost.analyses.points.candidates import code_candidates
from sinepost.analyses.points.items import Item, items_of
from sinepost.analyses.points.selection import select
from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.models import sums
from sinepost.models.model_file import ModelFile
from sinepost.stats.design import one_thread
from sinepost.stats.factors import Factor, Table, total_by
from sinepost.stats.regression import Fit, fit_logistic
from sinepost.stats.sample import Floats, Mask
from sinepost.stats.stepwise import Step
from sinepost.study.points import Points

MOST_COEFFICIENTS = 1_000
"""In a regression on every item at once."""


@dataclass(frozen=True, eq=False)
class Score:
    settings: Points
    offered: list[Item]
    steps: list[Step]
    """Their factors are places in `offered`."""
    items: list[Item]
    table: Table
    """The training rows, with a factor for each of `items`."""
    regression: Fit

    def by_level(self, by_coefficient: Floats) -> list[Floats]:
        """Return an array for each item, with 0 at its reference level."""
        return [
            factor.columns @ by_coefficient[1:][self.table.factor_of_column == at]
            for at, factor in enumerate(self.table.factors)
        ]

    @cached_property
    def points(self) -> list[Floats]:
        return self.by_level(whole_points(self.regression.coefficients, self.settings.unit))

    @cached_property
    def totals(self) -> pd.DataFrame:
        """The training rows' `n` and `events`, indexed by total score."""
        points = whole_points(self.regression.coefficients[1:], self.settings.unit)
        counts = pd.DataFrame({"n": self.table.patients, "events": self.table.events})
        return counts.groupby((self.table.design @ points).astype(np.int64)).sum()

    @cached_property
    def line(self) -> tuple[float, float]:
        """The intercept and slope from a total to its log odds, fitted after rounding."""
        score, n, events = self.totals.reset_index().to_numpy(dtype=np.float64).T
        intercept, slope = fit_logistic(score[:, None], events / n, n).coefficients
        return float(intercept), float(slope)

    def risk_at(self, total: ArrayLike) -> Floats:
        return expit(self.line[0] + self.line[1] * np.asarray(total))

    @cached_property
    def youden_cut_off(self) -> int:
        """The training rows' best "this total or more", by sensitivity plus specificity."""
        flagged = self.totals[::-1].cumsum()
        n, events = flagged.iloc[-1]
        return int((flagged["events"] * n - flagged["n"] * events).idxmax())

    @cached_property
    def model(self) -> ModelFile:
        return self._model(sums.Points, self.points, intercept=self.line[0], slope=self.line[1])

    @cached_property
    def unrounded(self) -> ModelFile:
        """The regression that the points were rounded from. Its terms are `model`'s."""
        coefficients = self.regression.coefficients
        return self._model(sums.Linear, self.by_level(coefficients), intercept=coefficients[0])

    def _model(
        self, kind: type[sums.Points | sums.Linear], values: list[Floats], **line: float
    ) -> ModelFile:
        scored = {
            term: by_level[answer.level]
            for item, by_level in zip(self.items, values, strict=True)
            for answer in item.answers
            for term in answer.terms
        }
        return ModelFile.of(
            kind.model_validate({"terms": [*scored], "coefficients": [*scored.values()], **line}),
            list({item.variable.name: item.variable for item in self.items}.values()),
            bands=_risk_bands(self.settings.risk_bands),
            hyperparameters={"unit": self.settings.unit},
        )


class Derivation:
    """Derives scores from one cohort."""

    def __init__(
        self,
        predictors: pd.DataFrame,
        variables: Sequence[Variable],
        outcome: ArrayLike,
        settings: Points,
    ) -> None:
        self._candidates = code_candidates(predictors, variables, settings)
        self._always = {v.name for v in named(settings.always, variables, "points.always")}
        self._outcome, self._settings = np.asarray(outcome, dtype=bool), settings

    def derive(self, training: Mask) -> Score:
        """No other row's outcome has any say."""
        settings = self._settings
        with one_thread():
            offered, table = self.tabulate(training)
            always = [at for at, item in enumerate(offered) if item.variable.name in self._always]
            steps = select(table, always, settings)
            chosen = sorted(steps[-1].chosen)
            while True:
                patterns, _ = table.patterns(chosen)
                items = [offered[at] for at in chosen]
                score = Score(
                    settings, offered, steps, items, patterns, patterns.fit("if_separated")
                )
                # An item whose every answer rounds to 0 would be asked for nothing.
                scoring = [at for at, own in zip(chosen, score.points, strict=True) if own.any()]
                if (useful := sorted({*scoring, *always})) == chosen:
                    return score
                chosen = useful

    def tabulate(self, training: Mask) -> tuple[list[Item], Table]:
        """Return the items on offer, and the counts of each pattern of answers to them."""
        outcome, items, factors = self._outcome[training].astype(np.float64), [], []
        if not 0 < outcome.sum() < len(outcome):
            raise InputError(
                "A points score needs both outcomes among the rows that it is derived from, and "
                "one set of training rows lacks one. Check the outcome, and how it is spread "
                "over the hospitals and patients."
            )
        for candidate in self._candidates:
            place = candidate.place[training].astype(np.intp)
            patients = total_by(place, None, candidate.places)
            events = total_by(place, outcome, candidate.places)
            for item in items_of(candidate, patients, events, self._settings):
                items.append(item)
                level = item.level_of_place.take(place)
                factors.append(Factor.of_levels(level, item.levels, item.reference))
        coefficients, selection = sum(item.levels - 1 for item in items), self._settings.selection
        if coefficients > MOST_COEFFICIENTS and selection in ("backward", "none"):
            raise InputError(
                f"points.selection: {selection} would fit {coefficients:,} coefficients at once, "
                f"and the limit is {MOST_COEFFICIENTS:,}. Use stepwise, or list points.predictors."
            )
        rows = Table(factors, np.ones(len(outcome)), outcome)
        return items, rows.patterns(range(len(factors)))[0]


def whole_points(coefficients: ArrayLike, unit: float) -> Floats:
    """Divide by the unit and round (Sullivan and others 2004). Halves go away from zero."""
    points = np.asarray(coefficients) / unit
    return np.trunc(points + np.copysign(0.5, points)) + 0.0  # never a negative zero


def _risk_bands(edges: list[float]) -> tuple[sums.Band, ...]:
    written = [f"{100 * edge:.6g}%" for edge in edges]
    names = [f"{lower} to under {upper}" for lower, upper in pairwise(written)]
    names = [f"Under {written[0]}", *names, f"{written[-1]} or more"]
    return tuple(
        sums.Band(name=name, lower=lower) for name, lower in zip(names, [None, *edges], strict=True)
    )
