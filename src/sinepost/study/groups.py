"""The groups of patients in which performance is shown."""

from sinepost.study.section import Section


class Groups(Section):
    """The groups of patients in which performance is shown."""
