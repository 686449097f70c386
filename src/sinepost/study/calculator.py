"""The calculator's words and limits."""

from sinepost.study.section import Section


class Calculator(Section):
    """The calculator's words and limits."""
