"""A whole study."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.calculator import Calculator
from sinepost.study.cohort import ReadyCohort
from sinepost.study.compare import Compare
from sinepost.study.eligibility import Eligibility
from sinepost.study.external import External
from sinepost.study.extracts import Extracts
from sinepost.study.groups import Groups
from sinepost.study.linkage import Linkage
from sinepost.study.method import Method
from sinepost.study.outcome import Outcome
from sinepost.study.points import Points
from sinepost.study.release import Release
from sinepost.study.report import Report
from sinepost.study.sample_size import SampleSize
from sinepost.study.synthetic import Synthetic
from sinepost.study.trauma import with_trauma_preset
from sinepost.study.triage import Triage
from sinepost.study.update import Update
from sinepost.study.variables import VariableDetails


class Study(Method):
    """One YAML file. Its paths are relative to itself."""

    name: str
    """Results go to `results/<name>/`."""
    title: str | None = None
    """The report's heading, if not the name."""
    cohort: ReadyCohort | None = None
    """A ready cohort, in place of `extracts`."""
    extracts: Extracts | None = None
    """Raw records to link."""
    synthetic: Synthetic | None = None
    """Invented extracts with a known truth."""
    linkage: Linkage = Field(default_factory=Linkage)
    """How the extracts are linked."""
    outcome: Outcome = Field(default_factory=Outcome)
    """How a non-urgent attendance is coded."""
    eligibility: Eligibility = Field(default_factory=Eligibility)
    """Which linked records enter the cohort."""
    model: Literal["xgboost", "logistic", "lasso", "points", "none"] = "xgboost"
    """The main model, which is validated and shipped. `points` also turns on that analysis, which
    prints the card. `none` runs only the further analyses."""
    external: External | None = None
    """Validate an existing model on this cohort, in place of fitting one."""
    variables: dict[str, VariableDetails] = Field(default_factory=dict)
    """Labels, units and possible ranges, by the predictor's name."""
    groups: Groups = Field(default_factory=Groups)
    """The groups of patients in which performance is shown."""
    sample_size: SampleSize = Field(default_factory=SampleSize)
    """What the sample size is judged against."""
    report: Report = Field(default_factory=Report)
    """The report's words."""
    release: Release = Field(default_factory=Release)
    """The rules of disclosure control for `release/`."""
    calculator: Calculator = Field(default_factory=Calculator)
    """The calculator's words and limits."""
    compare: Compare | None = None
    """Learners, compared on the same folds."""
    points: Points | None = None
    """A score of whole points."""
    update: Update | None = None
    """Looking for drift."""
    triage: Triage | None = None
    """Simulated triage."""

    @model_validator(mode="before")
    @classmethod
    def _spell_out_presets(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("model") == "points":
            given = {"points": {}} | given  # The score comes with its card.
        return with_trauma_preset(given)

    @field_validator("name")
    @classmethod
    def _fit_for_a_folder(cls, name: str) -> str:
        if not (name[:1].isalnum() and all(c.isalnum() or c in " ._-" for c in name)):
            raise ValueError("use letters, digits, spaces, '.', '_' and '-', as it names a folder")
        if len(name.encode()) > 100:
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

    @model_validator(mode="after")
    def _something_to_do(self) -> Self:
        if self.external and "model" in self.model_fields_set:
            raise ValueError("give 'model' to fit one, or 'external' to validate one, not both")
        if not (self.main_model or self.compare or self.points or self.update or self.triage):
            raise ValueError("with 'model: none', add a section such as 'compare: {}'")
        if self.decision.recalibrate != "none" and not self.fits_main_model:
            raise ValueError("decision.recalibrate is for a model that is fitted. Use 'update'")
        if self.decision.recalibrate != "none" and self.main_model == "points":
            raise ValueError(
                "remove decision.recalibrate: a points score's risks are already fitted to its "
                "totals, and must be those that its card prints"
            )
        if self.learns_from_predictors and not self.predictors:
            raise ValueError("predictors: name at least one numeric or categorical predictor")
        return self

    @model_validator(mode="after")
    def _nothing_unsafe_is_assumed(self) -> Self:
        if self.cohort and self.decision.cap and "danger" not in self.decision.model_fields_set:
            raise ValueError(
                "decision.cap needs decision.danger: false_negative if the harm is to miss the "
                "outcome, such as a death, or false_positive if it is to flag someone without it"
            )
        for name, own in self.variables.items():
            in_years = (own.unit or "years").casefold().startswith("y")
            if name.casefold() == "age" and not (in_years or own.possible):
                raise ValueError(f"give variables.{name}.possible too: the usual range is in years")
        return self

    @property
    def main_model(self) -> str | None:
        """`model`, or `external`, or None if the study has only further analyses."""
        if self.external:
            return "external"
        # Updating a given model needs no predictors, and without them nothing can be fitted.
        return None if self.model == "none" or (self.update and not self.predictors) else self.model

    @property
    def fits_main_model(self) -> bool:
        return self.main_model not in (None, "external")

    @property
    def learns_from_predictors(self) -> bool:
        return bool(self.fits_main_model or self.compare or self.points or self.triage)

    def possible_ranges(self) -> dict[str, tuple[float, float]]:
        """The declared ranges, by name or pattern. A later one outranks an earlier."""
        of_extract = self.extracts.ambulance.ranges if self.extracts else {}
        ranges = {name + end: own for name, own in of_extract.items() for end in ("", "_next")}
        return ranges | {name: own.possible for name, own in self.variables.items() if own.possible}

    def names_beyond_data(self) -> list[str]:
        """What `variables` may describe besides columns: red flags, and a given model's inputs."""
        flagged = [flag.variable for flag in self.calculator.red_flags if flag.variable]
        given = [section for section in (self.external, self.update) if section]
        derived = ["age_years"] if self.extracts else []
        return flagged + derived + [name for section in given for name in section.columns]

    def supplied_files(self) -> list[Path]:
        """The data files that the user provides, as against those that the study generates."""
        generated = {path.resolve() for path in self.synthetic.files()} if self.synthetic else set()
        return [path for path in self.input_files() if path.resolve() not in generated]

    def input_files(self) -> list[Path]:
        sections = [self.linkage, self.outcome, self.external, self.update, self.report]
        return self.source_files() + [path for s in sections if s for path in s.files()]

    def source_files(self) -> list[Path]:
        """The ready cohort, or both extracts."""
        return (
            self.extracts.files() if self.extracts else self.cohort.files() if self.cohort else []
        )
