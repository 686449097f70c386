"""How ambulance records find their emergency department attendances."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sinepost.study.files import TableFile
from sinepost.study.section import OneOrMore, Section


class LinkTable(TableFile):
    """Pairs of record ids, linked elsewhere."""

    ambulance: str = "ambulance_record"
    """The column of ambulance record ids."""
    emergency: str = "emergency_record"
    """The column of emergency department record ids."""


class Linkage(Section):
    """Links are one to one, and a blank id links to nothing."""

    by: Literal["person", "incident", "table"] = "person"
    """Match on the person's id and the time, on the incident number and the time, or by `table`."""
    window_hours: float = Field(default=6, gt=0, le=24)
    """The arrival must be after the incident, by less than this. Not applied to a link table."""
    max_age_gap_years: float = Field(default=2, ge=0, le=120)
    """By incident, which may have several patients: how far the two records' ages may differ."""
    departments: OneOrMore[str] = Field(
        default_factory=lambda: ["ED", "ED *", "ED-*", "A&E*", "Accident*", "Emergency*", "Resus*"]
    )
    """What crews call the emergency department. A record that names another is not linked."""
    table: LinkTable | None = None
    """The links, for `by: table`."""

    @model_validator(mode="after")
    def _table_goes_with_its_method(self) -> Self:
        if (self.by == "table") != (self.table is not None):
            raise ValueError("`by: table` and `table: {file: ...}` go together")
        return self

    def files(self) -> list[Path]:
        """Return every input path."""
        return self.table.file if self.table else []
