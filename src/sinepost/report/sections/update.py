"""Drift in a model, and the ways of updating it compared."""

from functools import partial

import pandas as pd

from sinepost.report.blocks import Block, Cell, Columns, Figure, Heading, Section, Table
from sinepost.report.measures import MEASURES, measure_columns
from sinepost.report.sections import update_drift
from sinepost.report.sections import update_figures as figures
from sinepost.report.sections import update_words as words
from sinepost.report.sections.flow import flow_table
from sinepost.report.sections.update_words import METHODS, month_of
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    capital,
    counts,
    estimates,
    number,
    p_value,
    percent,
    span,
    stated,
    texts,
)


def section(sources: Sources) -> Section | None:
    if (summaries := sources.get("update/summary")) is None:
        return None
    summary, comparison = summaries.iloc[0], sources.get("update/comparison")
    blocks = [
        _opening(sources, summary),
        Heading("Has calibration drifted?"),
        *update_drift.blocks(sources),
        Heading("Ways of updating, on later patients"),
        words.comparison_statement(comparison),
        *([] if comparison is None else _compared(sources, comparison, summary)),
        Heading("The updated models"),
        "Their coefficients are not in the release." if sources.account.release else None,
        _coefficients(sources),
        _paths(sources),
        _validation(sources),
        flow_table("update-flow", "Episodes that were learnt", sources.get("update/flow")),
    ]
    which = f"This is for “{summary['model']}”, not the main model. " * sources.fitted
    findings = {
        "Drift": which + words.drift_statement(sources),
        "Updating": words.comparison_statement(comparison),
    }
    return Section(
        "update",
        "Drift and updating",
        blocks,
        findings={heading: finding for heading, finding in findings.items() if finding},
        concerns=words.concerns(sources, summary),
        methods={"Drift and updating": words.methods(sources, summary)},
    )


def _opening(sources: Sources, summary: pd.Series) -> str:
    kept = METHODS[sources.account.analyses["update"]["keep"]].lower()
    opening = f"The model is “{summary['model']}”."
    if pd.notna(summary["continued_from"]):
        opening += f" It had learnt through {month_of(summary['continued_from'])}."
    if pd.isna(summary["first_day"]):
        return f"{opening} No episode here is new to it, so it is unchanged."
    return (
        f"{opening} The new episodes run from {month_of(summary['first_day'])} to "
        f"{month_of(summary['learnt_through'])}. The model file that was kept is the {kept} one."
    )


def _compared(sources: Sources, comparison: pd.DataFrame, summary: pd.Series) -> list[Block | None]:
    names = {"Method": _names(comparison)}
    caption = f"Each method on the same episodes, from {month_of(summary['compare_from'])}"
    differences: Columns = {
        "Change in Brier score": estimates(comparison[1:], "brier_difference", 4),
        "Change in C": estimates(comparison[1:], "c_difference", 3),
        "P (DeLong)": [p_value(p) for p in comparison["delong_p"][1:]],
    }
    note = (
        "A lower Brier score is better. A new intercept or slope reorders patients only between "
        "updates, so DeLong’s test is not given."
    )
    blocks: list[Block | None] = [
        Table("update-methods", caption, {**names, **measure_columns(comparison, figures.SHOWN)}),
        Table(
            "update-differences",
            "Paired differences from no change",
            {"Method": _names(comparison[1:]), **differences},
            note,
        ),
    ]
    for name, title, legend, draw in (
        (
            "tracking",
            "O:E of each method through time",
            "Each patient was predicted before being learnt. 1 is ideal.",
            figures.tracking,
        ),
        (
            "calibration",
            "Calibration of each method",
            "Groups of patients by risk, on square-root scales. Upright lines are 95% intervals.",
            figures.calibration,
        ),
        (
            "net_benefit",
            "Net benefit against no change",
            "Events found, net of false alarms. The band is the dynamic method’s 95% interval.",
            figures.net_benefit,
        ),
    ):
        table = sources.get(f"update/{name}")
        if table is not None and ("hidden" not in table or not table["hidden"].all()):
            anchor = f"update-{name.replace('_', '-')}"
            blocks.append(Figure(anchor, title, legend, partial(draw, table), table))
    return [*blocks, _net_benefit(sources), *_reclassification(sources)]


