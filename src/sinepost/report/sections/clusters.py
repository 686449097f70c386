"""How the main model did in each cluster, and why that may vary."""

import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Cell, Columns, Figure, Section, Table
from sinepost.report.drawing import ACCENT, FAINT, new_axes, tick_numbers
from sinepost.report.forest import MOST_NAMED, forest, is_representative
from sinepost.report.measures import MEASURES, measure_columns
from sinepost.report.sections.performance import measure_cells, prediction_cells
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    capital,
    counted,
    counts,
    listed,
    number,
    span,
    texts,
    that_apply,
)
from sinepost.validation.pool import ENOUGH_EVENTS

_FEATURES = {"mean_risk": "Mean risk", "spread": "Spread of risk", "n": "Size"}


def section(sources: Sources) -> Section | None:
    performance, pooled = sources.get("evaluate/performance"), sources.pooled("pool/pooled")
    if performance is None or pooled is None or not sources.by_cluster:
        return None
    unit, total = sources.unit, len(performance)
    forests = [
        forest(name, measure, performance, pooled.loc[name], unit)
        for name, measure in MEASURES.items()
        if name in pooled.index and is_representative(performance[name])
    ]
    events, others = performance["events"], performance["n"] - performance["events"]
    # A hidden count is nearly always a small one.
    small = total - int(((events >= ENOUGH_EVENTS) & (others >= ENOUGH_EVENTS)).sum())
    no_c, no_slope = performance[["c", "slope"]].isna().sum()
    gaps = f"Of {counted(total, unit)}, C is blank for {no_c:,} and the slope for {no_slope:,}."
    if len(forests) < len(MEASURES):
        gaps += " A measure that is blank for most is not drawn, since the rest are not typical."
    blocks = [
        gaps if no_c or no_slope else "",
        *forests,
        _case_mix(performance, sources),
        _each(performance, unit),
        _without_small(pooled, small, sources),
        _heterogeneity(sources),
    ]
    concerns = {
        f"Most of the {counted(total, unit)} had under {ENOUGH_EVENTS} patients with the outcome, "
        "or without it. Their own results are too noisy to rank them by.": 2 * small > total,
    }
    methods = {"Pooling": _pooling(pooled, sources)}
    return Section("clusters", f"By {unit}", blocks, concerns=that_apply(concerns), methods=methods)


def _each(performance: pd.DataFrame, unit: str) -> Table:
    # A note's list of measures only repeats the dashes in its row.
    notes = performance.get("note", pd.Series("", performance.index)).astype("str")
    reasons = notes.str.replace(r" \([a-z_, ]+\)|not estimable: ", "", regex=True)
    columns: Columns = {
        capital(unit): list(map(Cell, texts(performance["cluster"]), texts(reasons))),
        "Records": counts(performance["n"]),
        "Events": counts(performance["events"]),
        **measure_columns(performance, MEASURES),
    }
    caption = f"Performance in each {unit}, with 95% confidence intervals"
    note = "A dash is a measure with no estimate. The reason is under the name."
    return Table("by-cluster", caption, columns, note if any(texts(reasons)) else "", folded=True)


def _without_small(pooled: pd.DataFrame, small: int, sources: Sources) -> Table | str:
    unit, large = sources.unit, sources.pooled("pool/without_small")
    if not small:
        return f"Every {unit} had at least {ENOUGH_EVENTS} events, so none is left out as small."
    if large is None:
        return (
            f"No {unit} is shown to have {ENOUGH_EVENTS} events, so pooling was not repeated."
            if small == sources.tested_clusters
            else ""
        )
    large = large.reindex(list(MEASURES))
    columns: Columns = {
        "Measure": [MEASURES[name].label for name in large.index],
        f"All {unit}s": measure_cells(pooled.reindex(large.index)),
        "Without the small": measure_cells(large),
        f"Large {unit}s": counts(large["clusters"]),
    }
    if sources.speaks_of_new_clusters:
        columns[f"New large {unit}"] = prediction_cells(large)
    note = (
        f"Choosing {unit}s by their events favours those with more than expected, which raises O:E."
    )
    caption = f"Pooled again without the {unit}s with under {ENOUGH_EVENTS} events"
    return Table("without-small", caption, columns, note)


