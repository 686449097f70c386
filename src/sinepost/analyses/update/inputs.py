"""The model to update, and the new predictors to offer it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sinepost.analyses.update.equation import MOST_TERMS, Equation
from sinepost.errors import InputError
from sinepost.features.inputs import Input
from sinepost.features.terms import Term
from sinepost.models.description import FEW_PATIENTS
from sinepost.models.loading import load_model
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Linear
from sinepost.readers.labels import column_labels, folded
from sinepost.study.update import Update
from sinepost.study.variables import VariableDetails

Details = Mapping[str, VariableDetails]


def starting_model(settings: Update, details: Details) -> ModelFile:
    typed = settings.equation
    if typed is None:
        assert settings.model
        return load_model(settings.model)
    inputs, terms = [], {}
    for name, coefficient in typed.numeric.items():
        rule = typed.below_limit.get(name)
        inputs.append(_input(name, details, kind="number", below_limit=rule, required=True))
        terms[Term(variable=name)] = coefficient
    for name, by_level in typed.categorical.items():
        levels = column_labels(list(by_level))
        if len(set(levels)) < len(levels):
            raise InputError(f"update.equation gives a level of {name} twice. Remove one.")
        inputs.append(_input(name, details, kind="category", levels=levels, required=True))
        for level, coefficient in zip(levels, by_level.values(), strict=True):
            if coefficient:
                terms[Term(variable=name, kind="level", levels=(level,))] = coefficient
    score = Linear(
        intercept=typed.intercept, terms=tuple(terms), coefficients=tuple(terms.values())
    )
    return ModelFile(
        name="equation", title="The study's equation", inputs=tuple(inputs), score=score
    )


def extended(model: ModelFile, new: pd.DataFrame, details: Details) -> Equation:
    """Add terms for the new predictors, without looking at any outcome.

    The commonest level is the reference, and a rare one counts as missing. Missing has a term of
    its own; a predictor that was never missing is required.
    """
    inputs, terms = [], []
    for name, column in new.items():
        if column.nunique() < 2:
            raise InputError(f"update.extend: {name} is blank or the same for everyone. Remove it.")
        fields: dict[str, Any]
        if column.dtype == "category":
            counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            levels = list(counts.index[counts >= FEW_PATIENTS])
            if not levels:
                raise InputError(
                    f"update.extend: no level of {name} has {FEW_PATIENTS} episodes. Group its "
                    "levels, or list it as numeric."
                )
            fields, complete = {"kind": "category", "levels": sorted(levels)}, column.isin(levels)
            terms += [Term(variable=name, kind="level", levels=(x,)) for x in sorted(levels[1:])]
        else:
            complete = column.notna()
            fields = {"kind": "number", "indicator": bool(np.isin(column[complete], (0, 1)).all())}
            terms.append(Term(variable=name, fill=None if complete.all() else column.median()))
        if not complete.all():
            terms.append(Term(variable=name, kind="missing"))
        inputs.append(_input(name, details, **fields, required=bool(complete.all())))
    if len(terms) > MOST_TERMS:
        raise InputError(
            f"update.extend comes to {len(terms):,} terms, and the limit is {MOST_TERMS}. Name "
            "fewer predictors, or group their levels."
        )
    return Equation.of(model).extended(inputs, terms)


def _input(name: str, details: Details, *, required: bool, **fields: Any) -> Input:
    given = next((each for key, each in details.items() if folded(key) == folded(name)), None)
    described = given.model_dump(exclude_defaults=True) if given else {}
    return Input.model_validate({"name": name, "required": required} | fields | described)
