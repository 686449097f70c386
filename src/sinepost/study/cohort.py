"""A ready cohort: one table with a binary outcome."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from sinepost.study.files import TableFile
from sinepost.study.follow_up import FollowUp
from sinepost.study.section import OneOrMore, Section


class Criterion(Section):
    """A condition that a row must meet. A blank cell meets none."""

    column: str
    """The column to test."""
    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""
    values: OneOrMore[str] | None = Field(default=None, min_length=1)
    """The categories allowed."""

    @model_validator(mode="after")
    def _range_or_values(self) -> Self:
        if (self.min is None and self.max is None) == (self.values is None):
            raise ValueError("give either a range (min, max) or values")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so no row could meet this")
        return self


class CohortColumns(Section):
    """The part that each column plays."""

    outcome: str | None = None
    """The column of outcomes: 1 or 0, yes or no. Rows where it is blank are counted out."""
    outcome_over: float | None = None
    """The outcome's column holds numbers, and an event is one over this."""
    follow_up: FollowUp | None = None
    """In place of `outcome`: find it in linked, dated records. Needs `patient` and `time`."""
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

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if self.outcome is None and self.follow_up is None:
            raise ValueError("outcome is required, or follow_up to find it in linked records")
        if self.follow_up and (self.outcome or self.outcome_over is not None):
            raise ValueError("give outcome or follow_up, not both")
        if self.follow_up and not (self.patient and self.time):
            raise ValueError("follow_up needs the columns for patient and time")
        return self


class ReadyCohort(CohortColumns, TableFile):
    """A table with one row an attendance."""

    def files(self) -> list[Path]:
        """The table, and any records that are linked to it."""
        linked = self.follow_up.records if self.follow_up else []
        return list(dict.fromkeys(self.file + [path for part in linked for path in part.file]))
