"""Findings as plain lines, which read as well in a log as on a terminal."""

import re
from collections.abc import Sequence

import pandas as pd

from sinepost.guidance.timing import Estimate
from sinepost.guidance.words import first_few, wrapped
from sinepost.progress import duration

ALL_HOSPITALS_UP_TO = 30
HOSPITALS_OF_MANY = 12
_NAME_WIDTH = 20
_HEADINGS = {
    "records": ("records", ""),
    "events": ("events", ""),
    "event_share": ("events%", ""),
    "missing_share": ("missing%", "of the kept predictors' values"),
    "blanked_share": ("blanked%", "of values, for being implausible"),
    "linked_share": ("linked%", "of conveyed patients"),
    "disagreeing_share": ("differ%", "of ages, sexes and hospitals in the two extracts"),
    "no_outcome_share": ("unknown%", "of linked patients' outcomes"),
    "on_blanks_share": ("on blank%", "of events, which rest on a blank field"),
    "warnings": ("!", "its warnings"),
}


def printable(text: str) -> str:
    """Spell out control characters, so that a name in a file cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def bullets(heading: str, items: Sequence[str]) -> str:
    lines = [_wrapped(item, "  - ", "    ") for item in items]
    return _section(heading, lines)


def problem_list(problems: Sequence[str]) -> str:
    """Each is left on one line, as `sinepost run` would give it."""
    return _section("Problems", [f"  - {printable(problem)}" for problem in problems])


def verdict(problems: Sequence[str], warnings: Sequence[str], *, reached_cohort: bool) -> str:
    counts = [
        f"{len(found) or 'no'} {name}{'s' * (len(found) != 1)}"
        for name, found in [("problem", problems), ("warning", warnings)]
    ]
    if not reached_cohort:
        return f"Found {counts[0]}, and stopped short of the cohort. More may show after a fix."
    return f"Found {' and '.join(counts)}." + " The study cannot run." * bool(problems)


def flow_summary(flow: pd.DataFrame) -> str:
    lines = []
    for source, steps in flow.groupby("source", sort=False):
        first, last = steps.iloc[0], steps.iloc[-1]
        lines.append(f"  {first['remaining']:>11,}  {source}: {first['step'].lower()}")
        for step in steps[steps["removed"] > 0].itertuples():
            lines.append(f"  {-step.removed:>11,}    {printable(step.step)}")
        lines.append(f"  {last['remaining']:>11,}  left")
    return _section("Flow of records", lines)


def adjustment_summary(adjustments: pd.DataFrame) -> str:
    lines = []
    for (source, reason), own in adjustments.groupby(
        ["source", adjustments["reason"].str.replace(r"^outside .*,", "implausible,", regex=True)]
    ):
        names = own.sort_values("count", ascending=False, kind="stable")["column"].tolist()
        start = f"  {own['count'].sum():>11,}  "
        text = f"{reason} ({source}: {first_few(names, 2)})"
        lines.append(_wrapped(text, start, " " * len(start)))
    return _section("Values adjusted", lines)


def cost_summary(cost: Estimate) -> str:
    remarks = {"the rest": ": reading, evaluation and the report"}
    if cost.fits and cost.memory_mb:
        remarks["main model"] = f": {cost.fits:,} fits, in {cost.memory_mb / 1000:.1f} GB of memory"
    parts = {**cost.seconds, "in all": sum(cost.seconds.values())}
    lines = [f"  {duration(parts[name]):>11}  {name}{remarks.get(name, '')}" for name in parts]
    return _section(f"Rough cost of a first run, with --cores {cost.cores}", lines)


def hospital_summary(hospitals: pd.DataFrame) -> str:
    """Show every hospital or, of many, the spread and those that need most attention."""
    table = hospitals.set_index("cluster").dropna(axis="columns", how="all")
    table = table.sort_index(key=lambda names: names.str.replace(r"^\d+$", _padded, regex=True))
    heading = "Hospitals"
    if len(table) > ALL_HOSPITALS_UP_TO:
        spread = table.quantile([0, 0.5, 1]).set_axis(["(lowest)", "(median)", "(highest)"])
        worst = table.sort_values(["warnings", "records"], ascending=False, kind="stable")
        worst = worst[worst["warnings"] > 0].head(HOSPITALS_OF_MANY)
        heading = f"Hospitals: the spread of {len(table):,}"
        heading += f", and the {len(worst)} with most warnings" if len(worst) else ""
        table = pd.concat([spread, worst])

    names = [printable(name) for name in table.index]
    names = [n if len(n) <= _NAME_WIDTH else f"{n[:8]}...{n[11 - _NAME_WIDTH :]}" for n in names]
    columns = [[name.ljust(max(map(len, names))) for name in ["", *names]]]
    for name, values in table.items():
        cells = [_HEADINGS[name][0], *(_cell(name, value) for value in values)]
        columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
    lines = [("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True)]
    key = "; ".join(": ".join(_HEADINGS[name]) for name in table if _HEADINGS[name][1])
    return _section(heading, [*lines, _wrapped(key, "  ", "  ")])


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(_NAME_WIDTH)


def _cell(column: str, value: float) -> str:
    if pd.isna(value) or (column == "warnings" and not value):
        return ""
    return f"{100 * value:.1f}" if column.endswith("_share") else f"{value:,.0f}"


def _wrapped(text: str, first: str, rest: str) -> str:
    return "\n".join(wrapped(printable(text), first, rest))


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, *lines, "", ""]) if lines else ""
