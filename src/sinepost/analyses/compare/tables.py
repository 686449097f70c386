"""What the held-out risks say of each entry, and of the differences between them."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from sinepost.analyses.compare.entries import SCORE, Entry
from sinepost.stats.bootstrap import Counts, Ranking, resamples, tally
from sinepost.stats.curves import calibration_of
from sinepost.stats.paired import Pairing
from sinepost.stats.sample import Floats, Integers, Mask
from sinepost.stats.thresholds import CELLS, Confusion, wilson_interval
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.pool import pool_clusters

AREAS = ("auroc", "auprc")
RATES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


class _Resampled:
    """One entry's measures over all held-out patients together, in any resample of them."""

    def __init__(self, entry: Entry, outcome: Mask, patient: Integers, patients: int) -> None:
        rows = ~np.isnan(entry.risk)
        self._ranking = Ranking(outcome[rows], entry.risk[rows], patient[rows], patients)
        rows &= ~np.isnan(entry.threshold)
        cell = 2 * (entry.risk < entry.threshold) + ~outcome  # in the order of CELLS
        self.cells = tally(cell[rows], len(CELLS), patient[rows], patients)

    def measures(self, counts: Counts) -> Floats:
        """Return a row for each of AREAS and RATES."""
        at = Confusion(*(self.cells @ counts).astype(np.float64))
        return np.array([*self._ranking.areas(counts), *map(at.rate, RATES)])


