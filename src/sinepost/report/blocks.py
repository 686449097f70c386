"""What a section is made of. All words are plain text, which the page escapes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes


class Link(NamedTuple):
    name: str
    """Of a section, heading, table or figure."""
    text: str


class Cell(NamedTuple):
    """A table's cell with more to it than text."""

    text: str
    below: str = ""
    """Smaller, on a second line: an interval, say."""
    share: float = 0
    """Draws a bar behind the text, from 0 to 1."""
    indent: bool = False
    """For a row under a title: a row whose other cells are all empty."""
    links: Sequence[Link] = ()


Columns = dict[str, Sequence[str | Cell]]


@dataclass(frozen=True)
class Table:
    """Numbered by the page, and folded on screen if it is long."""

    name: str
    """Unique in the report, in lower case with hyphens."""
    caption: str
    columns: Mapping[str, Sequence[str | Cell]]
    """Cells by heading. The first column names the rows."""
    note: str = ""
    words: Sequence[str] = ()
    """The headings of further columns that hold words, which wrap and are set to the left."""
    folded: bool | None = None
    """Whether to fold it, whatever its length."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def rows(self) -> list[list[Cell]]:
        return [
            [Cell(cell) if isinstance(cell, str) else cell for cell in row]
            for row in zip(*self.columns.values(), strict=True)
        ]


@dataclass(frozen=True)
class Figure:
    """Numbered by the page, and written to a file of its name beside its table."""

    name: str
    """Unique in the report, in lower case with hyphens."""
    title: str
    legend: str
    """Sentences that let the figure stand alone."""
    draw: Callable[[], Axes]
    """Called once, in the house style. It starts from `new_axes`."""
    table: pd.DataFrame
    """The values that are drawn."""


@dataclass(frozen=True)
class Heading:
    text: str

    @property
    def name(self) -> str:
        return anchor(self.text)


def anchor(heading: str) -> str:
    """Return the name by which a link finds a heading."""
    return "-".join(["on", *re.findall(r"\w+", heading.lower())])


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = str | Heading | Bullets | Table | Figure | Link
"""Text is a paragraph. Figures that follow one another stand side by side."""


@dataclass(frozen=True)
class Section:
    name: str
    """Unique in the report, in lower case with hyphens."""
    heading: str
    blocks: Sequence[Block | None]
    """None, empty text and a table with no rows are passed over."""
    findings: Mapping[str, str] = field(default_factory=dict)
    """For the top of the page: a short paragraph in plain words, by its heading."""
    concerns: Sequence[str] = ()
    """For the top of the page: what in these results should worry the reader."""
    methods: Mapping[str, str] = field(default_factory=dict)
    """For the methods section: a paragraph on what ran, by its heading."""
