"""The rules of disclosure control."""

from sinepost.study.section import Section


class Release(Section):
    """The rules of disclosure control."""
