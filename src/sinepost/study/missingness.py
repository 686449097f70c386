"""Which predictors are complete enough to use."""

from pydantic import Field

from sinepost.study.section import OneOrMore, Section


class Missingness(Section):
    """Applied once to the whole cohort, without sight of the outcome."""

    blank_means_none: OneOrMore[str] = Field(default_factory=list)
    """Predictors that are filled in only when something happened. A blank becomes the level
    `none`, or the number 0. In a name, `*` stands for any text."""
    max_missing_share: float = Field(default=0.3, ge=0, le=1)
    """A predictor missing in a greater share of rows than this is dropped."""
