"""Simulating triage."""

from sinepost.study.section import Section


class Triage(Section):
    """Simulating triage."""
