"""A model that was developed elsewhere."""

from pathlib import Path

from sinepost.study.section import Section


class External(Section):
    """A model that was developed elsewhere."""

    def files(self) -> list[Path]:
        return []
