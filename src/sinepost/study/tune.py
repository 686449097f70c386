"""The search of the narrowed grid."""

from typing import Literal

from pydantic import Field

from sinepost.study.section import Section


class Tune(Section):
    """Choose one point of the grid for each hold-out, within its training hospitals."""

    search: Literal["race", "every_point"] = "race"
    """Race narrowing's winner against a sample of the grid, or score every point on every fold."""
    rivals: int = Field(default=6, ge=0, le=1000)
    """The size of that sample."""
    tolerance: float = Field(default=0.002, ge=0, le=0.5)
    """In a race, a rival must gain more than this in C to displace narrowing's winner."""
