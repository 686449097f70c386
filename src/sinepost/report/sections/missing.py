"""What was not recorded, and where."""

import pandas as pd

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.measures import Measure
from sinepost.report.plots import interval_plot
from sinepost.report.sources import Sources
from sinepost.report.wording import capital, counted, counts, listed, percent, texts, whole

_MOST_ROWS = 20
_FEWEST_RECORDS = 100
"""In a smaller cluster, a field can be empty by chance."""


def section(sources: Sources) -> Section | None:
    decisions, by_cluster = (
        sources.get("missingness/decisions"),
        sources.get("describe/missingness"),
    )
    blocks: list[Block | None] = []
    concerns = []
    if decisions is not None:
        kept = decisions[decisions["kept"].astype(bool)]
        blocks += [
            f"Of {counted(len(decisions), 'candidate variable')}, {len(kept):,} were complete "
            f"enough to use, as {counted(kept['columns'].sum(), 'column')}.",
            _kept(kept, sources),
            _dropped(decisions.drop(kept.index), sources),
        ]
    if by_cluster is not None:
        if decisions is not None:
            by_cluster = by_cluster[by_cluster["variable"].isin(kept["variable"])]
        blocks.insert(1, _figure(by_cluster, sources))
        never = by_cluster[by_cluster["never_recorded"] & (by_cluster["n"] >= _FEWEST_RECORDS)]
        blocks.append(_never_recorded(never, sources))
        used = sources.get("model/variables")
        if used is not None and len(gaps := never[never["variable"].isin(used["variable"])]):
            concerns.append(
                f"The model uses {listed(map(sources.label, gaps['variable'].unique()), 4)}, which "
                f"{counted(gaps['cluster'].nunique(), sources.unit)} never recorded."
            )
    blocks.append(_adjustments(sources))
    return Section("missing", "Missing values", blocks, concerns=concerns) if any(blocks) else None


def _kept(kept: pd.DataFrame, sources: Sources) -> Table:
    kept = kept.sort_values("missing_share", ascending=False, kind="stable")
    columns: Columns = {
        "Variable": texts(kept["variable"].map(sources.label)),
        "Kind": texts(kept["kind"]),
        "Columns": counts(kept["columns"]),
        "Missing": [
            Cell(
                percent(missing),
                f"{percent(blank)} blank, read as none" if blank > missing else "",
                missing,
            )
            for missing, blank in zip(kept["missing_share"], kept["blank_share"], strict=True)
        ],
    }
    return Table(
        "candidates", "The candidate variables that were kept", columns, words=["Kind"], folded=True
    )


def _dropped(dropped: pd.DataFrame, sources: Sources) -> Table:
    """There may be hundreds, so they are listed by the tenth."""
    tenths = (10 * dropped["missing_share"]).clip(upper=9).fillna(10).astype(int)
    bands = dropped["variable"].map(sources.label).groupby(tenths)
    columns: Columns = {
        "Missing": [
            f"{10 * tenth}% to {10 * tenth + 10}%" if tenth < 10 else "Hidden" for tenth, _ in bands
        ],
        "Number": [whole(len(names)) for _, names in bands],
        "Variables": [", ".join(names) for _, names in bands],
    }
    return Table(
        "dropped",
        "The candidate variables that were dropped",
        columns,
        words=["Variables"],
        folded=True,
    )


def _figure(by_cluster: pd.DataFrame, sources: Sources) -> Figure | None:
    shown = by_cluster.dropna(subset="missing").groupby("variable")
    large = by_cluster[by_cluster["n"] >= _FEWEST_RECORDS].groupby("variable")["share"]
    table = pd.DataFrame(
        {
            "share": shown["missing"].sum() / shown["n"].sum(),
            "lowest": large.min(),
            "highest": large.max(),
        }
    )
    table = table[table["share"] > 0].nlargest(_MOST_ROWS, "share")
    legend = "The variables that were most often missing, other than any that were dropped."
    if (table["highest"] > table["lowest"]).any():
        legend += (
            f" A line runs from the lowest share at any {sources.unit} with {_FEWEST_RECORDS} or "
            "more records to the highest."
        )
    labels, measure = (
        list(table.index.map(sources.label)),
        Measure("Records with no value", widest=(0, 1), ideal=0, share=True),
    )
    figure = Figure(
        "missingness",
        "Missing values",
        legend,
        lambda: interval_plot(labels, table, measure),
        table.reset_index(),
    )
    return figure if len(table) else None


def _never_recorded(never: pd.DataFrame, sources: Sources) -> Table:
    fields = never["variable"].map(sources.label).groupby(never["cluster"], sort=False)
    columns: Columns = {
        capital(sources.unit): [name for name, _ in fields],
        "Variables": [", ".join(names) for _, names in fields],
    }
    caption = f"Variables never recorded at a {sources.unit} with {_FEWEST_RECORDS} or more records"
    return Table("never-recorded", caption, columns, words=["Variables"], folded=True)


def _adjustments(sources: Sources) -> Table | None:
    tables = [sources.get(f"{stage}/adjustments") for stage in ("ingest", "cohort")]
    if all(table is None for table in tables):
        return None
    adjustments = pd.concat(tables)
    columns: Columns = {
        "Column": texts(adjustments["column"]),
        "Source": texts(adjustments["source"]),
        "Reason": texts(adjustments["reason"]),
        "Values": counts(adjustments["count"]),
    }
    caption = "Values that were blanked or interpreted on reading"
    return Table("adjustments", caption, columns, words=["Source", "Reason"], folded=True)
