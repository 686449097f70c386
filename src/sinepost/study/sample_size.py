"""What the sample size is judged against."""

from typing import Self

from pydantic import Field, model_validator

from sinepost.study.section import Section


class SampleSize(Section):
    """Riley's criteria need the performance that was expected beforehand.

    With neither `c_statistic` nor `r2`, it is 15% of the greatest possible R², as he advises.
    """

    c_statistic: float | None = Field(default=None, ge=0.501, le=0.999)
    """The C statistic expected."""
    r2: float | None = Field(default=None, ge=1e-6, lt=0.75)
    """The Cox-Snell R² expected."""
    parameters: int | None = Field(default=None, ge=1, le=10**9)
    """Candidate parameters. By default, one a number and one for each level but the first, of
    the predictors that are complete enough to use."""
    prevalence: float | None = Field(default=None, ge=1e-6, lt=1)
    """The share with the outcome, such as 0.09. By default, the cohort's."""
    shrinkage: float = Field(default=0.9, ge=0.75, lt=1)
    """The calibration slope to aim for in new patients."""

    @model_validator(mode="after")
    def _one_expectation(self) -> Self:
        if self.c_statistic is not None and self.r2 is not None:
            raise ValueError("give c_statistic or r2, not both")
        return self
