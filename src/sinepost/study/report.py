"""What the report shows."""

from sinepost.study.section import Section


class Report(Section):
    """What the report shows."""
