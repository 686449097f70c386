"""The report: one HTML file that needs nothing else and asks for nothing, and its figures."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeGuard

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sinepost.report import summary
from sinepost.report.blocks import Block, Figure, Heading, Link, Section, Table
from sinepost.report.checklists import checklists_section
from sinepost.report.contents import SECTIONS
from sinepost.report.drawing import house_style, saved
from sinepost.report.methods import methods_section, provenance_section
from sinepost.report.sources import Sources

Files = dict[str, bytes | pd.DataFrame]

_MOST_ROWS_IN_PLACE = 120


class Report(NamedTuple):
    page: str
    figures: Files
    """By file name: each figure, its table as CSV, and `captions.csv`."""


def render_report(sources: Sources, *, pdf: bool = False) -> Report:
    """The same sources always give the same bytes."""
    sections = compose(sources)
    files = figure_files(sections, pdf=pdf)
    environment = Environment(
        loader=PackageLoader("sinepost.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"runs": _runs, "base64": lambda svg: base64.b64encode(svg).decode()}
    page = environment.get_template("report.html").render(
        title=sources.account.title,
        opening=summary.opening(sources),
        notices=summary.notices(sources),
        findings=summary.findings(sections),
        concerns=summary.concerns(sections),
        sections=sections,
        files=files,
        titles=_numbered(sections),
    )
    return Report(page, files)


def compose(sources: Sources) -> list[Section]:
    """Return the sections that have something to show. Nothing is drawn yet."""
    sections = [_tidied(section) for build in SECTIONS if (section := build(sources))]
    sections += [methods_section(sources, sections), _tidied(provenance_section(sources))]
    # Pages of rows would bury the results in print.
    long = [block for section in sections for block in section.blocks if _is_long(block)]
    sections = [
        replace(s, blocks=[Link(b.name, b.caption) if _is_long(b) else b for b in s.blocks])
        for s in sections
    ]
    sections += [Section("appendix", "Long tables", long)] if long else []
    return [*sections, _tidied(checklists_section(sources, _places(sections)))]


def figure_files(sections: Sequence[Section], *, pdf: bool = False) -> Files:
    formats = ["svg", "pdf"] if pdf else ["svg"]
    figures = [block for s in sections for block in s.blocks if isinstance(block, Figure)]
    titles = _numbered(sections)
    captions = [(titles[f.name], f.name, f.title, f.legend) for f in figures]
    files: Files = {
        "captions.csv": pd.DataFrame(captions, columns=["figure", "file", "title", "legend"])
    }
    with house_style():
        for figure in figures:
            axes = figure.draw()
            files |= {f"{figure.name}.{suffix}": saved(axes, suffix) for suffix in formats}
            files[f"{figure.name}.csv"] = figure.table
    return files


def _is_long(block: Block | None) -> TypeGuard[Table]:
    return isinstance(block, Table) and len(block) > _MOST_ROWS_IN_PLACE


def _tidied(section: Section) -> Section:
    return replace(section, blocks=[block for block in section.blocks if block])


def _numbered(sections: Sequence[Section]) -> dict[str, str]:
    """Return "Table 3" and the like, by name."""
    blocks = [block for section in sections for block in section.blocks]
    return {
        block.name: f"{kind.__name__} {place}"
        for kind in (Table, Figure)
        for place, block in enumerate((b for b in blocks if isinstance(b, kind)), start=1)
    }


def _places(sections: Sequence[Section]) -> dict[str, Link]:
    titles = _numbered(sections)
    for section in sections:
        titles[section.name] = section.heading
        titles |= {b.name: b.text for b in section.blocks if isinstance(b, Heading)}
    return {name: Link(name, title) for name, title in titles.items()}


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Group neighbouring blocks of one kind, under its name."""
    return [(kind.__name__, list(run)) for kind, run in groupby(blocks, type)]
