"""The report's sections, in order. To add one, write its module and list it here."""

from collections.abc import Callable

from sinepost.report.blocks import Section
from sinepost.report.sections import (
    clusters,
    compare,
    decisions,
    development,
    external,
    flow,
    follow_up,
    groups,
    linkage,
    missing,
    model,
    outcome,
    patients,
    performance,
    points,
    triage,
    update,
)
from sinepost.report.sources import Sources

SECTIONS: list[Callable[[Sources], Section | None]] = [
    performance.section,
    clusters.section,
    decisions.section,
    groups.section,
    external.section,
    model.section,
    development.section,
    patients.section,
    flow.section,
    missing.section,
    linkage.section,
    outcome.section,
    follow_up.section,
    compare.section,
    points.section,
    update.section,
    triage.section,
]
"""Each gives None if the study has nothing for it."""
