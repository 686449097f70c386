"""Keeping a model calibrated."""

from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.external import ModelSource
from sinepost.study.section import OneOrMore, Section

Risk = Annotated[float, Field(gt=0, lt=1)]
Coefficient = Annotated[float, Field(ge=-1e6, le=1e6)]
Updating = Literal["intercept", "recalibration", "extension", "refit", "dynamic"]


class Equation(Section):
    """A published logistic regression, on the natural log odds."""

    intercept: Coefficient
    """The log odds when every term is 0."""
    numeric: dict[str, Coefficient] = Field(default_factory=dict)
    """Each number's coefficient, by its column. Yes counts as 1, and no as 0."""
    categorical: dict[str, dict[str, Coefficient]] = Field(default_factory=dict)
    """Every level's coefficient, the reference's 0 too, such as `{sex: {female: 0, male: 0.4}}`."""
    below_limit: dict[str, Literal["limit", "half"]] = Field(default_factory=dict)
    """What a laboratory's "<5" stands for, by column: the `limit`, or `half` of it."""

    @model_validator(mode="after")
    def _names_each_input_once(self) -> Self:
        names = [name.casefold() for name in [*self.numeric, *self.categorical]]
        if not names or len(set(names)) < len(names):
            raise ValueError("name one or more predictors, each once, as numeric or categorical")
        if lone := [name for name, levels in self.categorical.items() if len(levels) < 2]:
            raise ValueError(f"list every level of {lone[0]}, with 0 for the reference")
        if strange := sorted(self.below_limit.keys() - self.numeric.keys()):
            raise ValueError(f"below_limit names {strange[0]}, which is not under numeric")
        return self


class Extension(Section):
    """New predictors, for extension and the refit."""

    numeric: OneOrMore[str] = Field(default_factory=list)
    """Columns of measurements."""
    categorical: OneOrMore[str] = Field(default_factory=list)
    """Columns of categories. The hospital's may be one."""
    prior_sd: float = Field(default=0.5, ge=0.001, le=1000)
    """The ridge penalty, as the prior SD of a log odds ratio: of a level, or over two SDs of a
    number. Less shrinks more."""


class Schedule(Section):
    """When what has been learnt is put to use. Months count from the first episode's."""

    probation_months: int = Field(default=12, ge=0, le=1200)
    """How long dynamic updates wait for a review."""
    review_months: int = Field(default=3, ge=1, le=120)
    """The time between those reviews."""
    then_months: int = Field(default=0, ge=0, le=120)
    """The time between dynamic updates after probation. 0 is after every episode."""
    static_months: int = Field(default=3, ge=0, le=120)
    """How often the comparison makes the static updates again, on all that is known. 0 is never."""


class Dynamic(Section):
    """Bayesian dynamic updating."""

    sample_size: int | None = Field(default=None, ge=10, le=10**12)
    """The episodes that it remembers, in effect: the forgetting factor is 1 − 1 ÷ this. By
    default a continued model's own; otherwise 10 events a coefficient, and at least 170, at
    `prevalence`."""
    prevalence: float | None = Field(default=None, ge=1e-6, le=0.999)
    """The outcome's expected rate. By default the protocol's 6.9%, or the model's average risk if
    that is rarer. It is not taken from the data, which differ between batches."""
    intercept_sd: float = Field(default=0.5, ge=0.001, le=10)
    """The prior SD of the intercept. A continued model keeps its own prior."""
    relative_sd: float = Field(default=0.2, ge=0.001, le=10)
    """The prior SD of the calibration slope, and again of each coefficient as a share of itself."""


class Update(Section):
    """Keeping a model calibrated."""

    model: ModelSource | None = None
    """A model file, or `tmacs` or `start`. One that was updated carries on from where it got to."""
    equation: Equation | None = None
    """In place of `model`."""
    columns: dict[str, str] = Field(default_factory=dict)
    """This cohort's column for each input that it names differently, as `input: column`."""
    extend: Extension = Field(default_factory=Extension)
    """New predictors. Without any there is no extension."""
    follow_up_days: int | None = Field(default=None, ge=0, le=3650)
    """The outcome's window. By default that of `cohort.follow_up`, or else 30."""
    coding_days: int = Field(default=30, ge=0, le=3650)
    """The further days before an outcome is on record, and so can be learnt."""
    learn_through: date | None = None
    """Leave later episodes for the next batch, as when one hospital's outcomes lag."""
    allow_gap: bool = False
    """Continue a model even though episodes that it was waiting for are not in this cohort."""
    compare_from: date | None = None
    """The methods are compared on patients from this day on. By default, from the end of the
    first year, or from half way through if that is sooner."""
    schedule: Schedule = Field(default_factory=Schedule)
    """When updates take effect."""
    dynamic: Dynamic = Field(default_factory=Dynamic)
    """The dynamic method's memory and prior."""
    bootstraps: int = Field(default=1000, ge=0, le=100_000)
    """Resamples of patients for each static update."""
    period: Literal["month", "quarter", "year"] = "quarter"
    """The periods in which performance is shown."""
    false_alarm_rate: float = Field(default=0.05, gt=0, le=0.5)
    """The most often that a stable model is said to have drifted, over all dates and hospitals."""
    thresholds: OneOrMore[Risk] = Field(default=[0.01, 0.02, 0.05, 0.1, 0.2, 0.3], max_length=100)
    """The risks at which net benefit is given."""
    bands: OneOrMore[Risk] | None = Field(default=None, min_length=1, max_length=20)
    """The risks at which groups begin, for reclassification. By default the model's own groups,
    or else 5% and 20%."""
    keep: Updating = "dynamic"
    """The method whose model is written as `update/model.json`."""

    @field_validator("thresholds", "bands")
    @classmethod
    def _rising(cls, risks: list[float] | None) -> list[float] | None:
        if any(low >= high for low, high in pairwise(risks or [])):
            raise ValueError("each should be higher than the last")
        return risks

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (self.model is None) == (self.equation is None):
            raise ValueError("give either 'model' (such as tmacs) or 'equation'")
        if self.keep == "extension" and not (self.extend.numeric or self.extend.categorical):
            raise ValueError("to keep the extension, name its new predictors under 'extend'")
        return self

    def files(self) -> list[Path]:
        return [self.model] if isinstance(self.model, Path) else []
