"""How the unchanged model did, by period and by hospital."""

from functools import partial

import pandas as pd

from sinepost.report.blocks import Block, Columns, Figure, Table
from sinepost.report.forest import MOST_NAMED
from sinepost.report.measures import measure_columns
from sinepost.report.sections import update_figures as figures
from sinepost.report.sections.update_words import drift_statement, level_statement
from sinepost.report.sources import Sources
from sinepost.report.wording import capital, counts, texts

_READING = "Lines are 95% confidence intervals, and dashes mark the ideal."


def blocks(sources: Sources) -> list[Block | None]:
    drawn: list[Block | None] = [drift_statement(sources), level_statement(sources)]
    tables: list[Block | None] = []
    for name, column, noun in (
        ("periods", "period", "period"),
        ("clusters", "cluster", sources.unit),
    ):
        table = sources.get(f"update/{name}")
        if table is None or (len(table) == 1 and name == "clusters"):
            continue
        title = f"The unchanged model in each {noun}"
        if name == "periods":
            shown = figures.without_stubs(table)
            changed = _place_of_drift(sources, shown[column])
            left_out = " A period with very few episodes is only in the table."
        else:
            shown, changed = table.loc[table["n"].nlargest(MOST_NAMED).index].sort_index(), None
            left_out = f" Only the {MOST_NAMED} largest are drawn."
        legend = _READING + " The upright line is the best date for the drift." * bool(changed)
        legend += left_out * (len(shown) < len(table))
        draw = partial(figures.measures_by, shown, shown[column], changed)
        drawn.append(Figure(f"update-{name}", title, legend, draw, shown))
        cells: Columns = {
            capital(noun): texts(table[column]),
            "Episodes": counts(table["n"]),
            "Events": counts(table["events"]),
            **measure_columns(table, figures.SHOWN),
        }
        tables.append(Table(f"update-by-{column}", title, cells, folded=len(table) > 8))
    return drawn + tables


def _place_of_drift(sources: Sources, periods: pd.Series) -> float | None:
    """Each period is drawn at its middle."""
    if (drift := sources.get("update/drift")) is None:
        return None
    months = drift["month"][drift["cluster"].isna()].dropna()
    if months.empty:
        return None
    day = pd.Timestamp(months.iloc[0])
    spans = [pd.Period(name) for name in periods]
    passed = [(day - span.start_time) / (span.end_time - span.start_time) for span in spans]
    return sum(min(max(share, 0), 1) for share in passed) - 0.5
