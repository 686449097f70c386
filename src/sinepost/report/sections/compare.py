"""Learners and sets of predictors, compared on the same folds."""

import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.drawing import FAINT
from sinepost.report.errors import ACCURACIES
from sinepost.report.measures import MEASURES, measure_columns
from sinepost.report.plots import add_legend, interval_plot, square_axes
from sinepost.report.sections.compare_words import Entries, concerns, finding, methods
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    BLANK,
    capital,
    counts,
    estimates,
    listed,
    number,
    p_value,
    percent,
    whole,
)

_RATES = ACCURACIES | {"accuracy": "Accuracy"}
_DIFFERENCES = {
    "main": "The main model against the others",
    "learners": "Between learners",
    "sets": "What each set of predictors adds",
    "score": "Against existing scores",
}


def section(sources: Sources) -> Section | None:
    if (comparison := sources.get("compare/comparison")) is None:
        return None
    entries = Entries(comparison, sources)
    blocks = [
        _grid(entries),
        _c_figure(entries),
        _calibration_figure(entries),
        _differences(entries),
        _measures(entries),
        _thresholds(entries),
        *_sensitivity(entries),
        _sets(sources),
    ]
    return Section(
        "compare",
        "Learners and predictors compared",
        blocks,
        findings={"Learners compared": finding(entries)},
        concerns=concerns(entries),
        methods={"Comparison of learners": methods(entries)},
    )


def _grid(entries: Entries) -> Table:
    columns: Columns = {"Predictors": [capital(entries.set_name(name)) for name in entries.sets]}
    for title, own in entries.models.groupby("title", sort=False):
        columns[str(title)] = estimates(own.set_index("predictors").reindex(entries.sets), "c", 3)
    note = "Each set includes those above it. " * (len(entries.sets) > 1) + (
        "Judge two models by their paired difference, not by whether their intervals overlap."
    )
    caption = f"C statistic {entries.where}, with 95% confidence intervals"
    return Table("compare-grid", caption, columns, note)


def _c_figure(entries: Entries) -> Figure:
    groups = {
        capital(entries.set_name(name)): entries.models.query("predictors == @name")
        for name in entries.sets
    }
    labels: list[str] = []
    headings, places = [], []
    for heading, rows in [*groups.items(), ("Existing scores", entries.scores)]:
        if len(rows):
            headings.append(len(labels))
            labels += [heading, *(entries.short_name(row) for row in rows.itertuples())]
            places += [-1, *rows.index]
    values = entries.table[["c", "c_lower", "c_upper"]]
    return Figure(
        "compare-c",
        "Discrimination of each learner",
        f"C statistic {entries.where}, with 95% confidence intervals, for each set of predictors.",
        lambda: interval_plot(labels, values.reindex(places), MEASURES["c"], headings),
        entries.table[["learner", "predictors", *values]],
    )


def _calibration_figure(entries: Entries) -> Figure | None:
    if (table := entries.sources.get("compare/calibration")) is None:
        return None
    columns = ["learner", "predictors", "risk", "observed"]
    points = table.loc[table["predictors"] == entries.sets[-1], columns].dropna()
    if points.empty:
        return None

    def draw() -> Axes:
        top = min(1.08 * points[["risk", "observed"]].max(axis=None), 1)
        axes = square_axes("Predicted risk", "Observed rate", top)
        axes.plot([0, top], [0, top], color=FAINT, lw=0.8, ls="--")
        for at, (learner, own) in enumerate(points.groupby("learner", sort=False)):
            marker, label = "os^Dv"[at % 5], entries.titles[str(learner)]
            axes.plot(own["risk"], own["observed"], marker=marker, ms=3, lw=0.9, label=label)
        add_legend(axes, "upper left")
        return axes

    legend = (
        "Observed against predicted risk in up to ten groups of all held-out records, with "
        "the fullest set of predictors. The dashed line is ideal."
    )
    return Figure("compare-calibration", "Calibration of each learner", legend, draw, points)


