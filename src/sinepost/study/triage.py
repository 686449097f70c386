"""Simulating triage."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.section import OneOrMore, Section
from sinepost.study.trauma import Trauma

Positive = Annotated[float, Field(gt=0, le=1e6)]
Depth = Annotated[int, Field(ge=1, le=20)]
Rounds = Annotated[int, Field(ge=1, le=10_000)]
Rate = Annotated[float, Field(gt=0, le=1)]


class RandomSearch(Section):
    """XGBoost's search. Each range is `[lowest, highest]`, and all but depth are on a log scale."""

    candidates: int = Field(default=20, ge=1, le=1_000)
    """Settings drawn at random in each repeat. The least cross-validated log loss wins."""
    folds: int = Field(default=5, ge=2, le=20)
    """The folds of the training set."""
    rounds: tuple[Rounds, Rounds] = (10, 100)
    """The number of trees."""
    eta: tuple[Rate, Rate] = (0.05, 0.5)
    """The learning rate."""
    max_depth: tuple[Depth, Depth] = (1, 6)
    """The depth of each tree."""
    reg_lambda: tuple[Positive, Positive] = (0.1, 10)
    """The ridge penalty on each leaf."""

    @field_validator("rounds", "eta", "max_depth", "reg_lambda")
    @classmethod
    def _lowest_first(cls, ends: tuple[float, float]) -> tuple[float, float]:
        return min(ends), max(ends)


class Trial(Section):
    """What happens to the three sets of each repeat."""

    undertriage: float = Field(default=0.05, gt=0, lt=1)
    """The target: at most this share of those who need the care are missed."""
    overtriage: float = Field(default=0.5, gt=0, le=1)
    """The cap: under this share of the others are sent for it, whether the target is met or not."""
    bootstraps: int = Field(default=1_000, ge=10, le=20_000)
    """The resamples from which the regression's shrinkage is found."""
    search: RandomSearch = Field(default_factory=RandomSearch)
    """XGBoost's random search."""


class Triage(Trial):
    """Logistic regression against XGBoost, on training sets of several sizes."""

    repeats: int = Field(default=1_000, ge=1, le=100_000)
    """How often the sets are drawn afresh. Raising it keeps the repeats that are done."""
    events_per_parameter: OneOrMore[Annotated[int, Field(ge=1, le=1_000_000)]] = Field(
        default=[10, 25, 100, 1_000], min_length=1, max_length=30
    )
    """The sizes of the training sets. One that the cohort cannot supply is skipped."""
    test_events: int = Field(default=200, ge=20, le=1_000_000)
    """The events expected in the validation set, and again in the test set."""
    trauma: Trauma | None = None
    """The trauma preset: it supplies the cohort's exclusions, outcome, predictors and bands."""
    predictors: OneOrMore[str] = Field(default_factory=list)
    """Which of the study's predictors to use; `*` stands for any text. By default all, if they
    have no more than `most_parameters`."""
    most_parameters: int = Field(default=20, ge=10, le=200)
    """If no `predictors` are named and all would make more, the best are chosen on patients who
    are then set aside."""
    bands: dict[str, OneOrMore[Annotated[float, Field(ge=-1e30, le=1e30)]]] = Field(
        default_factory=dict
    )
    """Where a number's bands start, such as `age: [57]`. By default at its 10th, 35th, 65th and
    90th percentiles."""
    complete_only: bool = False
    """Leave out, and count, records that lack a predictor. Otherwise missing is a band."""

    @field_validator("events_per_parameter")
    @classmethod
    def _rising(cls, sizes: list[int]) -> list[int]:
        return sorted(set(sizes))

    @model_validator(mode="after")
    def _bands_have_edges(self) -> Self:
        if empty := [name for name, edges in self.bands.items() if not edges]:
            raise ValueError(f"bands.{empty[0]} needs at least one number")
        return self
