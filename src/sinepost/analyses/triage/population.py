"""From a cohort to the patterns that the simulation draws from. All who leave are counted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.naming import named
from sinepost.analyses.triage.bands import Banded, cut_into_bands, given_edges
from sinepost.analyses.triage.sets import Population, patients_for
from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.records.flow import Flow
from sinepost.stats.factors import Table
from sinepost.stats.sample import Integers, Mask
from sinepost.stats.stepwise import stepwise
from sinepost.study.triage import Triage

MOST_PARAMETERS = 200


class Prepared(NamedTuple):
    population: Population
    prevalence: float
    """The share of patients who need the care, in a record of each taken at random."""
    bands: pd.DataFrame
    flow: pd.DataFrame


def prepare(
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    variables: Sequence[Variable],
    settings: Triage,
    *,
    danger: str | None,
    seed: int,
) -> Prepared:
    """If the `danger` is a false positive, those who need the care are those with no outcome."""
    needs_care = (rows["outcome"] == (danger != "false_positive")).to_numpy()
    offered = named(settings.predictors, variables, "triage.predictors") or list(variables)
    flow = Flow("triage", len(rows), start="Records in the cohort")
    if settings.complete_only:
        required = [variable.name for variable in offered if not variable.blank_means_none]
        flow.exclude("A predictor is missing", predictors[required].isna().any(axis="columns"))
    complete, patient = np.flatnonzero(flow.kept), _number_patients(rows["patient"])
    _require_both_outcomes(needs_care[complete])
    banded = cut_into_bands(
        predictors.iloc[complete], offered, given_edges(settings.bands, variables)
    )

    if not settings.predictors and _parameters(banded) > settings.most_parameters:
        banded, aside = _choose(banded, needs_care[complete], patient[complete], settings, seed)
        flow.exclude("Set aside to choose the predictors", np.isin(patient, aside))
    _require_usable(banded)

    # Places among the complete records, with each patient's next to each other.
    kept = np.flatnonzero(flow.kept[complete])
    kept = kept[np.argsort(patient[complete][kept], kind="stable")]
    outcome = needs_care[complete][kept]
    _require_both_outcomes(outcome)
    _, first, records = np.unique(patient[complete][kept], return_index=True, return_counts=True)
    further = np.ones(len(rows), dtype=bool)
    further[complete[kept[first]]] = False
    flow.exclude("Further records of a patient: each repeat takes one at random", further)

    table, pattern = _table(banded, outcome, kept).patterns(range(len(banded)))
    features = [b.features[factor.level] for b, factor in zip(banded, table.factors, strict=True)]
    cells = outcome * len(table.patients) + pattern
    return Prepared(
        Population(table.design, np.hstack(features), cells, records),
        float((np.add.reduceat(outcome, first, dtype=np.float64) / records).mean()),
        _describe(banded, table),
        flow.table(),
    )


def _number_patients(names: pd.Series) -> Integers:
    """A record that names no patient is taken for a patient of its own."""
    number, _ = pd.factorize(names)
    return np.where(number < 0, len(names) + np.arange(len(names)), number)


def _parameters(banded: Sequence[Banded]) -> int:
    return sum(each.parameters for each in banded)


def _table(banded: Sequence[Banded], outcome: Mask, rows: Integers) -> Table:
    return Table([b.factor.at(rows) for b in banded], np.ones(len(rows)), outcome.astype(float))


def _choose(
    banded: list[Banded], outcome: Mask, patient: Integers, settings: Triage, seed: int
) -> tuple[list[Banded], Integers]:
    """Add predictors by AIC while they fit, on patients who can then be in no set.

    Return them, and those patients.
    """
    shuffled = np.random.default_rng(seed).permutation(len(patient))
    one_each = shuffled[~pd.Series(patient[shuffled]).duplicated()]
    wanted = patients_for(settings.test_events, float(outcome.mean()))
    # Any more would leave too few for the other sets.
    aside = one_each[: min(wanted, len(one_each) // 3 + 1)]
    table = _table(banded, outcome[aside], aside)
    steps = stepwise(table, direction="forward", most=settings.most_parameters)
    choices = ([banded[at] for at in sorted(step.chosen)] for step in reversed(steps))
    chosen = next(choice for choice in choices if _parameters(choice) <= settings.most_parameters)
    # If none tells the outcomes apart, the simulation will show as much with any one.
    return chosen or banded[:1], patient[aside]


def _describe(banded: Sequence[Banded], table: Table) -> pd.DataFrame:
    parts = []
    for at, (each, factor) in enumerate(zip(banded, table.factors, strict=True)):
        records, events = (
            np.bincount(factor.level, counts, factor.levels).astype(int)
            for counts in (table.patients, table.events)
        )
        described = {"factor": at + 1, "variable": each.variable, "level": each.labels}
        counted = {"n": records, "events": events, "non_events": records - events}
        parts.append(pd.DataFrame(described | counted))
    return pd.concat(parts, ignore_index=True)


def _require_both_outcomes(outcome: Mask) -> None:
    if outcome.all() or not outcome.any():
        raise InputError(
            f"triage needs patients with and without the outcome, and its {len(outcome):,} records "
            "do not include both. Check the outcome, and triage.complete_only if it is set."
        )


def _require_usable(banded: Sequence[Banded]) -> None:
    if not banded:
        raise InputError(
            "triage has no predictor that varies enough to make two bands. Name others in "
            "triage.predictors, or give triage.bands."
        )
    if _parameters(banded) > MOST_PARAMETERS:
        raise InputError(
            f"triage.predictors make {_parameters(banded):,} parameters, and the limit is "
            f"{MOST_PARAMETERS}. Name fewer, or give them fewer bands."
        )
