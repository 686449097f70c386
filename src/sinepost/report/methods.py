"""What ran, where that departs from the protocol, and how to run it again."""

from collections.abc import Sequence

from sinepost.report.blocks import Block, Bullets, Heading, Section, Table
from sinepost.report.sources import Sources
from sinepost.report.summary import period
from sinepost.report.wording import that_apply
from sinepost.study.folds import FEWEST_FOR_HOSPITAL_FOLDS

_ORDER = (
    "Data and eligibility",
    "Period",
    "Outcome",
    "Predictors and missing values",
    "Sample size",
    "Model",
    "Validation",
    "Inner folds",
    "Recalibration",
    "Measures",
    "Pooling",
)


def methods_section(sources: Sources, sections: Sequence[Section]) -> Section:
    account = sources.account
    paragraphs = dict(account.methods)
    for section in sections:
        paragraphs |= section.methods
    if months := period(sources):
        paragraphs["Period"] = f"The records are from {months}, but for a few at either end."
    departures = list(account.departures)
    if account.model in ("xgboost", "lasso") or (sources.fitted and account.decision.is_learnt):
        paragraphs["Inner folds"] = _inner_folds(sources)
        if _folds_are_clusters(sources):
            departures.insert(0, f"Inner folds were whole {sources.unit}s, not random rows.")
    if sources.fitted:
        departures[:0] = that_apply(
            {
                "The model is not the protocol’s XGBoost.": account.model != "xgboost",
                f"One test set was held out, not each {sources.unit}.": sources.has_test_set,
                f"The {sources.unit}s were held out in groups, not singly.": (
                    sources.held_out_in_groups
                ),
            }
        )
    blocks: list[Block] = []
    for heading in dict.fromkeys([*_ORDER, *paragraphs]):
        if paragraphs.get(heading):
            blocks += [Heading(heading), paragraphs[heading]]
    lists = {"Departures from the SINEPOST protocol": departures, "Limits": _limits(sources)}
    for heading, items in lists.items():
        blocks += [Heading(heading), Bullets(items)] if items else []
    return Section("methods", "Methods", blocks)


def provenance_section(sources: Sources) -> Section:
    account = sources.account
    versions = ", ".join(f"{name} {version}" for name, version in account.versions.items())
    files = {
        "File": [name for name, _ in account.inputs],
        "SHA-256": [sha for _, sha in account.inputs],
    }
    return Section(
        "provenance",
        "Provenance",
        [
            f"The seed was {account.seed}. The same files, study and versions give these results.",
            versions and f"Software: {versions}.",
            Table("inputs", "The files that were read", files, words=["SHA-256"]),
        ],
    )


def _folds_are_clusters(sources: Sources) -> bool:
    enough = sources.tested_clusters >= FEWEST_FOR_HOSPITAL_FOLDS
    return enough and not sources.has_test_set and sources.account.folds.by == "hospital"


def _inner_folds(sources: Sources) -> str:
    unit, count = sources.unit, sources.account.folds.count
    if not _folds_are_clusters(sources):
        return f"Choices were made on {count} random folds of the training records."
    return (
        f"Choices were made on up to {count} folds of whole {unit}s. The {unit}s were dealt into "
        "cells by size, never by outcome, and those in one cell shared choices that were made "
        "without any of them."
    )


def _limits(sources: Sources) -> list[str]:
    general = {
        f"What is said of a new {sources.unit} holds only for one like these, in the same "
        "period.": sources.speaks_of_new_clusters,
        "The main model’s intervals treat records as independent, though a patient may have "
        "several.": sources.account.model,
        "Nothing here shows that using a model would improve care.": True,
    }
    return [*sources.account.notes, *that_apply(general)]
