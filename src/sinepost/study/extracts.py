"""The two raw extracts, and how to make sense of their columns."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field

from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.files import TableFile
from sinepost.study.section import OneOrMore, Section

Role = TypeVar("Role", bound=str)
AmbulanceRole = Literal[
    "record",
    "person",
    "incident",
    "time",
    "time_of_day",
    "age",
    "age_unit",
    "sex",
    "ethnicity",
    "conveyed",
    "destination",
    "department",
    "left_scene",
    "reached_hospital",
    "observation_type",
    "observation_time",
]
CodeListRole = Literal["investigations", "treatments"]
OutcomeRole = Literal[
    "department", "category", "arrival_mode", "status", "destination", "follow_up", CodeListRole
]
EmergencyRole = Literal[
    "record",
    "person",
    "lasting_person",
    "incident",
    "site",
    "trust",
    "arrival",
    "arrival_time",
    "age",
    "sex",
    "duplicate",
    OutcomeRole,
]


def _in_order(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("give the lower limit first")
    return limits


Range = Annotated[tuple[float, float], AfterValidator(_in_order)]


def _one_role_each(columns: dict[Role, str]) -> dict[Role, str]:
    roles: dict[str, str] = {}
    for role, column in columns.items():
        if (other := roles.setdefault(column.strip().casefold(), role)) != role:
            raise ValueError(f"{column!r} is given as both {other} and {role}; leave one out")
    return columns


class ChildTable(TableFile):
    """Further rows or columns for the records of an extract."""

    record: str | None = None
    """The column of record ids, if its name is not the one that the main table uses."""


class CodeTable(ChildTable):
    """Investigations or treatments, with a row for each code or for each attendance."""

    codes: str | None = None
    """The column of codes, if it is not recognised. `#` stands for a number, as in `test_#`."""


class AmbulanceExtract(TableFile):
    """Electronic patient care records. Yorkshire Ambulance Service's columns are recognised."""

    columns: Annotated[dict[AmbulanceRole, str], AfterValidator(_one_role_each)] = Field(
        default_factory=dict
    )
    """The column for each role that is not recognised by its name."""
    children: OneOrMore[ChildTable] = Field(default_factory=list)
    """Tables of repeating sections, such as drugs and observations."""
    observations: OneOrMore[str] = Field(default_factory=lambda: [*KNOWN.observations])
    """Columns measured in sets. `NAME` is the first set's value and `NAME_next` the next's."""
    items: OneOrMore[str] = Field(default_factory=lambda: [*KNOWN.items])
    """Columns with a row for each thing given or used. Each thing becomes a 0/1 predictor."""
    timed_by: dict[str, str] = Field(default_factory=dict)
    """Further columns (or patterns) and their time column. Values from the journey are ignored."""
    after_decision: OneOrMore[str] = Field(default_factory=list)
    """Further columns (or patterns) filled in after the decision to convey: never predictors."""
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Further or other plausible ranges, as `column: [lowest, highest]`. The rest is blanked."""
    hospitals: dict[str, str] = Field(default_factory=dict)
    """The site code for each name of a destination. Others are learnt from the links."""

    def files(self) -> list[Path]:
        return [path for table in (self, *self.children) for path in table.file]


class EmergencyExtract(TableFile):
    """Emergency department attendances, in DARS ECDS, HES A&E, NCDR/UDAL or SUS+ columns."""

    columns: Annotated[dict[EmergencyRole, str], AfterValidator(_one_role_each)] = Field(
        default_factory=dict
    )
    """The column for each role that is not recognised. `#` stands for a number, as in `test_#`."""
    investigations: CodeTable | None = None
    """The table of investigations, if they are not in the main one."""
    treatments: CodeTable | None = None
    """The table of treatments, if they are not in the main one."""

    def files(self) -> list[Path]:
        tables = (self, self.investigations, self.treatments)
        return [path for table in tables if table for path in table.file]


class Extracts(Section):
    """Raw records to link. Use this or `cohort`."""

    ambulance: AmbulanceExtract
    """The ambulance service's records, conveyed or not."""
    emergency: EmergencyExtract
    """The emergency departments' records."""

    def files(self) -> list[Path]:
        """Return every input path."""
        return self.ambulance.files() + self.emergency.files()
