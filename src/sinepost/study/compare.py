"""Learners, compared on the same folds."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from sinepost.study.cohort import Criterion
from sinepost.study.section import OneOrMore, Section


def _each_once_in_any_case(names: list[str]) -> list[str]:
    return list(dict.fromkeys(name.casefold() for name in names))


LearnerNames = Annotated[OneOrMore[str], AfterValidator(_each_once_in_any_case)]


class Score(Section):
    """An existing score, such as NEWS or a triage level. Its name alone will do."""

    column: str
    """The column that holds it, as a number. It need not be a predictor."""
    direction: Literal["higher", "lower"] = "higher"
    """Which of its values go with the outcome."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given


class Variation(Section):
    """The comparison again, with another outcome or population."""

    outcome: str | None = None
    """Another column of outcomes."""
    include: OneOrMore[Criterion] = Field(default_factory=list)
    """Further conditions that every row must meet."""
    lift: OneOrMore[str] = Field(default_factory=list)
    """Columns whose conditions in `cohort.include` do not apply, for a wider population."""
    learners: LearnerNames = Field(default_factory=list)
    """Only these of the comparison's learners, to save time."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.outcome or self.include or self.lift):
            raise ValueError("give an outcome, or conditions to include or lift")
        return self


class Learning(Section):
    """How the learners prepare predictors, and what they choose among."""

    min_level_rows: int = Field(default=5, ge=1, le=10**6)
    """A level that fewer training rows have gets no column of its own."""
    trees: int = Field(default=200, ge=10, le=5_000)
    """The size of a forest. An inner fit has a fifth as many."""
    leaf_rows: OneOrMore[Annotated[int, Field(ge=1, le=10**6)]] = Field(
        default=[300, 100, 30, 10, 3], min_length=1, max_length=20
    )
    """The least sizes of a forest's leaves. Smaller ones are tried until one does worse."""
    zero_fill: bool = False
    """Give the forest 0 for a missing number, as the paper did. A pulse that was not taken then
    looks like a cardiac arrest."""
    depths: OneOrMore[Annotated[int, Field(ge=1, le=20)]] = Field(
        default=[2, 3, 5, 8], min_length=1, max_length=20
    )
    """The depths of XGBoost's trees. Deeper ones are tried until one does worse. Its other
    settings are the study's `learner`."""


class Compare(Learning):
    """Learners, compared on the same folds."""

    learners: LearnerNames = Field(
        default=["logistic", "splines", "lasso", "forest", "xgboost"], min_length=1
    )
    """Any of [the learners](compare.md#learners)."""
    sets: dict[str, OneOrMore[str]] = Field(default_factory=dict, max_length=20)
    """Names, each with the predictors that it adds to the sets above it. `*` stands for any text.
    By default age and sex, if they are among the predictors, and then all."""
    scores: OneOrMore[Score] = Field(default_factory=list, max_length=20)
    """Existing scores to compare every model with."""
    sensitivity: dict[str, Variation] = Field(default_factory=dict, max_length=20)
    """Sensitivity analyses, by name."""
    bootstraps: int = Field(default=1_000, ge=200, le=20_000)
    """The number of resamples of patients."""

    @model_validator(mode="after")
    def _each_score_once(self) -> Self:
        if len({score.column.casefold() for score in self.scores}) < len(self.scores):
            raise ValueError("scores names a column twice")
        return self

    @model_validator(mode="after")
    def _variations_keep_to_the_learners(self) -> Self:
        for name, variation in self.sensitivity.items():
            if others := [one for one in variation.learners if one not in self.learners]:
                raise ValueError(f"{name!r} names {others[0]}, which is not among the learners")
        return self
