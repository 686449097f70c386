"""Who is in the cohort, and whether there are enough of them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sinepost.report.blocks import Block, Cell, Section, Table
from sinepost.report.sources import Sources, cohort_size
from sinepost.report.wording import (
    BLANK,
    HIDDEN,
    capital,
    counted,
    counts,
    level_name,
    number,
    percent,
    percents,
    significant,
    texts,
    whole,
)
from sinepost.validation.describe import OTHERS

_LEADING, _FURTHER, _LEVELS, _BY_CLUSTER = 6, 30, 6, 5
_SIDES = {"": "n", "_events": "events", "_non_events": "non_events"}
_CRITERIA = {
    "shrinkage": "Effects need little shrinkage",
    "optimism": "Apparent R² is little above the true one",
    "intercept": "The average risk is estimated precisely",
}


def section(sources: Sources) -> Section | None:
    blocks: list[Block | None] = []
    concerns, methods = [], {}
    if (table := sources.get("describe/characteristics")) is not None:
        variables = _most_telling(table, sources)
        leading = table.loc[table["group"].notna(), "variable"].nunique() + _LEADING
        blocks += [
            _by_outcome(
                "characteristics", "Characteristics by outcome", table, variables[:leading], sources
            ),
            _by_outcome(
                "further-characteristics",
                "Further predictors by outcome",
                table,
                variables[leading:][:_FURTHER],
                sources,
            ),
        ]
    if (clusters := sources.get("describe/clusters")) is not None and clusters[
        "cluster"
    ].count() > 1:
        blocks.append(_by_cluster(clusters.dropna(subset="cluster"), sources))
    if (size := sources.get("describe/sample_size")) is not None:
        study, needed = size.iloc[0], size["required"].max()
        blocks.append(_sample_size(size))
        parameters = counted(study["parameters"], "candidate parameter")
        methods["Sample size"] = (
            "All eligible records were used. By Riley’s criteria (BMJ 2020;368:m441), "
            f"{parameters}, an outcome rate of {percent(study['prevalence'])} and a Cox-Snell R² "
            f"of {number(study['r2'], 3)} (from {study['basis']}) call for {whole(needed)} "
            f"patients. The study has {whole(study['n'])}."
        )
        if not size["met"].all():
            concerns.append(
                f"The cohort is too small for its {parameters}: Riley’s criteria call for "
                f"{whole(needed)} patients, and it has {whole(study['n'])}."
            )
    return (
        Section("patients", "Patients", blocks, concerns=concerns, methods=methods)
        if blocks
        else None
    )


def _most_telling(table: pd.DataFrame, sources: Sources) -> list[str]:
    """Return the groups, then the final model's variables by weight, or else the most complete."""
    groups = table.loc[table["group"].notna(), "variable"]
    if (used := sources.get("model/variables")) is None:
        used = table[table["kind"] == "missing"].sort_values("n", kind="stable")
    known = set(table["variable"])
    return [name for name in dict.fromkeys([*groups, *used["variable"]]) if name in known]


def _title(rows: pd.DataFrame, sources: Sources) -> str:
    group = rows["group"].dropna()
    return capital(group.iloc[0]) if len(group) else sources.label(rows["variable"].iloc[0])


def _by_outcome(
    name: str, caption: str, table: pd.DataFrame, variables: list[str], sources: Sources
) -> Table | None:
    account, of = sources.account, table[table["variable"].isin(variables)].groupby("variable")
    rows = [row for variable in variables for row in _rows(of.get_group(variable), sources)]
    if rows and (size := cohort_size(sources)):
        n, events = size
        rows.insert(0, ["Records", *counts([n, events, n - events])])
    headings = [
        "Characteristic",
        "All",
        *(f"Patients {words}" for words in (account.events, account.non_events)),
    ]
    note = (
        f"Number of records (%), or median (quartiles). Of a predictor’s categories, only the "
        f"{_LEVELS} commonest are shown. The characteristics’ CSV file has the rest."
    )
    columns = dict(zip(headings, zip(*rows, strict=True), strict=False))
    return Table(name, caption, columns, note, folded=name != "characteristics") if rows else None


def _rows(rows: pd.DataFrame, sources: Sources) -> Iterator[list[str | Cell]]:
    yield [_title(rows, sources), "", "", ""]
    is_level = rows["kind"].isin(["level", "item"]) & rows["group"].isna()
    rare = (
        rows["n"].where(is_level).rank(method="first", ascending=False, na_option="bottom")
        > _LEVELS
    )
    for row in rows[~(is_level & rare) & (rows["n"] != 0)].to_dict("records"):
        if row["kind"] == "number":
            yield [
                Cell("median (quartiles)", indent=True),
                *(_median(row, side) for side in _SIDES),
            ]
        else:
            cells = [
                HIDDEN if pd.isna(row[n]) else f"{whole(row[n])} ({percent(row[f'share{side}'])})"
                for side, n in _SIDES.items()
            ]
            yield [Cell(level_name(row["group"], row["level"]), indent=True), *cells]


def _median(row: dict[str, Any], side: str = "") -> str:
    lower, median, upper = (row[f"{name}{side}"] for name in ("q1", "median", "q3"))
    if pd.isna(median):
        return BLANK
    return f"{significant(median)} ({significant(lower)} to {significant(upper)})"


def _by_cluster(clusters: pd.DataFrame, sources: Sources) -> Table:
    names = clusters["cluster"]
    columns = {
        capital(sources.unit): texts(names),
        "Records": counts(clusters["n"]),
        "Events": counts(clusters["events"]),
        "Rate": percents(clusters["share"]),
    }
    if (table := sources.get("describe/by_cluster")) is not None:
        for variable in _most_telling(table, sources)[:_BY_CLUSTER]:
            rows = table[table["variable"] == variable]
            title, numbers = _title(rows, sources), rows[rows["kind"] == "number"]
            levels = rows[(rows["kind"] == "level") & (rows["level"] != OTHERS)]
            if len(numbers):
                own = numbers.set_index("cluster").reindex(names).to_dict("records")
                columns[f"{title}: median (quartiles)"] = [_median(row) for row in own]
            elif len(levels):
                commonest = levels.groupby("level")["n"].sum().idxmax()
                own_share = levels[levels["level"] == commonest].set_index("cluster")["share"]
                level = level_name(title.lower(), str(commonest))
                columns[f"{title}: {level}"] = percents(own_share.reindex(names), 0)
    note = "A category is shown by its commonest value."
    caption = f"Characteristics by {sources.unit}"
    return Table("characteristics-by-cluster", caption, columns, note, folded=len(clusters) > 20)


def _sample_size(size: pd.DataFrame) -> Table:
    columns = {
        "Criterion": texts(size["criterion"].replace(_CRITERIA)),
        "Patients needed": counts(size["required"]),
        "In the study": counts(size["n"]),
        "Met": ["Yes" if met else "No" for met in size["met"].fillna(False)],
    }
    note = (
        "The criteria were made for regression. A more flexible model may need many more patients."
    )
    return Table("sample-size", "Sample size by Riley’s criteria", columns, note)
