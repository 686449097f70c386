"""A score of whole points."""

from sinepost.study.section import Section


class Points(Section):
    """A score of whole points."""
