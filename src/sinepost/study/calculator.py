"""The calculator's words and limits."""

import re
from datetime import date
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from sinepost.study.section import OneOrMore, Section

RISK = "{risk}"
PROTOCOL_SENTENCE = (
    f"The probability of this patient having an avoidable attendance at ED is {RISK}."
)
_REASSURANCE = re.compile(r"\bsafe(ly)?\s+(to|for|at|be|left|leave|stay|discharg\w*)\b", re.I)


def neutral_sentence(outcome: str | None = None) -> str:
    named = f" “{outcome}”" if outcome else ""
    return f"The probability of the outcome{named} for this patient is {RISK}."


def _no_reassurance(text: str) -> str:
    if _REASSURANCE.search(text):
        raise ValueError("a probability cannot show that a patient is safe, so reword this")
    return text


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Statement = Annotated[Words, AfterValidator(_no_reassurance)]


class RedFlag(Section):
    """A finding that replaces the score with a warning. Any one of its limits is enough."""

    question: Words | None = None
    """A finding for the crew to tick, such as `Chest pain`. Give this or `variable`."""
    variable: Words | None = None
    """A variable to test. It is asked for even if the model does not use it."""
    below: float | None = None
    """Flag a value under this."""
    at_most: float | None = None
    """Flag this value, or a lower one."""
    at_least: float | None = None
    """Flag this value, or a higher one."""
    above: float | None = None
    """Flag a value over this."""
    values: OneOrMore[Words] = Field(default_factory=list)
    """Flag any of these categories."""

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        low = [limit for limit in (self.below, self.at_most) if limit is not None]
        high = [limit for limit in (self.at_least, self.above) if limit is not None]
        tests = bool(low or high) + bool(self.values)
        if bool(self.question) == bool(self.variable) or tests != bool(self.variable):
            raise ValueError(
                "give a question alone, or a variable with either limits (below, at_most, "
                "at_least, above) or values"
            )
        if low and high and max(low) >= min(high):
            raise ValueError("any one limit raises the flag, so the low must be under the high")
        return self


class Calculator(Section):
    """The calculator's words and limits."""

    title: Statement = "Risk calculator"
    """The page's heading."""
    sentence: Statement | None = None
    """The result, in quotes, with `{risk}` where the percentage goes. By default it is the
    protocol's sentence for extracts, and names the outcome's column for a ready cohort."""
    order: OneOrMore[str] = Field(default_factory=list)
    """The variables to ask for first, in the order of an examination; `*` stands for any text.
    The rest follow as `predictors` lists them."""
    levels: dict[str, dict[str, Words]] = Field(default_factory=dict)
    """Words for a variable's codes, in the order to offer them, as `sex: {f: Female, m: Male}`."""
    red_flags: OneOrMore[RedFlag] = Field(default_factory=list)
    """Findings that override the score."""
    red_flag_advice: Statement = "Follow your service's guidance for this finding."
    """What the crew is told when there is a red flag."""
    data_period: Words | None = None
    """When the data were collected. By default it is the months of the cohort's times."""
    review_date: date | None = None
    """When the model should be looked at again, as 2028-01-31. After it, the page warns."""

    @field_validator("sentence")
    @classmethod
    def _has_a_place_for_the_risk(cls, sentence: str | None) -> str | None:
        if sentence and sentence.count(RISK) != 1:
            raise ValueError(f"write {RISK} once, where the percentage goes")
        return sentence
