"""Narrowing each hyperparameter to its best few values."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from sinepost.study.learner import Hyperparameters
from sinepost.study.section import OneOrMore, Section

Choices = Annotated[OneOrMore[float], Field(min_length=1, max_length=100)]


def _steps(first: float, last: float, step: float) -> list[float]:
    return [round(first + step * i, 2) for i in range(round((last - first) / step) + 1)]


class SearchSpace(Section):
    """The protocol's ranges, less an eta or a column share of 0, with which nothing is learnt."""

    max_depth: Choices = _steps(2, 10, 1)
    """Values to try."""
    min_child_weight: Choices = _steps(1, 10, 1)
    """Values to try."""
    gamma: Choices = _steps(0, 10, 0.5)
    """Values to try."""
    subsample: Choices = _steps(0.5, 1, 0.1)
    """Values to try."""
    colsample_bytree: Choices = _steps(0.1, 1, 0.1)
    """Values to try."""
    eta: Choices = _steps(0.1, 1, 0.1)
    """Values to try."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        for name, values in self:
            for value in values:
                try:
                    Hyperparameters.model_validate({name: value})
                except ValidationError as error:
                    reason = error.errors()[0]["msg"].lower()
                    raise ValueError(f"{name} cannot be {value:g}: {reason}") from None
        return self


class Narrow(Section):
    """Try each hyperparameter in turn, carrying the earlier winners forward."""

    sees: Literal["training", "cohort"] = "training"
    """As for elimination."""
    search: Literal["coarse_to_fine", "every_value"] = "coarse_to_fine"
    """Race a few spread values and then the winner's neighbours, or score every value on every
    fold."""
    tolerance: float = Field(default=0.002, ge=0, le=0.5)
    """In a race, a rival must gain more than this in C to displace the value in hand."""
    keep: int = Field(default=3, ge=1, le=5)
    """How many values of each go into the grid. Three of each make 729 points."""
    values: SearchSpace = Field(default_factory=SearchSpace)
    """The values to try."""
    start: OneOrMore[Hyperparameters] = Field(
        default=[
            Hyperparameters(max_depth=3, min_child_weight=2, subsample=0.8, colsample_bytree=0.4),
            Hyperparameters(max_depth=5, min_child_weight=2, eta=0.2),
        ],
        min_length=1,
        max_length=20,
    )
    """The value that each has until its turn comes. Several such points are raced first: one
    setting at a time cannot get from many weak effects to strong interactions."""
    cautious_start: Hyperparameters | None = Hyperparameters(
        max_depth=2, subsample=0.8, colsample_bytree=0.4, eta=0.1
    )
    """With under 800 events, narrowing begins here instead if that gives a lower inner log loss.
    Races are then brief, and their tolerance wider. `null` never does."""

    @model_validator(mode="after")
    def _leaves_room_to_slow_down(self) -> Self:
        """The winner's eta is divided by `learner.slowdown`, and must still be allowed."""
        starts = filter(None, [*self.start, self.cautious_start])
        if min(*self.values.eta, *(point.eta for point in starts)) < 0.001:
            raise ValueError("an eta to try should be at least 0.001")
        return self
