"""A ready-made cohort: one table with a binary outcome."""

from typing import Self

from pydantic import Field, model_validator

from sinepost.study.files import TableFile
from sinepost.study.section import OneOrMore, Section


class Criterion(Section):
    """A condition that a row must meet. A blank cell meets none."""

    column: str
    """The column to test."""
    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""
    values: OneOrMore[str] | None = None
    """The categories allowed."""

    @model_validator(mode="after")
    def _range_or_values(self) -> Self:
        if (self.min is None and self.max is None) == (self.values is None):
            raise ValueError("give either a range (min, max) or values")
        return self


class CohortColumns(Section):
    """The part that each column plays."""

    outcome: str
    """The column of outcomes: 1 or 0, yes or no. Rows where it is blank are counted out."""
    cluster: str | None = None
    """The column that names the hospital. Without it, the cohort is one hospital."""
    patient: str | None = None
    """The column that identifies a person, so that nobody is on both sides of a split."""
    time: str | None = None
    """The column with the date or time of the attendance."""
    key: str | None = None
    """The column that identifies a row. Without one, rows are named by a hash of their content."""
    include: OneOrMore[Criterion] = Field(default_factory=list)
    """Conditions that every row must meet, such as `{column: age, min: 18}`."""


class ReadyCohort(CohortColumns, TableFile):
    """A table with one row an attendance."""
