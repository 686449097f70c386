"""An outcome that is found in linked, dated records."""

import re
from datetime import date
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.files import TableFile
from sinepost.study.section import OneOrMore, Section

System = Literal["ICD-10", "OPCS-4", "deaths"]
CODE_SHAPES = {"ICD-10": r"[A-Z]\d\d[0-9A-Z†*-]{0,4}", "OPCS-4": r"[A-HJ-Z]\d\d[\d-]?"}
"""Without dots or spaces. OPCS-4 has no chapter I."""
_PROCEDURES_OF_THE_HEART = {"K40", "K49", "K75"}


class _InASystem(Section):
    system: System
    """`ICD-10` for diagnoses, `OPCS-4` for procedures, or `deaths`, which needs no codes."""
    codes: OneOrMore[str] = Field(default_factory=list)

    @field_validator("system", mode="before")
    @classmethod
    def _however_spelt(cls, name: object) -> object:
        spellings = {"icd10": "ICD-10", "opcs4": "OPCS-4", "deaths": "deaths"}
        return spellings.get(re.sub(r"[\W_]", "", str(name).casefold()), name)

    @model_validator(mode="after")
    def _codes_unless_deaths(self) -> Self:
        if (self.system == "deaths") == bool(self.codes):
            raise ValueError("give codes for ICD-10 and OPCS-4, and none for deaths")
        return self


class CodeList(_InASystem):
    """The records that count as one kind of event."""

    codes: OneOrMore[str] = Field(default_factory=list)
    """Codes, each of which covers those under it, or ranges such as `I21-I23`."""

    def prefixes(self) -> tuple[str, ...]:
        prefixes = []
        for entry in self.codes:
            code = re.sub(r"[.\s]", "", entry.upper())
            span = re.fullmatch(r"([A-Z])(\d\d)[-–]\1?(\d\d)", code)
            if span and span[2] <= span[3]:
                prefixes += [f"{span[1]}{n:02}" for n in range(int(span[2]), int(span[3]) + 1)]
            else:
                prefixes.append(code.removesuffix("X"))
        return tuple(prefixes)

    @model_validator(mode="after")
    def _in_the_system(self) -> Self:
        for code in self.prefixes():
            if not (re.fullmatch(CODE_SHAPES[self.system], code) and code.isalnum()):
                raise ValueError(f"{code} is not a code of {self.system}, or a range of them")
        if self.system == "ICD-10" and set(self.prefixes()) >= _PROCEDURES_OF_THE_HEART:
            raise ValueError(
                "in ICD-10, K40-K50 and K75 are hernias and bowel and liver disease. As "
                "revascularisation they are OPCS-4: give them a list of their own"
            )
        return self


STANDARD_EVENTS = {
    "infarction": CodeList(system="ICD-10", codes=["I21-I23"]),
    "arrest_or_sudden_death": CodeList(system="ICD-10", codes=["I46", "R96", "R99"]),
    "revascularisation": CodeList(system="OPCS-4", codes=["K40-K50", "K75"]),
    "death": CodeList(system="deaths"),
}


class Records(_InASystem, TableFile):
    """Dated records of the cohort's patients. List a file twice if it holds two systems."""

    patient: str
    """The column with the same ids as the cohort's `patient`."""
    date: str
    """The column with the date of the admission, procedure or death."""
    codes: OneOrMore[str] = Field(default_factory=list)
    """The columns of codes, the primary first. In a name, `*` stands for any text."""


class FollowUp(Section):
    """An outcome that is found in linked, dated records."""

    records: OneOrMore[Records] = Field(min_length=1)
    """Admissions, procedures and deaths. An event in any of them counts."""
    complete_through: date
    """The last day that all the records cover. A window that ends later has an unknown outcome."""
    outcome: OneOrMore[str] = Field(default=["infarction"], min_length=1)
    """One event, or several for a composite: `infarction`, `revascularisation`, `death`,
    `arrest_or_sudden_death`, or a name under `events`."""
    events: dict[str, CodeList] = Field(default_factory=dict)
    """Your own code lists, by name."""
    days: int = Field(default=30, ge=0, le=3650)
    """The window runs from the day of the episode to this many days after it, both included."""
    position: Literal["primary", "any"] = "primary"
    """Which of a record's diagnoses count. A procedure counts in any position."""
    min_recorded_share: float = Field(default=0.25, ge=0, lt=1)
    """A hospital's months with under this share of its usual records were not sent. 0 trusts
    every month."""

    def code_lists(self) -> dict[str, CodeList]:
        """The events that make up the outcome."""
        return {name: (STANDARD_EVENTS | self.events)[name] for name in self.outcome}

    @model_validator(mode="after")
    def _every_event_can_be_found(self) -> Self:
        known = STANDARD_EVENTS | self.events
        if strange := [name for name in self.outcome if name not in known]:
            raise ValueError(f"the outcome {strange[0]} is not one of {', '.join(known)}")
        for name, code_list in self.code_lists().items():
            if all(records.system != code_list.system for records in self.records):
                raise ValueError(f"{name} needs records with 'system: {code_list.system}'")
        return self
