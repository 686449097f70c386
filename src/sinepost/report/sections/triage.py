"""Simulated triage: which learner, how much data, and what under- and overtriage."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sinepost.report.blocks import Block, Cell, Columns, Heading, Section, Table
from sinepost.report.sections import triage_figures as figures
from sinepost.report.sections import triage_words as words
from sinepost.report.sections.flow import flow_table
from sinepost.report.sections.triage_figures import LEARNERS, SIZE
from sinepost.report.sources import Sources
from sinepost.report.wording import counts, estimates, numbers, percents, stated, texts
from sinepost.study.triage import Triage

_HEADING = "Simulated triage"
_SPREAD = (
    "Under each median are the 2.5th and 97.5th percentiles of the repeats. These show how results "
    "vary from one sample to another, and are not confidence intervals."
)


def section(sources: Sources) -> Section | None:
    if (sizes := sources.get("triage/sizes")) is None:
        return None
    settings = Triage.model_validate(sources.account.analyses.get("triage", {}))
    design: list[Block | None] = [Heading("Sets and predictors"), _sizes(sizes)]
    drawn_from = "From the cohort to the patients who could be drawn"
    design += [_bands(sources), flow_table("triage-flow", drawn_from, sources.get("triage/flow"))]
    if (summary := sources.get("triage/summary")) is None:
        problem = (
            f"Triage could not be simulated. {words.skipped(sizes)} Change "
            "triage.events_per_parameter or triage.test_events, or name fewer triage.predictors."
        )
        return Section("triage", _HEADING, [problem, *design], concerns=[problem])
    summary = summary.sort_values([SIZE, "learner"])
    boxes, learning = sources.get("triage/boxes"), sources.get("triage/learning")
    blocks: list[Block | None] = [
        words.definitions(sources, settings),
        words.skipped(sizes),
        _errors(summary, settings),
        _differences(sources.get("triage/differences")),
    ]
    if boxes is not None:
        blocks.append(figures.errors_figure(boxes, settings.undertriage, settings.overtriage))
        blocks.append(figures.differences_figure(boxes))
    blocks += [_target(summary, settings), _accuracy(summary)]
    if learning is not None:
        blocks += [Heading("How much local data a service needs"), words.data_needed(learning)]
        blocks += [figures.learning_figure(summary, learning), _learning(learning)]
    return Section(
        "triage",
        _HEADING,
        blocks + design,
        findings={_HEADING: words.finding(summary, learning)},
        concerns=words.concerns(summary, settings),
        methods={_HEADING: f"{words.selection(sources)} {words.methods(sizes, settings)}".lstrip()},
    )


def _by_run(
    name: str,
    caption: str,
    runs: pd.DataFrame,
    columns: Mapping[str, Sequence[str | Cell]],
    note: str,
) -> Table:
    learners = [LEARNERS[learner] for learner in runs["learner"]]
    named = {"Events per parameter": counts(runs[SIZE]), "Learner": learners}
    return Table(name, caption, {**named, **columns}, note, words=["Learner"])


def _errors(summary: pd.DataFrame, settings: Triage) -> Table:
    columns = {
        "Undertriage": estimates(summary, "undertriage", 1, shares=True),
        "Overtriage": estimates(summary, "overtriage", 1, shares=True),
        "Overtriage among those sent": estimates(summary, "overtriage_of_sent", 1, shares=True),
        "Cut-off": estimates(summary, "cut_off", 3),
    }
    note = (
        f"{_SPREAD} Overtriage is 1 − specificity. Among those sent it is 1 − positive predictive "
        f"value{', which trauma guidelines usually limit to 35%' if settings.trauma else ''}."
    )
    return _by_run("triage-rates", "Under- and overtriage", summary, columns, note)


def _differences(differences: pd.DataFrame | None) -> Table | None:
    if differences is None:
        return None
    by = dict(list(differences.groupby("measure")))
    under = by["undertriage"]
    columns: Columns = {
        "Events per parameter": counts(under[SIZE]),
        "Undertriage": estimates(under, "estimate", 1, shares=True),
        "Overtriage": estimates(by["overtriage"], "estimate", 1, shares=True),
        "C statistic": estimates(by["c"], "estimate", 3),
        "Regression missed fewer": percents(under["below"], 0),
        "The same": percents(under["equal"], 0),
        "XGBoost missed fewer": percents(under["above"], 0),
    }
    note = (
        "Medians and percentiles of each repeat’s own difference, which need not be the difference "
        "of the medians. Errors differ in percentage points. The last three columns are shares of "
        "the repeats."
    )
    return Table("triage-differences", "Logistic regression less XGBoost", columns, note)


def _target(summary: pd.DataFrame, settings: Triage) -> Table:
    columns: Columns = {
        "No cut-off met it": percents(summary["target_missed"], 0),
        "Missed when tested": percents(summary["over_target"], 0),
        "Confident cut-off": estimates(summary, "confident_cut_off", 3),
        "Its undertriage": estimates(summary, "confident_undertriage", 1, shares=True),
        "Its overtriage": estimates(summary, "confident_overtriage", 1, shares=True),
    }
    note = (
        "The first two are shares of the repeats: those in which no cut-off met the target in the "
        "validation set within the cap on overtriage, and those in which the test set missed it. "
        "The confident cut-off ignores that cap, and keeps the exact one-sided 95% bound on "
        "undertriage within the target. It is blank if the validation sets had too few events."
    )
    caption = f"The target of {stated(settings.undertriage)} undertriage"
    return _by_run("triage-target", caption, summary, columns, note)


def _accuracy(summary: pd.DataFrame) -> Table:
    columns: Columns = {
        "C statistic": estimates(summary, "c", 3),
        "Calibration slope": estimates(summary, "slope", 2),
        "Calibration intercept": estimates(summary, "intercept", 2),
        "Shrinkage": numbers(summary["shrinkage"], 3),
        "Separated": percents(summary["separated"], 0),
    }
    note = f"{_SPREAD} Separated is the share of training sets that needed Firth’s penalty."
    return _by_run("triage-accuracy", "Discrimination and calibration", summary, columns, note)


def _learning(learning: pd.DataFrame) -> Table:
    learning = learning.sort_values([SIZE, "learner"])
    columns: Columns = {
        "Patients to train": counts(learning["training"]),
        "With those to set the cut-off": counts(learning["to_develop"]),
        "Shortfall in C": estimates(learning, "shortfall", 3),
        "Repeats within 0.01": percents(learning["near_best"], 0),
    }
    note = (
        "The shortfall is from the better learner at the largest size, on the same test set. A "
        "size is near the best if it is within 0.01 in nine repeats of ten. That does not make "
        "its triage safe: see the target above."
    )
    return _by_run("triage-learning", "What each size gives up", learning, columns, note)


def _sizes(sizes: pd.DataFrame) -> Table:
    sets = ("training", "validation", "test", "needed", "available")
    columns = {
        "Events per parameter": counts(sizes[SIZE]),
        **{name.capitalize(): counts(sizes[name]) for name in sets},
        "Skipped because": texts(sizes["reason"]),
    }
    return Table("triage-sizes", "Patients in each set", columns, words=["Skipped because"])


def _bands(sources: Sources) -> Table | None:
    if (bands := sources.get("triage/bands")) is None:
        return None
    factors = bands.groupby("factor")
    columns = {
        "Predictor": [sources.label(name) for name in factors["variable"].first()],
        "Bands": ["; ".join(texts(levels)) for _, levels in factors["level"]],
    }
    return Table("triage-bands", "The predictors that both learners used", columns, words=["Bands"])