def _net_benefit(sources: Sources) -> Table | None:
    if (table := sources.get("update/net_benefit")) is None:
        return None
    columns = {"Threshold": [stated(at) for at in table["threshold"].unique()]}
    for method, own in table.groupby("method", sort=False):
        columns[METHODS[str(method)]] = [number(1000 * x, 1) for x in own["net_benefit"]]
    note = "Net counts of events were rounded for release." if sources.account.release else ""
    return Table("update-benefit", "Net benefit per 1,000 episodes", columns, note, folded=True)


def _reclassification(sources: Sources) -> list[Table]:
    if (table := sources.get("update/reclassification")) is None:
        return []
    table = table.assign(non_events=table["n"] - table["events"])
    methods = table[table["method"] != "unchanged"].groupby("method", sort=False)
    moved = {"Method": [METHODS[str(method)] for method, _ in methods]}
    for outcome, noun in (("events", "Events"), ("non_events", "Non-events")):
        for way, sign in (("up", 1), ("down", -1)):
            totals = [own[outcome][own["steps"] * sign > 0].sum(skipna=False) for _, own in methods]
            moved[f"{noun} {way}"] = counts(totals)
    kept = sources.account.analyses["update"]["keep"]
    own = table[table["method"] == kept]
    cells: Columns = {
        "Group before": [capital(band) for band in own["from_band"]],
        "Group after": [capital(band) for band in own["to_band"]],
        "Episodes": counts(own["n"]),
        "Events": counts(own["events"]),
        "Observed risk": [
            Cell(percent(row.observed), span(row.lower, row.upper, 1, shares=True))
            for row in own.itertuples()
        ],
    }
    caption = f"Observed risk of those whom the {METHODS[kept].lower()} method moves or leaves"
    return [
        Table("update-moved", "Episodes that change risk group, by outcome", moved),
        Table("update-groups", caption, cells, words=["Group after"], folded=False),
    ]


def _coefficients(sources: Sources) -> Table | None:
    if (table := sources.get("update/coefficients")) is None:
        return None
    labels = _term_labels(table, sources)
    columns: Columns = {"Term": list(labels.values())}
    for method, own in table.groupby("method", sort=False):
        rows = own.drop_duplicates("term").set_index("term").reindex(list(labels))
        columns[METHODS[str(method)]] = estimates(rows, "estimate", 3)
    note = (
        "From all the episodes. Static updates have the bootstrap’s 95% intervals, and the dynamic "
        "one its posterior’s."
    )
    return Table("update-coefficients", "Coefficients, on the log odds", columns, note)


def _paths(sources: Sources) -> Figure | None:
    if (table := sources.get("update/paths")) is None:
        return None
    table = table[table["method"] == "dynamic"]
    terms = table["term"].unique()
    table = table[table["term"].isin(terms[: figures.MOST_PATHS])]
    if table["month"].nunique() < 2:
        return None
    legend = "The coefficients in use, with 95% posterior intervals. Dashes mark where each began."
    if len(terms) > figures.MOST_PATHS:
        legend += f" These are the first {figures.MOST_PATHS} of {len(terms)}."
    draw = partial(figures.paths, table, _term_labels(table, sources))
    return Figure("update-paths", "Dynamic coefficients through time", legend, draw, table)


def _validation(sources: Sources) -> Table | None:
    table = sources.get("update/validation")
    if table is None or not table["resamples"].any():
        return None
    columns: Columns = {"Method": _names(table.drop_duplicates("method"))}
    for name, own in table.groupby("measure", sort=False):
        columns[MEASURES[str(name)].label] = [
            Cell(number(row.corrected, 3), f"apparent {number(row.apparent, 3)}")
            for row in own.itertuples()
        ]
    note = "This corrects for overfitting, not for drift. The later patients are the sterner test."
    return Table("update-bootstrap", "Static updates, corrected by the bootstrap", columns, note)


def _names(table: pd.DataFrame) -> list[str]:
    return [METHODS[method] for method in table["method"]]


def _term_labels(table: pd.DataFrame, sources: Sources) -> dict[str, str]:
    return {
        term: term.replace(variable, sources.label(variable), 1) if variable else capital(term)
        for term, variable in zip(table["term"], texts(table["variable"]), strict=True)
    }
