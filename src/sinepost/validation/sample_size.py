"""How many patients a model needs, and whether a study has them."""

import math
from dataclasses import dataclass

import pandas as pd

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.stats.sample_size import greatest_r_squared, r_squared_from_c, required_sizes
from sinepost.study.sample_size import SampleSize

_SHARE_EXPLAINED = 0.15


@dataclass(frozen=True)
class Requirement:
    n: int
    """The patients needed to meet every criterion."""
    events: int
    events_per_parameter: float
    criteria: dict[str, int]
    """The patients needed for `shrinkage`, for little `optimism` and for a precise `intercept`."""
    r2: float
    """The Cox-Snell R² assumed."""
    basis: str
    """Where that came from."""


def requirement(parameters: int, prevalence: float, settings: SampleSize) -> Requirement:
    greatest = float(greatest_r_squared(prevalence))
    if settings.c_statistic:
        r2 = r_squared_from_c(settings.c_statistic, prevalence)
        basis = f"an expected C of {settings.c_statistic:g}"
    elif settings.r2:
        r2, basis = settings.r2, f"an expected Cox-Snell R² of {settings.r2:g}"
    else:
        r2, basis = _SHARE_EXPLAINED * greatest, f"{_SHARE_EXPLAINED:.0%} of the greatest R²"
    if r2 >= greatest:
        raise InputError(
            f"An r2 of {r2:g} is impossible at this prevalence, where a perfect model has "
            f"{greatest:.3g}. If yours is Nagelkerke's, multiply it by that to get Cox-Snell's."
        )
    criteria = required_sizes(parameters, prevalence, r2, settings.shrinkage)
    n = max(criteria.values())
    events = round(n * prevalence, 6)
    return Requirement(n, math.ceil(events), events / parameters, criteria, r2, basis)


def count_parameters(variables: list[Variable], main_model: str | None) -> int:
    """Return XGBoost's candidate parameters, of which a category's first level costs none.

    Any other model gets 0, and so no verdict. A regression or a score cuts numbers into bands, so
    this count would flatter it.
    """
    if main_model != "xgboost":
        return 0
    return sum(max(variable.width - (variable.kind == "category"), 0) for variable in variables)


def judge_sample_size(outcome: pd.Series, parameters: int, settings: SampleSize) -> pd.DataFrame:
    """Return a row for each criterion; none without parameters, or with only one outcome."""
    parameters = settings.parameters or parameters
    prevalence = settings.prevalence or float(outcome.mean())
    columns = ["criterion", "required", "n", "events", "parameters", "prevalence", "r2", "basis"]
    rows = []
    if parameters and 0 < prevalence < 1:
        needed = requirement(parameters, prevalence, settings)
        study = (outcome.size, int(outcome.sum()), parameters, prevalence, needed.r2, needed.basis)
        rows = [(*criterion, *study) for criterion in needed.criteria.items()]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(met=table["n"] >= table["required"])
