"""What every figure shares: one look, and files that are the same on every run."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import Formatter, MaxNLocator, NullLocator

INK, ACCENT, FAINT, BAND = "#1f2933", "#005eb8", "#9aa5b1", "#cfe2f5"
COLOURS = (ACCENT, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
"""For several series. After the first they are Okabe and Ito's, which suit colour blindness."""
WIDTH = 4.2
"""Inches. Text stays legible when a figure this wide fills a phone or a journal's column."""

LONGEST_NAME = 28
_NOT_IN_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The viewer draws the text, in any script, and it can be searched.
    "svg.hashsalt": "sinepost",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # They are about as wide as each other.
    "legend.frameon": False,
    "legend.fontsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.titley": 1,  # Left to itself, a title has every label measured again.
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "axes.labelcolor": INK,
    "text.color": INK,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw within this, so that no user's matplotlib settings reach the report."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        # A PDF has boxes for a script that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_axes(height: float, left: float = 0.7, *, right: float = 0.2, top: float = 0.1) -> Axes:
    """Sizes are in inches. Fixed margins draw several times faster than fitted ones."""
    bottom = 0.5
    box = (left / WIDTH, bottom / height, 1 - (left + right) / WIDTH, 1 - (bottom + top) / height)
    axes = Figure(figsize=(WIDTH, height)).add_axes(box)
    axes.xaxis.set_label_coords(0.5, -0.3 / (height - bottom - top))
    axes.yaxis.set_label_coords(-(left - 0.2) / (WIDTH - left - right), 0.5)
    return axes


def panels(rows: int, columns: int, height: float, label: str) -> list[Axes]:
    """Return small axes, row by row, whose y axes share a label. Give them the same limits."""
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": 0.75 / WIDTH, "right": 0.98, "bottom": 0.5 / height, "top": 0.98}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"hspace": 0.5})
    figure.text(0.02, 0.55, label, rotation=90, va="center")
    for (_, column), axes in np.ndenumerate(grid):
        axes.tick_params(labelsize=8)
        axes.xaxis.label.set_size(8)
        axes.xaxis.set_label_coords(0.5, -0.24)
        axes.yaxis.set_major_locator(
            MaxNLocator(3, steps=[1, 2, 5, 10]) if column == 0 else NullLocator()
        )
    return list(grid.flat)


def blank_axes(height: float) -> Axes:
    """For a diagram: x and y are inches from the top left corner."""
    axes = Figure(figsize=(WIDTH, height)).add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def tick_numbers(axis: Axis, *, shares: bool = False, most: int = 6) -> None:
    """Give an axis a few round ticks. `shares` become percentages."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_SameDecimals(shares))


class _SameDecimals(Formatter):
    def __init__(self, shares: bool) -> None:
        self.scale, self.sign = (100, "%") if shares else (1, "")

    def format_ticks(self, values: list[float]) -> list[str]:
        scaled = self.scale * np.asarray(values)
        digits = next((d for d in range(8) if np.allclose(scaled, scaled.round(d), 0, 1e-9)), 3)
        return [f"{value:z,.{digits}f}{self.sign}".replace("-", "−") for value in scaled]


def shortened(name: str, longest: int = LONGEST_NAME) -> str:
    """Cut from the middle, since long names often differ only at one end."""
    name, half = " ".join(name.split()), longest // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[1 - half :]}"


def saved(axes: Axes, suffix: str) -> bytes:
    """Return the figure as `svg`, or as `pdf` with its text as outlines."""
    figure, file = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    if suffix == "pdf":
        # Any effect turns text into outlines. Embedding the font would take four times as long.
        for text in figure.findobj(Text):
            text.set_path_effects([Normal()])
    unwanted = ["Date", "Format", "Type"] if suffix == "svg" else ["CreationDate", "Producer"]
    figure.savefig(file, format=suffix, metadata=dict.fromkeys([*unwanted, "Creator"]))
    return file.getvalue().translate(None, _NOT_IN_XML if suffix == "svg" else b"")
