"""Values that cannot be true, such as a temperature of 368, are blanked and counted."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from sinepost.analyses.compare.populations import Population
from sinepost.errors import InputError
from sinepost.features.inputs import Input
from sinepost.models.description import describe_model
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Linear
from sinepost.study.variables import VariableDetails

Ranges = Mapping[str, tuple[float, float]]

_COLUMNS = {"variable": "str", "lowest": "float64", "highest": "float64", "blanked": "int64"}


def possible_ranges(
    population: Population, details: Mapping[str, VariableDetails] | None
) -> Ranges:
    """Return the ranges that a finished model would hold these predictors and scores to."""
    numbers = _numbers(population).dropna(axis="columns", how="all")
    asking = ModelFile(
        inputs=tuple(Input(name=name, kind="number") for name in numbers),
        score=Linear(intercept=0, terms=(), coefficients=()),
    )
    described = describe_model(asking, population.rows, numbers, details)
    return {entry.name: entry.possible for entry in described.inputs if entry.possible}


def within(population: Population, ranges: Ranges) -> tuple[Population, pd.DataFrame]:
    """Return the population without its impossible values, and how many each variable had."""
    numbers, counts = _numbers(population), []
    for name, (lowest, highest) in ranges.items():
        outside = (numbers[name] < lowest) | (numbers[name] > highest)
        if 2 * outside.sum() > numbers[name].count():
            raise InputError(
                f"Most values of {name} are outside {lowest:g} to {highest:g}. Check its unit, "
                f"or set variables.{name}.possible."
            )
        numbers[name] = numbers[name].mask(outside)
        counts.append((name, lowest, highest, outside.sum()))
    predictors, scores = (
        part.assign(**{name: numbers[name].to_numpy() for name in ranges if name in part})
        for part in (population.predictors, population.scores)
    )
    table = pd.DataFrame(counts, columns=list(_COLUMNS)).astype(_COLUMNS)
    return replace(population, predictors=predictors, scores=scores), table


def _numbers(population: Population) -> pd.DataFrame:
    names = [variable.name for variable in population.variables if not variable.has_levels]
    scores = {name: column.to_numpy() for name, column in population.scores.items()}
    return population.predictors[names].assign(**scores)
