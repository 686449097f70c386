"""How well the risks do in each hospital."""

import re

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.stats import measures
from sinepost.stats.sample import Integers, Sample
from sinepost.validation.measures import MEASURES


def evaluate_clusters(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each cluster of a table with `cluster`, `outcome` and `risk`.

    Each measure has a standard error and a 95% interval. A cell that cannot be estimated is
    blank, and `note` says why.
    """
    names, sample = sort_predictions(predictions)
    estimates = {name: measure.estimate(sample) for name, measure in MEASURES.items()}
    return pd.DataFrame(
        {
            "cluster": names,
            "n": sample.clusters.sizes,
            "events": sample.events.astype(np.int64),
            **{measure: estimate.value for measure, estimate in estimates.items()},
            "expected": sample.clusters.total(sample.risk),
            **{
                f"{measure}_{part}": getattr(estimate, part)
                for measure, estimate in estimates.items()
                for part in ("se", "lower", "upper")
            },
            "note": pd.array(_notes(sample, estimates), dtype="str"),
        }
    )


def sort_predictions(predictions: pd.DataFrame) -> tuple[pd.Index, Sample]:
    """Check a predictions table, and return its clusters' names and its rows in one fixed order."""
    if predictions.empty:
        raise InputError("There are no predictions to evaluate.")
    names, cluster = number_clusters(predictions)
    outcome = predictions["outcome"].to_numpy(dtype=np.float64, na_value=np.nan)
    risk = predictions["risk"].to_numpy(dtype=np.float64, na_value=np.nan)
    faults = {
        "no hospital. Name one for every row": cluster < 0,
        "an outcome that is not 0 or 1. Recode or remove them": (outcome != 0) & (outcome != 1),
        "a risk that is blank or outside 0 to 1. Give probabilities, not percentages": ~(
            (risk >= 0) & (risk <= 1)
        ),
    }
    problems = [
        f"{rows.sum():,} of the predictions (the first is number {rows.argmax() + 1:,}) "
        f"have {fault}."
        for fault, rows in faults.items()
        if rows.any()
    ]
    if problems:
        raise InputError(*problems)
    return names, Sample.sort(cluster, outcome, risk)


def number_clusters(rows: pd.DataFrame) -> tuple[pd.Index, Integers]:
    """Return the clusters' names in order, and each row's place among them; -1 for a blank."""
    codes, seen = rows["cluster"].factorize()
    names = pd.Index(seen).astype("str")
    ordered = pd.Index(sorted(names, key=numbers_in_order), dtype="str")
    return ordered, np.append(ordered.get_indexer(names), -1)[codes]


def numbers_in_order(name: str) -> tuple[str, str]:
    """Sort "site 2" before "site 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _notes(sample: Sample, estimates: dict[str, measures.Estimates]) -> list[str | None]:
    causes = {
        "no events": sample.events == 0,
        "only events": sample.non_events == 0,
        "every patient has the same risk": measures.is_constant(sample),
        "only one event": sample.events == 1,
        "only one non-event": sample.non_events == 1,
        "the risks separate events from non-events": measures.separation(sample) != 0,
    }
    cause = np.select(list(causes.values()), list(causes), "the risks are too extreme")
    gaps = {measure: np.isnan(estimate.value) for measure, estimate in estimates.items()}
    gaps |= {
        f"interval of {measure}": np.isnan(estimate.lower) & ~gaps[measure]
        for measure, estimate in estimates.items()
    }
    labels, blanks = np.array(list(gaps)), np.column_stack(list(gaps.values()))
    certain = sample.clusters.total(sample.is_certain)
    notes: list[str | None] = []
    for reason, blank, nudged in zip(cause, blanks, certain, strict=True):
        parts = [f"not estimable: {reason} ({', '.join(labels[blank])})"] if blank.any() else []
        if nudged:
            parts.append(f"risks of exactly 0 or 1 moved inward to take logarithms: {nudged:.0f}")
        notes.append("; ".join(parts) or None)
    return notes
