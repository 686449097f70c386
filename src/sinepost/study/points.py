"""A score of whole points."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from sinepost.study.section import OneOrMore, Section


def _rising(values: list[float]) -> list[float]:
    if any(lower >= upper for lower, upper in pairwise(values)):
        raise ValueError("list the edges from the lowest to the highest, each once")
    return values


Value = Annotated[str, BeforeValidator(lambda x: str(x) if isinstance(x, int | float) else x)]
"""A level or a number, which from Python need not be given as text."""
Edges = Annotated[
    OneOrMore[Annotated[float, Field(ge=-1e30, le=1e30)]],
    Field(min_length=1, max_length=30),
    AfterValidator(_rising),
]
Risks = Annotated[
    OneOrMore[Annotated[float, Field(gt=0, lt=1)]],
    Field(min_length=1, max_length=30),
    AfterValidator(_rising),
]


class Points(Section):
    """A score of whole points, to be added up on a card. It also shapes `model: points`."""

    predictors: OneOrMore[str] = Field(default_factory=list)
    """Those that the score may use. By default, all of the study's."""
    always: OneOrMore[str] = Field(default_factory=list)
    """Those that it must use."""
    selection: Literal["stepwise", "forward", "backward", "lasso", "none"] = "stepwise"
    """How the others are chosen. `stepwise` starts from none, and both adds and drops. `lasso`
    takes them in the order that they enter its path. `none` uses every one."""
    criterion: Literal["aic", "bic"] = "aic"
    """What selection minimises. BIC gives a shorter card."""
    max_items: int = Field(default=8, ge=1, le=50)
    """The most questions that selection puts on the card. Each value of a multi-valued field is
    a question of its own."""
    bands: dict[str, Edges] = Field(default_factory=dict)
    """Where a number's bands begin, as `age: [20, 40, 60, 80]`. Other numbers get round edges,
    learnt from the training rows."""
    max_bands: int = Field(default=5, ge=2, le=12)
    """The most bands that are learnt for a number."""
    groups: dict[str, dict[str, OneOrMore[Value]]] = Field(default_factory=dict)
    """A category's levels that score as one, as `complaint: {Injury: [fall, cut, burn*]}`. A
    level joins the first group that names it."""
    max_levels: int = Field(default=20, ge=1, le=100)
    """The most levels or groups that a category keeps, commonest first. The rest are "other"."""
    min_level_rows: int = Field(default=30, ge=10, le=10**6)
    """A band with fewer training rows joins a neighbour, and a level joins "other"."""
    reference: dict[str, Value] = Field(default_factory=dict)
    """The level that scores 0, or for a number a value in that band. By default, the commonest."""
    unit: float = Field(default=0.2, ge=0.02, le=2)
    """The log odds that one point stands for. At 0.2, a point multiplies the odds by 1.22."""
    risk_bands: Risks = Field(default_factory=lambda: [0.05, 0.1, 0.25, 0.5, 0.75])
    """The risks at which the card's bands begin."""
