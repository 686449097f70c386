"""What a finished model asks for."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from sinepost.features.encoding import Variable
from sinepost.study.cohort import Criterion
from sinepost.study.extracts import Range


class Input(Variable):
    """A variable, with what is needed to ask for it and to check the answer."""

    label: str = ""
    unit: str = ""
    required: bool = False
    """Without it there is no risk."""
    possible: Range | None = None
    """A number outside these inclusive limits is a mistake."""
    seen: Range | None = None
    """Nearly all of the training values were within these rounded limits."""
    below_limit: Literal["limit", "half"] | None = None
    """What a laboratory's "<5" stands for: 5, or 2.5. With no rule it cannot be read."""
    median_at_least: float | None = None
    """A table whose median is lower is in another unit, and is refused."""
    missing_codes: tuple[str, ...] = ()
    """The study's own ways of writing "missing"."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """Other spellings, and the level that each stands for."""

    @model_validator(mode="after")
    def _levels_suit_the_kind(self) -> Self:
        if self.has_levels != bool(self.levels) or len(set(self.levels)) < len(self.levels):
            raise ValueError("a category or multiple lists each level once, and a number has none")
        if not set(self.aliases.values()) <= set(self.levels):
            raise ValueError("an alias should stand for one of the levels")
        return self

    @classmethod
    def of(cls, variable: Variable) -> Self:
        return cls(**dict(variable))


class PopulationCriterion(Criterion):
    """A condition on whom a model is for. Its column need not be an input."""

    model_config = ConfigDict(from_attributes=True)

    missing_codes: tuple[str, ...] = ()
    """The study's own ways of writing "missing", so that an age of 999 is not an adult's."""
