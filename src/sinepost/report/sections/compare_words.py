"""What the comparison of learners comes to, in sentences."""

from math import nan
from typing import Any

import pandas as pd

from sinepost.report.sources import Sources
from sinepost.report.wording import listed, that_apply, whole, with_interval


class Entries:
    """The rows of `compare/comparison`, and how to name them."""

    def __init__(self, table: pd.DataFrame, sources: Sources) -> None:
        self.table, self.sources = table, sources
        self.settings = sources.account.analyses.get("compare", {})
        is_score = table["learner"] == "score"
        self.models, self.scores = table[~is_score], table[is_score]
        self.sets = list(self.models["predictors"].unique())
        self.titles = dict(zip(table["learner"], table["title"], strict=True))
        self.several = bool((table["clusters"] > 1).any())
        self.where = f"within {sources.unit}s, pooled" if self.several else "in held-out records"

    def set_name(self, name: str) -> str:
        return "all predictors" if name == "all" else name if name == self.sets[0] else f"+ {name}"

    def short_name(self, row: Any) -> str:
        return self.sources.label(row.predictors) if row.learner == "score" else row.title

    def name(self, learner: str, predictors: str) -> str:
        if learner == "main":
            return "Main model"
        if learner == "score":
            return self.sources.label(predictors)
        return f"{self.titles[learner]} ({self.set_name(predictors)})"

    def names(self, table: pd.DataFrame) -> list[str]:
        return list(map(self.name, table["learner"], table["predictors"]))

    def differences(self, between: str) -> pd.DataFrame:
        table = self.sources.get("compare/differences")
        return pd.DataFrame() if table is None else table[table["between"] == between]


def finding(entries: Entries) -> str:
    """Lead with the model that training chose: the best held-out C is partly luck."""
    models = entries.models
    favoured = models.loc[models["chosen_in_training"].fillna(0).idxmax()]
    name = entries.name(favoured["learner"], favoured["predictors"])
    c = with_interval(favoured["c"], favoured["c_lower"], favoured["c_upper"], 3)
    sentences = [f"The training records favoured {name}, whose held-out C was {c}."]
    sentences += _against_rivals(entries, favoured)
    steps = entries.differences("sets")
    if len(steps):
        own = steps[steps["learner"] == favoured["learner"]].dropna(subset="difference")
        sentences += [
            f"Adding {'the other predictors' if row.predictors == 'all' else row.predictors} "
            f"changed its C by {_difference(row)}."
            for row in own.itertuples()
        ]
    return " ".join(sentences)


def _against_rivals(entries: Entries, favoured: pd.Series) -> list[str]:
    own = favoured["learner"], favoured["predictors"]
    above, level, below = "higher than", "not clearly different from that", "lower than"
    rivals: dict[str, list[str]] = {above: [], level: [], below: []}
    for row in pd.concat(map(entries.differences, ["learners", "score"])).itertuples():
        first, second = (row.learner, row.predictors), (row.other_learner, row.other_predictors)
        if own in (first, second) and pd.notna(row.difference):
            (learner, predictors), sign = (second, 1) if own == first else (first, -1)
            verdict = (above if sign * row.difference > 0 else below) if row.p < 0.05 else level
            is_score = learner == "score"
            name = entries.sources.label(predictors) if is_score else entries.titles[learner]
            rivals[verdict].append(name)
    parts = [f"{verdict} for {listed(names)}" for verdict, names in rivals.items() if names]
    return [f"That is {', and '.join(parts)}."] if parts else []


def _difference(row: Any) -> str:
    return with_interval(row.difference, row.difference_lower, row.difference_upper, 3)


def concerns(entries: Entries) -> list[str]:
    backwards = entries.scores[entries.scores["c_upper"] < 0.5]
    found = [
        f"The existing score {entries.short_name(row)} does worse than chance, so its direction "
        "under compare.scores is probably the wrong way round."
        for row in backwards.itertuples()
    ]
    better = [
        entries.name(row.other_learner, row.other_predictors)
        for row in entries.differences("main").itertuples()
        if row.difference_upper < 0
    ]
    if better:
        found.append(f"The main model has a clearly lower C than {listed(better)}.")
    return found


def methods(entries: Entries) -> str:
    settings, unit = entries.settings, entries.sources.unit
    separated = entries.models[entries.models["separated"] > 0]
    records = entries.models["n"].iloc[0]
    choices = entries.sources.get("compare/choices")
    together = choices is not None and (choices["held_out_together"] > 1).any()
    resamples = whole(settings.get("bootstraps", nan))
    sentences = {
        "Any tuning was by log loss, on the same inner folds of the training records, and every "
        "learner was tested on the same held-out records. No predictor was eliminated.": True,
        f"The {unit}s that shared inner folds were held out together.": together,
        **dict.fromkeys(entries.models["method"].dropna(), True),
        f"Separation left no finite maximum likelihood for {listed(entries.names(separated))}, so "
        "those fits had a weak ridge penalty (a normal prior with SD 2.5).": len(separated),
        "Differences in C were tested by DeLong’s method, allowing for returning patients.": True,
        f"They were taken within {unit}s, and pooled with a cluster-robust error.": entries.several,
        "Intervals for AUROC, AUPRC (average precision) and the rates at a threshold are on the "
        f"logit scale, with a standard error from {resamples} resamples of patients.": True,
        **{
            f"{entries.short_name(row)} was recorded in {whole(row.n)} of {whole(records)} "
            "held-out records, and is compared on those alone.": row.n != records
            for row in entries.scores.itertuples()
        },
    }
    return " ".join(that_apply(sentences))
