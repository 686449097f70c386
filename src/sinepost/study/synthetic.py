"""Synthetic extracts, for trying the pipeline where there are no real ones."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sinepost.study.section import Section, StudyPath

AmbulanceLayout = Literal["flat", "sections"]
EdLayout = Literal["dars", "hes", "ncdr", "ncdr_wide", "sus"]


class ChestPain(Section):
    """Chest-pain episodes at three hospitals over 53 months, with admissions and deaths."""

    episodes: int = Field(default=14_000, ge=500, le=5_000_000)
    """Chest-pain episodes. About one in fourteen is an infarction."""
    drift: bool = True
    """From July 2018, infarction is rarer than T-MACS expects, and troponin says less."""


class TraumaRegistry(Section):
    """A registry of injured patients at 20 hospitals."""

    patients: int = Field(default=813_567, ge=1_000, le=10_000_000)
    """About 45% are eligible for the trauma preset, and 21% of those have major trauma."""


class Synthetic(Section):
    """Invented extracts with a known truth.

    Every file's name is fixed and begins `synthetic_`. The study's `extracts` only point at them,
    so pointing those at real files can never have a real file overwritten.
    """

    folder: StudyPath = Field(default=Path("data/synthetic"), validate_default=True)
    """Where the files go."""
    records: int = Field(default=330_000, ge=100, le=50_000_000)
    """Ambulance records. About three in ten reach the cohort."""
    hospitals: int = Field(default=16, ge=1, le=1_000)
    """Emergency departments. The largest is about four times the size of the smallest."""
    variables: int = Field(default=500, ge=40, le=2_000)
    """Candidate predictors. The first 40 hold all the signal; those after 60 are mostly blank."""
    seed: int = Field(default=1, ge=0, lt=2**31)
    """The same seed gives the same patients in every layout, with or without faults."""
    ambulance_layout: AmbulanceLayout = "flat"
    """`flat` has one row a record. `sections` has several, and tables of observations and drugs."""
    ed_layout: EdLayout = "dars"
    """DARS ECDS, HES A&E, NCDR or UDAL with lists or with wide child tables, or SUS+."""
    ed_files: int = Field(default=1, ge=1, le=100)
    """How many files the emergency department extract comes in."""
    faults: bool = False
    """Add the flaws of real extracts: duplicates, null markers, sentinel dates and so on."""
    unsubmitted_investigations: bool = False
    """Have the first hospital submit no investigations at all."""
    chest_pain: ChestPain | None = None
    """Write this stream in place of the extracts. Only `folder` and `seed` apply to it."""
    trauma: TraumaRegistry | None = None
    """Or write this registry, in the same way."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.chest_pain and self.trauma:
            raise ValueError("give chest_pain or trauma, not both")
        return self

    def files(self) -> list[Path]:
        """Return every path that the generator writes."""
        return [path for paths in self.tables().values() for path in paths]

    def tables(self) -> dict[str, list[Path]]:
        """Return the files that hold each table."""
        if self.trauma:
            return {"registry": [self.folder / "synthetic_registry.csv"]}
        if self.chest_pain:
            parts = ["episodes", "admissions", "deaths", "episodes_truth"]
            return {name: [self.folder / f"synthetic_{name}.csv"] for name in parts}
        names = ["ambulance", "ed", "truth"]
        if self.ambulance_layout == "sections":
            names += ["observations", "drugs"]
        if self.ed_layout in ("ncdr_wide", "sus"):
            names += ["investigations", "treatments"]
        tables = {name: [self.folder / f"synthetic_{name}.csv"] for name in names}
        parts = [f"_{part + 1}" for part in range(self.ed_files)] if self.ed_files > 1 else [""]
        suffix = ".txt" if self.ed_layout in ("dars", "hes") else ".csv"
        tables["ed"] = [self.folder / f"synthetic_ed{part}{suffix}" for part in parts]
        return tables
