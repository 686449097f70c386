"""Where every record went."""

import textwrap
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from sinepost.report.blocks import Figure, Section, Table
from sinepost.report.drawing import ACCENT, FAINT, WIDTH, blank_axes
from sinepost.report.sources import Sources, cohort_size
from sinepost.report.wording import capital, counts, texts, whole

_RECORDS = {"ambulance": "ambulance records", "emergency": "emergency department records"}

# In inches.
_SPINE, _HALF_BOX, _ASIDE, _LINE, _PADDING = 0.75, 0.68, 1.55, 0.14, 0.06
_LETTERS_ASIDE = 38


def section(sources: Sources) -> Section | None:
    if (flow := sources.get("cohort/flow")) is None:
        return None
    size = cohort_size(sources)
    cohort = ["in the cohort", *([f"({whole(size[1])} events)"] if size else [])]
    figures = [
        Figure(
            f"flow-{source}" if source in _RECORDS else "flow-diagram",
            f"Flow of {_RECORDS.get(source, 'records')}",
            "A record is counted under the first reason that applies.",
            partial(_diagram, steps, cohort),
            steps,
        )
        for source, steps in flow.groupby("source", sort=False)
    ]
    caption = "Every step of the flow, with those that removed nothing"
    table = flow_table("flow-steps", caption, flow)
    return Section("flow", "Flow of records", [*figures, table])


def flow_table(name: str, caption: str, flow: pd.DataFrame | None) -> Table | None:
    if flow is None:
        return None
    sources = {"Source": [capital(source) for source in flow["source"]]}
    columns = {
        "Step": texts(flow["step"]),
        **(sources if flow["source"].nunique() > 1 else {}),
        "Removed": counts(flow["removed"]),
        "Remaining": counts(flow["remaining"]),
    }
    return Table(name, caption, columns, words=["Source"], folded=True)


def _diagram(steps: pd.DataFrame, cohort: list[str]) -> Axes:
    """Boxes down a spine say what is left, and boxes beside it say what went and why."""
    first, exclusions = steps.iloc[0], steps[steps["removed"].fillna(1) > 0]
    boxes = [(False, [whole(first["remaining"] + first["removed"]), "records read"])]
    for step in exclusions.itertuples():
        reason = f"{whole(step.removed)} removed: {_in_sentence(step.step)}"
        boxes += [(True, textwrap.wrap(reason, _LETTERS_ASIDE)), (False, [whole(step.remaining)])]
    boxes[max(len(boxes) - 1, 1) :] = [(False, [whole(steps["remaining"].iloc[-1]), *cohort])]

    placed, top = [], 0.05
    for aside, lines in boxes:
        height = _LINE * len(lines) + 2 * _PADDING
        placed.append((aside, lines, top, top + height))
        top += height - 0.03 if exclusions.size else height + 0.3
    axes = blank_axes(placed[-1][3] + 0.05)

    outlines, links, above = [], [], None
    for aside, lines, top, bottom in placed:
        left, right = (_ASIDE, WIDTH - 0.05) if aside else (_SPINE - _HALF_BOX, _SPINE + _HALF_BOX)
        middle = (top + bottom) / 2
        outlines.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        at, side = (left + _PADDING, "left") if aside else (_SPINE, "center")
        axes.text(at, middle, "\n".join(lines), ha=side, va="center", size=8)
        if aside:
            links += [[(_SPINE, middle), (left, middle)], _arrowhead(left, middle, down=False)]
            continue
        if above is not None:
            links += [[(_SPINE, above), (_SPINE, top)], _arrowhead(_SPINE, top, down=True)]
        above = bottom
    edges = [FAINT if aside else ACCENT for aside, _ in boxes]
    axes.add_collection(PolyCollection(outlines, facecolors="none", edgecolors=edges, lw=0.8))
    axes.add_collection(LineCollection(links, color=ACCENT, lw=0.8))
    return axes


def _arrowhead(x: float, y: float, *, down: bool) -> list[tuple[float, float]]:
    barbs = [(-0.03, -0.06), (0, 0), (0.03, -0.06)]
    return [(x + a, y + b) if down else (x + b, y + a) for a, b in barbs]


def _in_sentence(step: str) -> str:
    """Drop the capital of a first word, unless it is an abbreviation."""
    return step if step[1:2].isupper() else step[:1].lower() + step[1:]
