"""A whole study."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.cohort import ReadyCohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import Extracts
from sinepost.study.linkage import Linkage
from sinepost.study.method import Method
from sinepost.study.outcome import Outcome
from sinepost.study.synthetic import Synthetic


class Study(Method):
    """One YAML file. Its paths are relative to itself."""

    name: str
    """Results go to `results/<name>/`."""
    title: str | None = None
    """The report's heading, if not the name."""
    cohort: ReadyCohort | None = None
    """A ready-made cohort. Give this or `extracts`."""
    extracts: Extracts | None = None
    """Raw ambulance and emergency department records."""
    synthetic: Synthetic | None = None
    """Generate invented extracts first."""
    linkage: Linkage = Field(default_factory=Linkage)
    """How the extracts are linked."""
    outcome: Outcome = Field(default_factory=Outcome)
    """How a non-urgent attendance is coded."""
    eligibility: Eligibility = Field(default_factory=Eligibility)
    """Which linked records enter the cohort."""

    @field_validator("name")
    @classmethod
    def _fit_for_a_folder(cls, name: str) -> str:
        if not (name[:1].isalnum() and all(c.isalnum() or c in " ._-" for c in name[:101])):
            raise ValueError("use letters, digits, spaces, '.', '_' and '-', as it names a folder")
        if len(name) > 100:
            raise ValueError("use at most 100 characters, as it names a folder")
        return name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.cohort is None) == (self.extracts is None):
            raise ValueError("give either 'cohort' (a ready table) or 'extracts' (raw records)")
        unused = sorted(self.model_fields_set & {"linkage", "outcome", "eligibility"})
        if self.cohort and unused:
            raise ValueError(
                f"{', '.join(unused)} applies to 'extracts' only. "
                "To select rows of a ready cohort, use cohort.include"
            )
        return self

    def supplied_files(self) -> list[Path]:
        """The data files that the user provides, as against those that the study generates."""
        generated = {path.resolve() for path in self.synthetic.files()} if self.synthetic else set()
        return [path for path in self.input_files() if path.resolve() not in generated]

    def input_files(self) -> list[Path]:
        if self.cohort:
            return self.cohort.file
        extracts = self.extracts.files() if self.extracts else []
        return extracts + self.linkage.files() + self.outcome.files()
