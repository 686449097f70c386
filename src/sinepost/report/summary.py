"""The top of the page: what the sections found, and what they would warn of."""

from collections.abc import Sequence

import pandas as pd

from sinepost.report.blocks import Section
from sinepost.report.sources import Sources, cohort_size
from sinepost.report.wording import counted, percent, that_apply, whole

_MODELS = {
    "xgboost": "gradient-boosted trees",
    "logistic": "a logistic regression",
    "lasso": "a lasso regression",
    "points": "a points score",
}


def opening(sources: Sources) -> str:
    """Say who was studied, and how the model was tested."""
    account, unit = sources.account, sources.unit
    model = _MODELS.get(account.model or "")
    test_set = "the latest records" if account.folds.hold_out == "time" else "a random test set"
    held_out = f"each {unit} in turn after training on the others"
    if sources.held_out_in_groups:
        held_out = f"a few {unit}s at a time after training on the others"
    tested = f"tested on {test_set if sources.has_test_set else held_out}"
    return " ".join(
        that_apply(
            {
                (cohort := _cohort(sources)): cohort,
                f"The model is {model}, {tested}.": model,
                "An existing model was tested on them, and nothing was fitted.": account.model
                == "external",
            }
        )
    )


def notices(sources: Sources) -> list[str]:
    """Return what must be seen before any result."""
    found = [
        "These data are synthetic: no patient, place or result here is real."
    ] * sources.account.synthetic
    if release := sources.account.release:
        found.append(
            f"{release.status}. This page was built from released tables alone. "
            f"{' '.join(release.rules)} A hidden count is shown as *, and any other hidden "
            "value as a dash. A hidden result cannot raise a concern below, so the private report "
            "may list more."
        )
    return found


def findings(sections: Sequence[Section]) -> list[tuple[Section, str, str]]:
    return [(s, heading, words) for s in sections for heading, words in s.findings.items() if words]


def concerns(sections: Sequence[Section]) -> list[tuple[Section, str]]:
    return [(section, concern) for section in sections for concern in section.concerns]


def period(sources: Sources) -> str:
    """Return the months of the first and last records, if they are known."""
    if (dates := sources.get("describe/dates")) is None:
        return ""
    months = dates[["first_month", "last_month"]].iloc[0].dropna()
    return " to ".join(dict.fromkeys(f"{pd.Timestamp(month):%B %Y}" for month in months))


def _cohort(sources: Sources) -> str:
    if (clusters := sources.get("describe/clusters")) is None:
        return ""
    when = period(sources)
    where = f"from {counted(clusters['cluster'].count(), sources.unit)}{when and f' ({when})'}"
    if (size := cohort_size(sources)) is None:
        return f"The records are {where}."
    n, events = size
    return (
        f"The cohort has {counted(n, 'record')} {where}; {whole(events)} "
        f"({percent(events / n)}) are of patients {sources.account.events}."
    )
