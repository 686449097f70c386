"""What would follow from acting on the risks."""

from functools import partial
from math import inf

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.drawing import INK, new_axes, tick_numbers
from sinepost.report.errors import COMPANION, RATES, capped_rate, meaning, rate_measure
from sinepost.report.forest import forest, is_representative
from sinepost.report.plots import add_legend
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    BLANK,
    capital,
    counts,
    estimates,
    numbers,
    percent,
    pooled_interval,
    prediction,
    stated,
    text,
    texts,
    that_apply,
)

FEW_FLAGGED = 0.01
CLEARLY_OVER = 1.25
"""Times the cap. A threshold set to meet a cap exactly is a little over it half the time."""

_ROUND_THRESHOLDS = np.array([1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90]) / 100


def section(sources: Sources) -> Section | None:
    blocks: list[Block] = []
    findings, concerns, methods = {}, [], []
    if (pooled := sources.pooled("pool/errors")) is not None:
        pooled = pooled.reindex(list(RATES))
        blocks += [_capped(pooled, sources), *_by_cluster(pooled, sources)]
        findings["Acting on it"] = _finding(pooled, sources)
        concerns = _concerns(pooled, sources)
        methods.append(
            f"A threshold was chosen to keep the share {meaning(capped_rate(sources), sources)} "
            f"to {stated(sources.account.decision.cap)}. Each model had its own, learnt from "
            "out-of-fold predictions within its training records, and its errors were then "
            "counted on held-out records."
            if sources.fitted
            else "The threshold was the model’s own, and was not chosen on these records."
        )
    if (thresholds := sources.get("evaluate/thresholds")) is not None:
        thresholds = _in_use(thresholds)
        directions = [False, True] if sources.account.danger == "false_positive" else [False]
        if len(thresholds) > 1:
            blocks += [_decision_curve(thresholds, reverse, sources) for reverse in directions]
        blocks.append(_threshold_table(thresholds, sources))
        methods.append(
            "A patient is flagged when their risk is at or above a threshold. Net benefit is "
            "Vickers and Elkin’s (Med Decis Making 2006;26:565), over all tested records."
        )
    if not blocks:
        return None
    return Section(
        "decisions", "Decisions", blocks, findings, concerns, {"Thresholds": " ".join(methods)}
    )


def _finding(pooled: pd.DataFrame, sources: Sources) -> str:
    rate, account = capped_rate(sources), sources.account
    capped, beside = pooled.loc[rate], pooled.loc[COMPANION[rate]]
    error = pooled_interval(capped, 1, shares=True)
    elsewhere = prediction(capped, 1, shares=True)
    against = f", against a cap of {stated(account.decision.cap)}" if account.decision.cap else ""
    # Where the study does not say which error matters, neither is left out.
    missed = (
        ""
        if account.danger
        else (
            f" The share {meaning('false_negative_rate', sources)} was "
            f"{percent(pooled['estimate']['false_negative_rate'])}."
        )
    )
    return (
        f"At its threshold the model flagged {percent(pooled['estimate']['flagged_share'])} of "
        f"patients as at high risk of {account.outcome}. The share {meaning(rate, sources)} was "
        f"{error}{against}{elsewhere and f'; at a new {sources.unit}, expect {elsewhere}'}. The "
        f"share {meaning(COMPANION[rate], sources)} was {percent(beside['estimate'])}.{missed}"
    )


def _concerns(pooled: pd.DataFrame, sources: Sources) -> list[str]:
    rate, cap = capped_rate(sources), sources.account.decision.cap or inf
    capped, estimate = pooled.loc[rate], pooled["estimate"]
    broken = capped["lower"] > cap or capped["estimate"] > CLEARLY_OVER * cap
    fragile = not broken and capped["pi_upper"] > CLEARLY_OVER * cap
    the_cap, share = f"The cap of {stated(cap)}", f"the share {meaning(rate, sources)}"
    return that_apply(
        {
            f"{the_cap} was exceeded: {share} was {percent(capped['estimate'])}.": broken,
            f"{the_cap} may not hold at a new {sources.unit}: there, {share} could reach "
            f"{percent(capped['pi_upper'])}.": fragile,
            f"A flag is more often wrong than right: {percent(estimate['false_discovery_rate'], 0)}"
            f" of those flagged were patients {sources.account.non_events}.": (
                sources.account.danger == "false_positive"
                and estimate["false_discovery_rate"] > 0.5
            ),
            f"At its threshold the model flags only {percent(estimate['flagged_share'])} of "
            "patients.": estimate["flagged_share"] < FEW_FLAGGED,
        }
    )


