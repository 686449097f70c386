"""Keeping a model calibrated."""

from pathlib import Path

from sinepost.study.section import Section


class Update(Section):
    """Keeping a model calibrated."""

    def files(self) -> list[Path]:
        return []
