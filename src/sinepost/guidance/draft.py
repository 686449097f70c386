"""A study file in the making, with its comments and what its reader must confirm."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sinepost.guidance.words import listed, quoted, wrapped


@dataclass
class Draft:
    """Every method takes plain names and quotes them. A remark must quote its own."""

    folder: Path
    lines: list[str] = field(default_factory=list)
    recognised: list[str] = field(default_factory=list)
    to_confirm: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The columns that are not proposed as predictors, by reason."""

    def line(self, depth: int, text: str = "", remark: str = "") -> None:
        self.lines.append("  " * depth + text + (f" # {remark}" if remark else ""))

    def comment(self, depth: int, text: str, hanging: str = "") -> None:
        start = "  " * depth + "# "
        self.lines += wrapped(text, start, start + hanging)

    def setting(self, depth: int, key: str, value: str) -> None:
        self.line(depth, f"{key}: {quoted(value)}")

    def guess(self, depth: int, place: str, value: str, why: str) -> None:
        """Set the last part of `place`, such as `cohort.outcome`, and ask for it to be checked."""
        self.line(depth, f"{place.split('.')[-1]}: {quoted(value)}", f"GUESS: {why}")
        self.to_confirm.append(f"GUESS {place}: {quoted(value)} ({why})")

    def gap(self, depth: int, place: str, what: str) -> None:
        """Leave a value that loads but names nothing, so that the study cannot run as it is."""
        key = place.split(".")[-1]
        self.line(depth, f"{key}: {quoted(f'<choose {key}>')}", f"CHOOSE {what}")
        self.to_confirm.append(f"CHOOSE {place}: {what}")

    def files(self, depth: int, paths: Sequence[Path], sheet: str | None, lead: str = "") -> None:
        spelt = listed(map(self._from_study, paths), len(paths))
        self.line(depth, f"{lead}file: " + (f"[{spelt}]" if len(paths) > 1 else spelt))
        if sheet:
            self.setting(depth + bool(lead), "sheet", sheet)

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def _from_study(self, path: Path) -> str:
        """Relative where the two could move together, and in full where the data lie far off."""
        path, folder = path.parent.resolve() / path.name, self.folder.resolve()
        if path.is_relative_to(folder.parent):
            near = Path(os.path.relpath(path, folder)).as_posix()
            if not near.startswith("~"):  # A study takes that for the home folder.
                return near
        return path.as_posix()
