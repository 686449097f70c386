"""Which linked patients enter the cohort."""

from datetime import date
from typing import Self

from pydantic import Field, model_validator

from sinepost.study.section import Section


class Eligibility(Section):
    """Adults with a known outcome, whose incident was within the study's dates."""

    min_age_years: float = Field(default=18, ge=0, le=120)
    """The youngest age that is included. At 0, patients of unknown age are included too."""
    first_date: date | None = None
    """The first day of the study, as 2019-07-01. By default there is no limit."""
    last_date: date | None = None
    """The last day of the study, which is included."""

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.first_date and self.last_date and self.first_date > self.last_date:
            raise ValueError("first_date is after last_date")
        return self
