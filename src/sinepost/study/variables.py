"""How a predictor is named and measured."""

from sinepost.study.extracts import Range
from sinepost.study.section import Section


class VariableDetails(Section):
    """Well-known vital signs have defaults."""

    label: str | None = None
    """What people call it, such as `Systolic blood pressure`."""
    unit: str | None = None
    """Such as `mmHg`."""
    possible: Range | None = None
    """As `[lowest, highest]`. A value outside this is blanked and counted in the cohort, and gets
    no risk from the finished model."""
    required: bool | None = None
    """The finished model gives no risk without it. By default it requires what no patient
    lacked in training or, if it is made of trees, only such measurements."""