def _case_mix(performance: pd.DataFrame, sources: Sources) -> Figure | None:
    case_mix = sources.get("evaluate/case_mix")
    if case_mix is None or not is_representative(performance["c"]):
        return None
    points = case_mix[["cluster", "spread"]].merge(
        performance[["cluster", "c", "c_lower", "c_upper"]]
    )
    points = points.dropna(subset=["spread", "c"])

    def draw() -> Axes:
        axes, crowded = new_axes(3.7), len(points) > MOST_NAMED
        if not crowded:
            lower, upper = points[["c_lower", "c_upper"]].clip(0, 1).to_numpy(float).T
            axes.vlines(points["spread"], lower, upper, FAINT, lw=0.8)
        axes.plot(points["spread"], points["c"], "o", color=ACCENT, ms=2.5 if crowded else 4)
        axes.set(xlabel="Spread of risk (SD of the log odds)", ylabel=MEASURES["c"].label)
        tick_numbers(axes.xaxis)
        tick_numbers(axes.yaxis)
        return axes

    legend = (
        f"Each point is one {sources.unit}. Where patients differ more from one another, the same "
        "model tends to get a higher C."
    )
    return (
        Figure("case-mix", "C against case mix", legend, draw, points) if len(points) > 2 else None
    )


def _heterogeneity(sources: Sources) -> Table | None:
    if (table := sources.get("pool/heterogeneity")) is None:
        return None
    table = table.set_index(["measure", "feature"])
    scales = table["scale"].groupby("measure", sort=False).first()
    columns: Columns = {
        "Measure": [Cell(MEASURES[m].label, f"{scale} scale") for m, scale in scales.items()]
    }
    for feature, heading in _FEATURES.items():
        rows = table.reindex([(measure, feature) for measure in scales.index]).itertuples()
        columns[heading] = [Cell(number(r.change, 3), span(r.lower, r.upper, 3)) for r in rows]
    caption = f"Change in each measure for one standard deviation of {sources.unit}s’ features"
    note = (
        "By meta-regression on one feature at a time, with 95% confidence intervals. This is "
        "exploratory: of nine intervals, one may well miss 0 by chance."
    )
    return Table("heterogeneity", caption, columns, note)


def _pooling(pooled: pd.DataFrame, sources: Sources) -> str:
    unit = sources.unit
    stages = pooled["method"].astype("str").str[:3] if "method" in pooled else pd.Series()
    named = {
        stage: listed(
            (MEASURES[m].label for m in stages.index[stages == stage] if m in MEASURES), 9
        )
        for stage in ("one", "two")
    }
    subject = named if all(named.values()) else dict.fromkeys(named, "The measures")
    sentences = {
        f"{subject['two']} were pooled in two stages, by random-effects meta-analysis (REML) of "
        f"each {unit}’s estimate: C and the Brier score on the logit scale, and O:E on the log "
        "scale, which gives a weighted geometric mean. Intervals are Hartung-Knapp’s, never "
        "narrower than the ordinary ones.": named["two"],
        f"{subject['one']} were pooled in one stage, because two stages are biased when some "
        f"{unit}s are small: O:E as the mean of their ratios, weighted by precision under a "
        "Poisson-normal model; the intercept and slope by random-effects logistic regression; and "
        "the rest as weighted means, all with cluster-robust errors.": named["one"],
        f"The pooled C compares patients within a {unit}, and the pooled O:E is not all the "
        "observed events over all the expected.": True,
        f"Prediction intervals use t on at most k − 2 degrees of freedom, for k {unit}s.": (
            sources.speaks_of_new_clusters
        ),
        f"Small {unit}s can put τ² at zero when it is not, so in one stage those intervals use the "
        "mean of the values that the data allow, and can be wide where τ² is 0.": (
            sources.speaks_of_new_clusters and named["one"]
        ),
        "The models share most of their training records, so all pooled intervals are "
        "approximate.": sources.fitted and not sources.has_test_set,
    }
    return " ".join(that_apply(sentences))