def measure(
    entries: Sequence[Entry], cohort: EncodedCohort, bootstraps: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the comparison, and what follows from each entry's thresholds."""
    held_out = cohort.cluster >= 0
    patient = np.zeros_like(cohort.patient)
    people, patient[held_out] = np.unique(cohort.patient[held_out], return_inverse=True)
    resampled = [_Resampled(entry, cohort.outcome, patient, people.size) for entry in entries]
    draws = np.concatenate(
        [
            [one.measures(counts) for one in resampled]
            for counts in resamples(people.size, bootstraps, cohort.seed)
        ],
        axis=-1,
    )
    everyone = np.ones((people.size, 1), np.float32)
    shares = _shares_chosen(entries)
    comparison, thresholds = [], []
    for entry, one, drawn in zip(entries, resampled, draws, strict=True):
        values, rows = one.measures(everyone)[:, 0], ~np.isnan(entry.risk)
        counted = Confusion(*(one.cells @ everyone)[:, 0].astype(np.float64))
        sizes = dict.fromkeys(AREAS, min(cohort.outcome[rows].sum(), (~cohort.outcome[rows]).sum()))
        sizes |= {name: counted.fraction(name)[1] for name in RATES}
        found = {
            name: _with_interval(name, value, *_limits(value, others, sizes[name], name in RATES))
            for name, value, others in zip(AREAS + RATES, values, drawn, strict=True)
        }
        pooled, note = _pooled(entry, cohort, rows)
        comparison.append(
            {**_name(entry), **pooled, **found["auroc"], **found["auprc"]}
            | {"n": rows.sum(), "events": cohort.outcome[rows].sum()}
            | {"blank": (held_out & ~rows).sum(), "never_held_out": (~held_out).sum()}
            | {"chosen_in_training": shares.get(entry), "separated": _share_separated(entry)}
            | {"title": entry.title, "method": entry.method, "note": note}
        )
        thresholds.append(
            _name(entry)
            | {"threshold": entry.sign * pd.Series(entry.threshold[rows]).median()}
            | {cell: int(count) for cell, count in vars(counted).items()}
            | {column: value for name in RATES for column, value in found[name].items()}
        )
    kinds = {"chosen_in_training": float, "separated": float, "method": "str", "note": "str"}
    return pd.DataFrame(comparison).astype(kinds), pd.DataFrame(thresholds)


def calibration(entries: Sequence[Entry], cohort: EncodedCohort) -> pd.DataFrame:
    """Return each model's observed against predicted risk by decile, over all held-out rows."""
    rows = cohort.cluster >= 0
    parts = [
        pd.DataFrame(_name(entry) | calibration_of(cohort.outcome[rows], entry.risk[rows]))
        for entry in entries
        if entry.learner != SCORE
    ]
    return pd.concat(parts, ignore_index=True)


def differences(
    entries: Sequence[Entry], cohort: EncodedCohort, main: Entry | None
) -> pd.DataFrame:
    """Return the C of one entry less that of another, within hospitals and on the same rows."""
    placed: dict[tuple[Entry, bytes], Floats] = {}
    pairings: dict[bytes, Pairing] = {}
    table = []
    for kind, first, second in _pairs(entries, main):
        rows = ~np.isnan(first.risk + second.risk)
        which = np.packbits(rows).tobytes()
        if which not in pairings:
            pairings[which] = Pairing.of(
                cohort.outcome[rows], cohort.cluster[rows], cohort.patient[rows]
            )
        for entry in (first, second):
            if (entry, which) not in placed:
                placed[entry, which] = pairings[which].placements(entry.risk[rows])
        found = pairings[which].difference(placed[first, which], placed[second, which])
        names = kind, first.learner, first.predictors, second.learner, second.predictors
        test = found.estimate, found.lower, found.upper, found.p
        table.append([*names, *test, found.clusters, rows.sum(), cohort.outcome[rows].sum()])
    columns = (
        "between learner predictors other_learner other_predictors "
        "difference difference_lower difference_upper p clusters n events"
    )
    return pd.DataFrame(table, columns=columns.split())


def _limits(value: float, drawn: Floats, size: float, is_rate: bool) -> tuple[float, float]:
    """Return 95% limits on the logit scale, from the bootstrap's error.

    Student's t allows for the few patients, `size`, that it may rest on. The resamples' own
    percentiles hold the truth under 90% of the time with a dozen events.
    """
    if is_rate and value in (0, 1):  # which every resample repeats
        lower, upper = wilson_interval(value * size, size)
        return float(lower), float(upper)
    error = pd.Series(drawn).std()
    if not (0 < value < 1 and error > 1e-12):
        return np.nan, np.nan
    margin = stdtrit(size - 1, 0.975) * error / (value * (1 - value))
    return expit(logit(value) - margin), expit(logit(value) + margin)


def _pairs(entries: Sequence[Entry], main: Entry | None) -> Iterator[tuple[str, Entry, Entry]]:
    models = [entry for entry in entries if entry.learner != SCORE]
    for earlier, later in combinations(models, 2):
        if earlier.predictors == later.predictors:
            yield "learners", later, earlier
    for earlier, later in pairwise(models):
        if earlier.learner == later.learner:
            yield "sets", later, earlier
    for score in entries[len(models) :]:
        yield from (("score", model, score) for model in models)
    if main:
        fullest = [model for model in models if model.predictors == models[-1].predictors]
        yield from (("main", main, other) for other in [*fullest, *entries[len(models) :]])


def _pooled(entry: Entry, cohort: EncodedCohort, rows: Mask) -> tuple[dict[str, float], str | None]:
    """Pool by the main model's method. A test set is one cluster, whatever its hospitals."""
    risk, wanted = entry.risk[rows], ["c", "oe", "slope"]
    if entry.learner == SCORE:
        # A score is no probability, so only its order is judged.
        levels, rank = np.unique(risk, return_inverse=True)
        risk, wanted = (rank + 1) / (levels.size + 1), ["c"]
    names = np.array(cohort.clusters, dtype=object)[cohort.cluster[rows]]
    predictions = pd.DataFrame({"cluster": names, "outcome": cohort.outcome[rows], "risk": risk})
    pooled = pool_clusters(predictions, evaluate_clusters(predictions), wanted).set_index("measure")
    c = pooled.loc["c"]
    columns: dict[str, Any] = {}
    for name, row in pooled[["estimate", "lower", "upper"]].iterrows():
        columns |= _with_interval(str(name), *row)
    columns |= {"c_pi_lower": c["pi_lower"], "c_pi_upper": c["pi_upper"], "clusters": c["clusters"]}
    notes = [f"{name}: {note}" for name, note in pooled["note"].dropna().items()]
    return columns, "; ".join(notes) or None


def _shares_chosen(entries: Sequence[Entry]) -> dict[Entry, float]:
    """Return the share of hold-outs in whose inner folds each model had the least log loss."""
    models = [entry for entry in entries if entry.choices]
    winners = [
        min(models, key=lambda model: model.choices[name]["inner_log_loss"])
        for name in models[0].choices
    ]
    return {model: winners.count(model) / len(winners) for model in models}


def _share_separated(entry: Entry) -> float | None:
    flags = [choice["separated"] for choice in entry.choices.values() if "separated" in choice]
    return sum(flags) / len(flags) if flags else None


def _name(entry: Entry) -> dict[str, Any]:
    return {"learner": entry.learner, "predictors": entry.predictors}


def _with_interval(name: str, value: float, lower: float, upper: float) -> dict[str, float]:
    return {name: value, f"{name}_lower": lower, f"{name}_upper": upper}
