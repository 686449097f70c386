"""What every figure shares: one look, and SVG that is the same on every run."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, ACCENT, FAINT, BAND = "#1f2933", "#005eb8", "#9aa5b1", "#cfe2f5"
WIDTH = 4.2
"""Inches. Text stays legible when a figure this wide fills a phone's screen."""

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sinepost",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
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
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_axes(height: float, left: float = 0.6) -> Axes:
    """Sizes are in inches. Fixed margins draw several times faster than fitted ones."""
    right, bottom, top = 0.2, 0.5, 0.1
    box = (left / WIDTH, bottom / height, 1 - (left + right) / WIDTH, 1 - (bottom + top) / height)
    return Figure(figsize=(WIDTH, height)).add_axes(box)


def inline_svg(axes: Axes, description: str) -> Markup:
    figure, file = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    figure.savefig(
        file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    drawing = file.getvalue().partition("<svg")[2].partition(">")[2]
    # Every figure numbers its groups from 1, and a page may use an id only once.
    drawing = re.sub(r'<g id="[^"]*"', "<g", drawing)
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg role="img" aria-label="{}" viewBox="0 0 {:.1f} {:.1f}">')
    return opening.format(description, width, height) + Markup(drawing)
