"""From a model's score to a risk, and from a risk to a flag."""

from typing import Literal

from pydantic import Field

from sinepost.study.section import Section


class Decision(Section):
    """Both are learnt from out-of-fold predictions within each model's training hospitals."""

    recalibrate: Literal["none", "logistic", "isotonic"] = "none"
    """Correct the model's risks by a line on the log odds, or by any rising curve."""
    danger: Literal["false_positive", "false_negative"] = "false_positive"
    """The error that harms a patient. When the outcome is an avoidable attendance, it is flagging
    someone who needed the hospital. When it is a death or an admission, it is missing one.
    With a ready cohort, `cap` needs it to be stated."""
    cap: float | None = Field(default=None, gt=0, lt=1)
    """Choose the threshold that keeps that error to this share of those who could suffer it,
    such as 0.05. A patient is flagged at or above the threshold."""

    @property
    def is_learnt(self) -> bool:
        return self.recalibrate != "none" or self.cap is not None