def _differences(entries: Entries) -> Table:
    rows: list[list[str | Cell]] = []
    for between, title in _DIFFERENCES.items():
        if (pairs := entries.differences(between)).empty:
            continue
        rows.append([title, "", "", "", ""])
        rows += [
            [
                Cell(entries.name(pair.learner, pair.predictors), indent=True),
                entries.name(pair.other_learner, pair.other_predictors),
                *(difference, p_value(pair.p), whole(pair.n)),
            ]
            for pair, difference in zip(
                pairs.itertuples(), estimates(pairs, "difference", 3), strict=True
            )
        ]
    note = (
        "A difference above 0 favours the first model. Each pair is compared on the same records. "
        "P is not adjusted for the many pairs."
    )
    if entries.sources.account.optimistic:
        note += " The main model’s validation is optimistic, which favours it here."
    headings = ["Model", "Against", "Difference in C", "P", "Records"]
    columns = dict(zip(headings, zip(*rows, strict=True), strict=False))
    caption = "Paired differences in C, with 95% confidence intervals"
    return Table("compare-differences", caption, columns, note, ["Against"], folded=len(rows) > 40)


def _measures(entries: Entries) -> Table:
    table = entries.table
    columns: Columns = {
        "Model": entries.names(table),
        **measure_columns(table, ["c", "oe", "slope"]),
        "AUROC": estimates(table, "auroc", 3),
        "AUPRC": estimates(table, "auprc", 3),
        "Records": counts(table["n"]),
    }
    first = table.iloc[0]
    note = (
        f"C, O:E and the calibration slope are measured {entries.where}. AUROC and AUPRC take all "
        f"held-out records together. Chance would give an AUPRC of about "
        f"{number(first['events'] / first['n'], 3)}, the share of records with an event."
    )
    caption = "Every model’s performance, with 95% confidence intervals"
    return Table("compare-measures", caption, columns, note, folded=True)


def _thresholds(entries: Entries) -> Table | None:
    if (table := entries.sources.get("compare/thresholds")) is None:
        return None
    shown = [
        number(row.threshold, 1) if row.learner == "score" else percent(row.threshold)
        for row in table.itertuples()
    ]
    columns: Columns = {
        "Model": entries.names(table),
        "Threshold": shown,
        **{label: estimates(table, rate, 0, shares=True) for rate, label in _RATES.items()},
    }
    note = (
        "Each hold-out’s threshold was chosen in its training records, and the median is shown. "
        "Youden’s rule values sensitivity and specificity alike, which a real decision seldom does."
    )
    caption = "At Youden’s threshold, with 95% confidence intervals"
    return Table("compare-thresholds", caption, columns, note, folded=True)


def _sensitivity(entries: Entries) -> list[Block]:
    if (table := entries.sources.get("compare/sensitivity")) is None:
        return []
    main = entries.table.merge(table[["learner", "predictors"]].drop_duplicates())
    columns: Columns = {
        "Model": entries.names(main),
        "Main": estimates(main, "c", 3),
    }
    sizes, order = [], pd.MultiIndex.from_frame(main[["learner", "predictors"]])
    for analysis, own in table.groupby("analysis", sort=False):
        in_order = own.set_index(["learner", "predictors"]).reindex(order)
        columns[f"“{analysis}”"] = estimates(in_order, "c", 3)
        n, events = own[["n", "events"]].iloc[0]
        sizes.append(f"“{analysis}” has {whole(n)} held-out records and {whole(events)} events.")
    caption = "Sensitivity analyses: C statistic, with 95% confidence intervals"
    note = " ".join(["Every model was tuned and fitted afresh.", *sizes])
    return [Table("compare-sensitivity", caption, columns, note)]


def _sets(sources: Sources) -> Table | None:
    if (table := sources.get("compare/sets")) is None:
        return None

    def named(rows: pd.DataFrame) -> str:
        return listed(map(sources.label, rows["variable"]), most=80) or BLANK

    groups = list(table.groupby("predictors", sort=False))
    columns = {
        "Set": [capital(str(name)) for name, _ in groups],
        "Adds": [named(own[own["used"]]) for _, own in groups],
        "Too often missing": [named(own[~own["used"]]) for _, own in groups],
    }
    unused = table[table["predictors"].isna()]
    note = f"In no set: {named(unused)}." if len(unused) else ""
    return Table("compare-sets", "The sets of predictors", columns, note, list(columns)[1:], True)
