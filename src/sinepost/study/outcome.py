"""The definition of a non-urgent attendance."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from sinepost.study.section import OneOrMore, Section, StudyPath

Preset = Literal["sinepost", "nhs_digital", "study"]

PRESETS: dict[Preset, dict[str, Any]] = {
    "sinepost": {},
    "nhs_digital": {"advice_codes": ["221", "222"], "destinations": "not_admitted"},
    "study": {
        "arrivals": "any",
        "blanks": "unknown",
        "destinations": "not_admitted",
        "leaving_suffices": True,
        "referrals": "unknown",
    },
}


class Outcome(Section):
    """O'Keeffe's definition, with a setting for each point where implementations disagree.

    The code lists are NHS Digital's, not the SINEPOST study's wider ones, which are unpublished.
    """

    preset: Preset = "sinepost"
    """Where the other settings start: ours, NHS Digital's rule or the study's own preparation."""
    departments: Literal["type_1", "any"] = "type_1"
    """The departments that the definition covers. Attendances at others have no outcome."""
    arrivals: Literal["ambulance", "emergency_ambulance", "not_ambulance", "any"] = "ambulance"
    """The arrivals that the definition covers. Others have no outcome."""
    blanks: Literal["none", "none_unless_both", "unknown", "urgent"] = "none"
    """What it means when no investigation, or no treatment, is recorded."""
    min_recorded_share: float = Field(default=0.05, ge=0, le=1)
    """A hospital, or a month of one, with a needed field filled in less often has no outcomes."""
    destinations: Literal["discharged", "not_admitted", "any"] = "discharged"
    """ECDS: after treatment, need a discharge; or accept a blank too; or accept even a ward."""
    follow_up: Literal["any", "gp_or_none"] = "any"
    """ECDS: the follow-up that a non-urgent patient may have."""
    referrals: Literal["urgent", "unknown"] = "urgent"
    """What it means to leave by a referral, or by any other route that is not listed."""
    left_early: Literal["before_treatment", "any"] = "before_treatment"
    """ECDS: `any` also accepts leaving before or just after the initial assessment."""
    leaving_suffices: bool = False
    """Whether a patient who left early is non-urgent whatever had been done."""
    advice_codes: OneOrMore[Literal["22", "221", "222"]] = Field(default=["22", "221", "222"])
    """HES: the codes for advice that are accepted."""
    several_codes: Literal["test_each", "urgent"] = "test_each"
    """What it means when there is more than one investigation, or more than one treatment."""
    extra_investigations: OneOrMore[str] = Field(default_factory=list)
    """Further investigation codes to accept as non-urgent."""
    extra_treatments: OneOrMore[str] = Field(default_factory=list)
    """Further treatment codes to accept as non-urgent."""
    code_list: StudyPath | None = None
    """A table of `coding`, `field`, `code` and `group` that adds to or overrides the lists."""

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset") in list(PRESETS):
            return PRESETS[given["preset"]] | given
        return given

    def files(self) -> list[Path]:
        """Return every input path."""
        return [self.code_list] if self.code_list else []
