"""The rules of disclosure control."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sinepost.study.section import Section


@dataclass(frozen=True)
class Profile:
    name: str
    hide_up_to: int = 7
    round_to: int = 5
    sums_totals: bool = False
    """Whether a row's total is the sum of its rounded counts, and not itself rounded."""
    hides_certainty: bool = False
    """Whether a row in which everyone has the same outcome is hidden."""
    most_rows: int | None = None
    most_bytes: int | None = None

    def sentences(self) -> list[str]:
        rounding = f"Other counts are rounded to the nearest {self.round_to}"
        said = {
            f"Counts of 1 to {self.hide_up_to} are hidden or merged, along with enough others "
            "that subtraction does not give them back.": True,
            f"{rounding}, so they may not add up, and rates follow them.": self.round_to > 1,
            "A row's total is the sum of its rounded counts.": self.sums_totals,
            "Groups in which everyone has the same outcome are hidden.": self.hides_certainty,
            "Curves are drawn from wide bands of risk, and rare names are left out.": True,
        }
        return [sentence for sentence, applies in said.items() if applies]


PROFILES = {
    "hes": Profile("HES"),
    "opensafely": Profile(
        "OpenSAFELY", sums_totals=True, hides_certainty=True, most_rows=5000, most_bytes=16 * 10**6
    ),
}


class Release(Section):
    """The rules of disclosure control for `release/`."""

    profile: Annotated[
        Literal["hes", "opensafely"], BeforeValidator(lambda name: str(name).lower())
    ] = "hes"
    """Whose rules to follow."""
    hide_up_to: int | None = Field(default=None, ge=2, le=1000)
    """The largest count to hide, if not the profile's 7."""
    round_to: int | None = Field(default=None, ge=1, le=1000)
    """What to round other counts to, if not the profile's 5."""
    pseudonyms: bool = False
    """Rename the hospitals. The key stays inside, in `disclosure/pseudonyms.csv`."""

    @model_validator(mode="after")
    def _shown_counts_stay_large(self) -> Self:
        rules = self.rules
        least = (2 * (rules.hide_up_to + 1) + rules.round_to) // (2 * rules.round_to)
        if least == 0:
            raise ValueError("round_to is so large that a count could be shown as 0; lower it")
        return self

    @property
    def rules(self) -> Profile:
        profile = PROFILES[self.profile]
        changes = self.model_dump(include={"hide_up_to", "round_to"}, exclude_none=True)
        adjusted = replace(profile, **changes)
        return (
            profile if adjusted == profile else replace(adjusted, name=f"{profile.name}, adjusted")
        )
