"""The choices that made each model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.choices import FINAL, choices_by_model, is_final
from sinepost.report.drawing import ACCENT, FAINT, INK, new_axes, panels, tick_numbers
from sinepost.report.plots import add_legend, bar_plot, faint_lines
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    counted,
    counts,
    numbers,
    percent,
    significant,
    texts,
    that_apply,
    whole,
)

UNSTABLE = 0.5
"""A variable that fewer than this share of the validated models chose."""

_MOST_BARS = 25
_SIZES = {
    "training_rows": "Training records",
    "training_events": "Training events",
    "shared_patient_rows_removed": "Shared records removed",
    "shared_patient_rows_kept": "Shared records kept",
}
_SETTINGS = {
    "variables": "Variables",
    "columns": "Columns",
    "terms": "Terms",
    "rounds": "Trees",
    "max_depth": "Depth",
    "min_child_weight": "Min child weight",
    "gamma": "Gamma",
    "subsample": "Row share",
    "colsample_bytree": "Column share",
    "eta": "Eta",
    "penalty": "Penalty",
    "unit": "Log odds a point",
}


def section(sources: Sources) -> Section | None:
    figures: list[Block] = []
    tables: list[Block] = []
    concerns = []
    if (curve := sources.get("eliminate/curve")) is not None and curve["kept"].nunique() > 1:
        figures.append(_elimination(curve))
    if (profiles := sources.get("narrow/profiles")) is not None and profiles["rank"].max() > 1:
        figures.append(_narrowing(profiles))
    if (chosen := sources.get("fit/variables")) is not None and chosen["held_out"].nunique() > 2:
        stability = _stability(chosen, sources)
        if (stability["share"] < 1).any():
            weighted = f"A model counts once for each {sources.unit} that it held out."
            note = weighted * sources.held_out_in_groups
            figures.append(_stability_figure(stability, note))
            tables.append(_stability_table(stability, note))
        final = stability[stability["in_final_model"]]
        if shaky := int((final["share"] < UNSTABLE).sum()):
            concerns.append(
                f"The choice of variables is unstable: {shaky:,} of the final model’s "
                f"{len(final):,} were chosen for under half of the validated models."
            )
    if (choices := choices_by_model(sources)) is not None:
        tables += _choices(choices)
        if "separated" in choices and choices["separated"].any():
            concerns.append(
                "In at least one regression, some level’s patients all had the same outcome. A "
                "weak ridge penalty kept its coefficients finite, but they are not to be trusted."
            )
    blocks = [*figures, *tables]
    return Section("development", "How it was built", blocks, concerns=concerns) if blocks else None


def _elimination(curve: pd.DataFrame) -> Figure:
    final, others, unit = curve[is_final(curve)], curve[~is_final(curve)], curve["unit"].iloc[0]
    chosen = final[final["chosen"].astype(bool)]

    def draw() -> Axes:
        axes = new_axes(3.3)
        axes.plot(final["kept"], final["inner_c"], lw=2, label=FINAL)
        # Clusters that shared their choices have the same curve.
        distinct = others.drop_duplicates(["kept", "inner_c"])["held_out"]
        drawn = others[others["held_out"].isin(distinct)]
        faint_lines(axes, drawn, "held_out", ["kept", "inner_c"], "A validated model")
        axes.plot(chosen["kept"], chosen["inner_c"], "o", color=INK, ms=5, label="Chosen")
        axes.set(xscale="log", xlabel=f"{unit.capitalize()}s kept", ylabel="C on the inner folds")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        tick_numbers(axes.yaxis)
        steps = (1, 2, 5) if curve["kept"].max() < 300 else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=steps))
        axes.xaxis.set_minor_locator(NullLocator())
        add_legend(axes)
        return axes

    legend = (
        f"Of {counted(curve['kept'].max(), unit)}, {whole(chosen['kept'].max())} went forward to "
        "the final model, whose trees need not use them all. C on the inner folds made that "
        "choice, so it does not estimate performance."
    )
    return Figure("elimination", "Recursive elimination", legend, draw, curve)


def _narrowing(profiles: pd.DataFrame) -> Figure:
    final = profiles[is_final(profiles)].drop(columns="held_out")

    def draw() -> Axes:
        grid = panels(rows=2, columns=3, height=3.3, label="C on the inner folds")
        reach = max(np.ptp(final["inner_c"]) * 0.1, 0.002)
        for axes, (name, tried) in zip(
            grid, final.groupby("hyperparameter", sort=False), strict=False
        ):
            raced = tried["folds"] < tried["folds"].max()
            for rows, marker, size, edge, face in (
                (raced, "o", 4, FAINT, "white"),
                (~raced, "o", 2.5, ACCENT, ACCENT),
                (tried["rank"] == 1, "D", 4, INK, INK),
            ):
                axes.plot(
                    tried["value"][rows],
                    tried["inner_c"][rows],
                    marker,
                    ms=size,
                    mec=edge,
                    mfc=face,
                )
            axes.set(
                xlabel=name,
                xmargin=0.15,
                ylim=(final["inner_c"].min() - reach, final["inner_c"].max() + reach),
            )
            axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=True))
        return grid[0]

    legend = "Each was tried in turn, with earlier winners carried forward. Diamonds mark winners."
    if final["folds"].nunique() > 1:
        legend += (
            " A rival had to lead by a margin to stay in the race. A hollow point is one that left "
            "it after fewer folds, so its height does not compare exactly."
        )
    return Figure("narrowing", "Narrowing the final model’s hyperparameters", legend, draw, final)


def _stability(chosen: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    final, others = chosen[is_final(chosen)], chosen[~is_final(chosen)]
    names = pd.Index(sorted(set(chosen["variable"])))
    models = others["variable"].value_counts().reindex(names, fill_value=0).to_numpy()
    table = pd.DataFrame(
        {
            "variable": names.map(sources.label),
            "models": models,
            "share": models / others["held_out"].nunique(),
            "in_final_model": names.isin(final["variable"]),
        }
    )
    return table.sort_values(["in_final_model", "models"], ascending=False, kind="stable")


def _stability_figure(stability: pd.DataFrame, note: str) -> Figure:
    shown = stability.head(_MOST_BARS)
    labels = shown["variable"] + shown["in_final_model"].map({True: "", False: " †"})
    sentences = {
        f"Of {counted(len(stability), 'variable')} that any model chose, {len(shown):,} are "
        "shown.": len(stability) > len(shown),
        "† is not in the final model.": not shown["in_final_model"].all(),
        note: note,
        "The models share most of their training records, so new data would agree less.": True,
    }
    return Figure(
        "stability",
        "How often each variable was chosen",
        " ".join(that_apply(sentences)),
        lambda: bar_plot(list(labels), list(shown["share"]), "Validated models"),
        stability,
    )


def _stability_table(stability: pd.DataFrame, note: str) -> Table:
    columns: Columns = {
        "Variable": texts(stability["variable"]),
        "In the final model": ["Yes" if kept else "No" for kept in stability["in_final_model"]],
        "Validated models": counts(stability["models"]),
        "Share": [Cell(percent(share, 0), share=share) for share in stability["share"]],
    }
    caption = "Every variable that any model chose"
    return Table("variables-chosen", caption, columns, note, folded=True)


def _choices(choices: pd.DataFrame) -> list[Block]:
    names = {"Held out": list(choices.index)}
    sizes = {heading: counts(choices[c]) for c, heading in _SIZES.items() if c in choices}
    settings = {
        heading: [significant(value) for value in choices[column]]
        for column, heading in _SETTINGS.items()
        if column in choices
    }
    if "inner_c" in choices:
        settings["Inner C"] = numbers(choices["inner_c"], 3)
    shared = "Shared records are the other records of patients who were held out."
    fitted = (
        "Row share and column share are XGBoost’s subsample and colsample_bytree. Trees and eta "
        "are those of the model as fitted; the departures say if tuning used others."
    )
    folded = len(choices) > 4
    note = fitted if "eta" in choices else ""
    tables = [
        Table("training", "What each model was fitted to", names | sizes, shared, folded=folded),
        Table("settings", "What was chosen for each model", names | settings, note, folded=folded),
    ]
    return [table for table in tables if len(table.columns) > 1]