def _capped(pooled: pd.DataFrame, sources: Sources) -> Table:
    columns: Columns = {
        "Rate": [Cell(name, f"share {meaning(rate, sources)}") for rate, name in RATES.items()],
        "Pooled" if sources.by_cluster else "Estimate": estimates(
            pooled, "estimate", 1, shares=True
        ),
    }
    if sources.speaks_of_new_clusters:
        columns[f"New {sources.unit}"] = [
            prediction(row, 1, shares=True) or BLANK for _, row in pooled.iterrows()
        ]
    caption = "Errors at the model’s threshold, with 95% confidence intervals"
    method = text(pooled["method"].iloc[0]) if sources.account.release else ""
    return Table("capped-errors", caption, columns, method and f"Method: {method}.")


def _by_cluster(pooled: pd.DataFrame, sources: Sources) -> list[Block]:
    if (errors := sources.get("evaluate/errors")) is None or not sources.by_cluster:
        return []
    rate, unit, errors = capped_rate(sources), sources.unit, errors.dropna(subset="cluster")
    columns: Columns = {
        capital(unit): texts(errors["cluster"]),
        "Records": counts(errors["n"]),
        "Threshold": estimates(errors, "threshold", 1, shares=True),
        **{name: estimates(errors, rate, 1, shares=True) for rate, name in RATES.items()},
    }
    return [
        *(
            forest(r, rate_measure(r, sources), errors, pooled.loc[r], unit)
            for r in (rate, COMPANION[rate])
            if is_representative(errors[r])
        ),
        Table("errors-by-cluster", f"Errors in each {unit}", columns, folded=True),
    ]


def _in_use(thresholds: pd.DataFrame) -> pd.DataFrame:
    """Leave out the thresholds that flag almost nobody."""
    used = thresholds[(thresholds["flagged_share"] >= 0.001) & (thresholds["threshold"] > 0)]
    return thresholds[:1] if used.empty else used


def _threshold_table(thresholds: pd.DataFrame, sources: Sources) -> Table:
    if len(thresholds) > len(_ROUND_THRESHOLDS):
        at = thresholds[["threshold"]].to_numpy(float)
        distance = np.abs(at - _ROUND_THRESHOLDS[max(at.max(), 0.01) >= _ROUND_THRESHOLDS])
        thresholds = thresholds.iloc[np.unique(distance.argmin(axis=0))]
    columns: Columns = {
        "Threshold": [stated(threshold) for threshold in thresholds["threshold"]],
        **{name: estimates(thresholds, rate, 1, shares=True) for rate, name in RATES.items()},
        "Net benefit per 100": numbers(100 * thresholds["net_benefit"], 1),
    }
    meanings = ". ".join(
        f"{name}: the share {meaning(rate, sources)}" for rate, name in list(RATES.items())[1:]
    )
    note = f"{meanings}. A threshold picked from this table may do less well than it shows."
    caption = "Errors at each threshold over all tested records, with 95% confidence intervals"
    return Table("thresholds", caption, columns, note)


def _decision_curve(thresholds: pd.DataFrame, reverse: bool, sources: Sources) -> Figure:
    account = sources.account
    if reverse:
        name, title = "decision-curve-reversed", "Decision curve for leaving patients unflagged"
        lines = {"reversed_net_benefit": "The model", "reversed_net_benefit_none": "Flag nobody"}
        counted = f"the patients {account.non_events} that go unflagged"
    else:
        name, title = "decision-curve", "Decision curve"
        lines = {"net_benefit": "The model", "net_benefit_all": "Flag everyone"}
        counted = f"the right flags, given to patients {account.events}"
    legend = (
        f"Net benefit counts {counted}, less the errors, weighted by the odds of the threshold. "
        "The model beats both simple rules at thresholds where its line is the highest."
    )
    table = thresholds[["threshold", *lines]]
    draw = partial(_benefits, table, lines, reverse)
    return Figure(name, title, legend, draw, table)


def _benefits(table: pd.DataFrame, lines: dict[str, str], reverse: bool) -> Axes:
    axes, at = new_axes(3.3), table["threshold"].to_numpy(float)
    for (column, label), width, dashes in zip(lines.items(), (2, 1.2), ("-", "--"), strict=True):
        axes.plot(at, 100 * table[column].to_numpy(float), label=label, lw=width, ls=dashes)
    axes.axhline(0, color=INK, lw=0.8, label="Flag everyone" if reverse else "Flag nobody")
    top = max(np.nan_to_num(100 * table[list(lines)].max().max()), 0.1)
    axes.set(xlim=(0, at.max()), ylim=(-0.1 * top, 1.05 * top))
    axes.set(xlabel="Threshold", ylabel="Net benefit per 100 patients")
    tick_numbers(axes.xaxis, shares=True)
    tick_numbers(axes.yaxis)
    add_legend(axes, "center right" if reverse else "upper right")
    return axes
