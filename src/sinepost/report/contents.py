"""The report's sections, in order. To add one, write its module and list it here."""

from collections.abc import Callable

from sinepost.report.blocks import Section
from sinepost.report.sections import performance
from sinepost.report.sources import Sources

SECTIONS: list[Callable[[Sources], Section | None]] = [
    performance.section,
]
"""Each gives None if the study has nothing for it."""
