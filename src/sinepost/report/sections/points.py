"""The points score: its card, how it did on held-out patients, and what it gives up."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sinepost.report import wording as w
from sinepost.report.blocks import Columns, Figure, Section, Table
from sinepost.report.drawing import ACCENT, INK, new_axes, tick_numbers
from sinepost.report.forest import MOST_NAMED
from sinepost.report.measures import MEASURES, Measure
from sinepost.report.plots import add_legend, interval_plot
from sinepost.report.sections import points_tables as tables
from sinepost.report.sections.performance import measure_cells, prediction_cells
from sinepost.report.sources import Sources
from sinepost.report.verdicts import NEAR_ONE
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.study.points import Points

_MAIN = {"xgboost": "XGBoost", "logistic": "the main regression", "lasso": "the lasso"}
_SELECTION = {
    "stepwise": "Starting from none, whole items were added or dropped one at a time by {}",
    "forward": "Whole items were added one at a time by {}",
    "backward": "Starting from all, whole items were dropped one at a time by {}",
    "lasso": "Items were taken in the order that they entered the lasso’s path, as far as the "
    "best {} of a refit without the penalty",
}
_NOTABLE_LOSS = 0.02
_NOTABLE_MISFIT = 0.03


def section(sources: Sources) -> Section | None:
    if "points" not in sources.account.analyses:
        return None
    settings = Points.model_validate(sources.account.analyses["points"])
    summary = sources.get("points/summary")
    facts = None if summary is None else summary.iloc[0]
    finding = _finding(sources, facts)
    return Section(
        "points",
        "A points score",
        [
            "The card is a model, and is not in the release." if sources.account.release else None,
            tables.points(sources, settings),
            _performance(sources),
            _losses(sources),
            _hosmer_lemeshow(facts),
            _risk_figure(sources),
            _loss_figure(sources),
            tables.bands(sources),
            _youden(sources),
            tables.cut_offs(sources),
            tables.stability(sources),
        ],
        findings={"Would a points card do?": finding} if finding else {},
        concerns=_concerns(sources, facts),
        methods={"Points score": _methods(sources, settings, facts)},
    )


def _main_name(sources: Sources) -> str:
    return _MAIN.get(sources.account.model or "", "the main model")


def _main_loss(sources: Sources) -> pd.Series | None:
    losses = sources.get("points/losses")
    found = (
        None if losses is None else losses[losses["against"] == "main"].dropna(subset="estimate")
    )
    return None if found is None or found.empty else found.iloc[0]


def _finding(sources: Sources, facts: pd.Series | None) -> str:
    pooled = sources.pooled("points/pooled")
    if pooled is None or facts is None or pd.isna(pooled.loc["c", "estimate"]):
        return ""
    c = w.pooled_interval(pooled.loc["c"], 3)
    words = (
        f"A card of {w.counted(facts['items'], 'item')}, added up in whole points, had a C "
        f"statistic of {c} among patients that it was not derived from."
    )
    if (loss := _main_loss(sources)) is not None:
        gap, lower, upper = loss[["estimate", "lower", "upper"]]
        way, lower, upper = ("lower", -upper, -lower) if gap < 0 else ("higher", lower, upper)
        words += (
            f" On the same patients, the C of {_main_name(sources)} was {way} by "
            f"{w.with_interval(abs(gap), lower, upper, 3)}."
        )
    return words


def _concerns(sources: Sources, facts: pd.Series | None) -> list[str]:
    loss, stability = _main_loss(sources), sources.get("points/stability")
    unsteady = []
    if stability is not None:
        rare = stability["on_card"] & (2 * stability["chosen"] < stability["hold_outs"])
        unsteady = [sources.label(name) for name in stability.loc[rare, "variable"]]
    misjudged = []
    if (bands := sources.get("points/bands")) is not None:
        nearest = bands["mean_risk"].clip(bands["observed_lower"], bands["observed_upper"])
        misjudged = [
            f"{w.percent(row.observed, 0)} where it gave {w.percent(row.mean_risk, 0)}"
            for row in bands[(nearest - bands["mean_risk"]).abs() > _NOTABLE_MISFIT].itertuples()
        ]
    pooled = sources.pooled("points/pooled")
    slope = None if pooled is None else pooled.loc["slope"]
    overfitted = slope is not None and slope["estimate"] < NEAR_ONE[0] and slope["upper"] < 1
    return w.that_apply(
        {
            "No predictor earned a point, so the card gives everyone the same risk.": (
                facts is not None and facts["items"] == 0
            ),
            f"The points card ranks patients clearly less well than {_main_name(sources)}.": (
                loss is not None and loss["estimate"] > _NOTABLE_LOSS and loss["lower"] > 0
            ),
            f"The points card asks for {w.listed(unsteady)}, which most of the cards that were "
            "validated did not.": unsteady,
            "The points card misjudges some bands of risk: the rate among held-out patients was "
            f"{w.listed(misjudged)}.": misjudged,
            "The points card’s highest and lowest risks are too extreme, as its calibration slope "
            "shows. A shorter card (points.criterion: bic) may do better.": overfitted,
            "An answer on the points card had no events, or only events, so the size of its "
            "points is uncertain.": facts is not None and facts.get("separated"),
        }
    )


def _performance(sources: Sources) -> Table | None:
    if (pooled := sources.pooled("points/pooled")) is None:
        return None
    pooled = pooled.reindex(["c", "oe", "slope"])
    columns: Columns = {
        "Measure": [MEASURES[name].label for name in pooled.index],
        "Estimate (95% CI)": measure_cells(pooled),
    }
    if pooled["pi_lower"].notna().any():
        columns[f"At a new {sources.unit} (95% PI)"] = prediction_cells(pooled)
    return Table("points-performance", "Held-out performance of the rounded score", columns)


def _losses(sources: Sources) -> Table | None:
    if (losses := sources.get("points/losses")) is None:
        return None
    names = {"unrounded": "Its regression, unrounded", "main": w.capital(_main_name(sources))}
    return Table(
        "points-losses",
        "What the score loses",
        {
            "Against": [names[name] for name in losses["against"]],
            "Loss of C (95% CI)": w.estimates(losses, "estimate", 3),
        },
        note=f"The other model’s C less the score’s, on the same held-out patients and within "
        f"each {sources.unit}. Below 0, the score did better.",
    )


def _hosmer_lemeshow(facts: pd.Series | None) -> str:
    if facts is None or pd.isna(p := facts["hosmer_lemeshow_p"]):
        return ""
    return (
        f"The Hosmer-Lemeshow statistic of the held-out risks was "
        f"{w.number(facts['hosmer_lemeshow'], 1)} on {w.whole(facts['hosmer_lemeshow_df'])} "
        f"degrees of freedom (P{'=' * int(p >= 0.001)}{w.p_value(p)}). In a large cohort it "
        "detects misfit too small to matter, and with few events it is unreliable, so judge "
        "calibration by the observed rates."
    )


def _youden(sources: Sources) -> str:
    if (youden := sources.get("points/youden")) is None:
        return ""
    score, *rates = youden.iloc[0].reindex(["score", "sensitivity", "specificity"])
    tested = (
        "With each held-out card’s cut-off chosen in its own training rows, sensitivity was "
        f"{w.percent(rates[0])} and specificity {w.percent(rates[1])}. "
    )
    return (
        f"Youden’s index puts the cut-off at a total of {w.number(score, 0)} or more. "
        f"{tested if pd.notna(rates).all() else ''}"
        "The index ignores what each error costs, so it is no guide to a safe cut-off."
    )


def _risk_figure(sources: Sources) -> Figure | None:
    if (scores := sources.get("points/scores")) is None:
        return None

    def draw() -> Axes:
        axes, total = new_axes(3.2), scores.get("mean_score", scores["score"])
        axes.plot(scores["score"], scores["risk"], color=ACCENT, label="On the card")
        axes.vlines(total, scores["observed_lower"], scores["observed_upper"], INK, lw=0.6)
        axes.plot(total, scores["observed"], "o", color=INK, ms=2.5, label="Observed, held out")
        axes.set(xlabel="Total points", ylabel="Risk", ylim=(0, min(axes.get_ylim()[1], 1.01)))
        tick_numbers(axes.xaxis)
        tick_numbers(axes.yaxis, shares=True)
        add_legend(axes, "upper left")
        return axes

    legend = (
        "The line is the final card’s risk. Dots are the share of held-out patients with "
        f"{sources.account.outcome}, with 95% intervals. Each patient is counted at the total "
        "whose risk is nearest to that from their own held-out card."
    )
    return Figure("points-risk", "Risk by total", legend, draw, scores)


def _loss_figure(sources: Sources) -> Figure | None:
    each, pooled = sources.get("points/losses_by_cluster"), _main_loss(sources)
    if each is None or pooled is None:
        return None
    each = each[each["against"] == "main"].dropna(subset="estimate")
    if not 1 < len(each) <= MOST_NAMED:
        return None
    margin = NORMAL_QUANTILE * each["se"].replace(0, np.nan)
    table = each.assign(lower=each["estimate"] - margin, upper=each["estimate"] + margin)
    table = table[["cluster", "estimate", "lower", "upper"]].reset_index(drop=True)
    table.loc[len(table)] = ["Pooled", *pooled[["estimate", "lower", "upper"]]]
    return Figure(
        "points-loss",
        f"The score against {_main_name(sources)}",
        f"The C of {_main_name(sources)} less the score’s in each held-out {sources.unit}, with "
        "95% intervals by DeLong’s paired method. Right of the line, the score did worse.",
        lambda: interval_plot(
            table["cluster"].tolist(), table.iloc[:, 1:], Measure("Loss of C", ideal=0)
        ),
        table,
    )


def _methods(sources: Sources, settings: Points, facts: pd.Series | None) -> str:
    given = f" Those of {w.listed(map(sources.label, settings.bands))} were set beforehand."
    chosen = "Every item was used"
    if settings.selection != "none":
        chosen = _SELECTION[settings.selection].format(settings.criterion.upper())
        chosen += f", to at most {settings.max_items}"
    if settings.always:
        chosen += f", always with {w.listed(map(sources.label, settings.always))}"
    repeated = f"without each held-out {sources.unit}"
    if facts is not None and facts["hold_outs"] == 1:
        repeated = "without the test set"
    return (
        f"Numbers were cut into at most {settings.max_bands} bands, at the round edges with the "
        f"best BIC.{given if settings.bands else ''} Categories kept their "
        f"{settings.max_levels} commonest levels. Missing values had a level of their own, and "
        f"every level needed {settings.min_level_rows} training rows. {chosen}. The logistic "
        "regression, with Firth’s penalty if the outcomes were separated, gave a point for each "
        f"{settings.unit:g} of log odds, rounded to a whole number. A second regression, on the "
        f"total, gave its risk. All of this was repeated {repeated}, and it is those rounded "
        "scores that were validated. The final card was derived from every row."
    )
