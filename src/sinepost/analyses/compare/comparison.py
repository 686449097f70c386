"""The whole comparison, from a cohort to its tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sinepost.analyses.compare import tables
from sinepost.analyses.compare.entries import Entry, HoldOuts, choices_table
from sinepost.analyses.compare.populations import Population, blaming
from sinepost.analyses.compare.ranges import possible_ranges, within
from sinepost.analyses.compare.sets import accumulate, assign_sets
from sinepost.models.learners.catalogue import make_learner
from sinepost.progress import Progress
from sinepost.stats.sample import Floats, Mask
from sinepost.study.compare import Compare, Variation
from sinepost.study.folds import Folds
from sinepost.study.learner import Learner as Boosting
from sinepost.study.variables import VariableDetails
from sinepost.validation.workers import Workers

_TYPICAL_STEPS = 3
"""For the estimate of the time left."""

_FLOW = {"analysis": "str", "step": "str", "removed": "int64", "remaining": "int64"}


@dataclass(frozen=True)
class Comparison:
    """docs/compare.md lists the columns."""

    comparison: pd.DataFrame
    """Discrimination and calibration: a row for each learner and set, and each existing score."""
    differences: pd.DataFrame
    """Paired differences in C."""
    thresholds: pd.DataFrame
    """Errors at Youden's threshold, which was chosen in training."""
    calibration: pd.DataFrame
    """Observed against predicted risk, by decile."""
    choices: pd.DataFrame
    """How each model was made for each held-out hospital."""
    sets: pd.DataFrame
    """The set that adds each predictor."""
    ranges: pd.DataFrame
    """How many impossible values were blanked. `analysis` is blank for the main one."""
    sensitivity: pd.DataFrame
    """`comparison` and `thresholds` for each sensitivity `analysis`."""
    sensitivity_flow: pd.DataFrame
    """The records that each of those leaves out."""
    risks: pd.DataFrame
    """Each row's `key`, and its held-out risk from each model."""


def compare_learners(
    main: Population,
    vary: Callable[[Variation], Population],
    settings: Compare,
    *,
    folds: Folds,
    boosting: Boosting,
    seed: int,
    workers: Workers,
    main_risk: Floats | None = None,
    details: Mapping[str, VariableDetails] | None = None,
    check_ranges: bool = True,
) -> Comparison:
    """`vary` makes a sensitivity analysis's population. `main_risk` is the study's own model's."""
    learners = {name: make_learner(name, seed, settings, boosting) for name in settings.learners}
    sets = assign_sets(settings.sets, list(main.predictors), [v.name for v in main.variables])
    ranges = possible_ranges(main, details) if check_ranges else {}

    # Every analysis is planned before any is fitted, so that a mistake costs no time.
    plans: dict[str | None, tuple[HoldOuts, list[Entry]]] = {}
    tasks, blanked, fits = [], [], 0
    for analysis, change in [(None, None), *settings.sensitivity.items()]:
        wanted = {name: learners[name] for name in change.learners} if change else {}
        with blaming(analysis):
            population, counts = within(vary(change) if change else main, ranges)
            hold_outs = HoldOuts(population, settings, folds, seed)
            models = hold_outs.models(wanted or learners, accumulate(sets), workers)
            scores = [hold_outs.score(score) for score in settings.scores]
        plans[analysis] = hold_outs, [entry for entry, _ in models] + scores
        blanked.append(counts.assign(analysis=analysis).astype({"analysis": "str"}))
        for entry, developer in models:
            steps = min(len(developer.learner.steps()), _TYPICAL_STEPS)
            for search in hold_outs.searches:
                tasks.append(partial(hold_outs.hold_out, entry, developer, search))
                fits += steps * len(search.folds) + 1
    workers.for_each(lambda task: task(), tasks, Progress("compare", fits))

    hold_outs, entries = plans.pop(None)
    cohort = hold_outs.cohort
    comparison, thresholds = tables.measure(entries, cohort, settings.bootstraps)
    # The empty tables give the columns and their types when there is no sensitivity analysis.
    varied = [_beside("", comparison, thresholds)[:0]]
    flows = [pd.DataFrame(columns=list(_FLOW)).astype(_FLOW)]
    for name, (other, its_entries) in plans.items():
        varied.append(
            _beside(name, *tables.measure(its_entries, other.cohort, settings.bootstraps))
        )
        flows.append(pd.DataFrame(other.population.flow).assign(analysis=name))
    risks = {f"{e.learner}: {e.predictors}": e.risk for e in entries if e.choices}
    return Comparison(
        comparison=comparison,
        differences=tables.differences(
            entries, cohort, _main_entry(main_risk, cohort.cluster >= 0)
        ),
        thresholds=thresholds,
        calibration=tables.calibration(entries, cohort),
        choices=choices_table(entries, cohort.clusters),
        sets=sets,
        ranges=pd.concat(blanked, ignore_index=True),
        sensitivity=pd.concat(varied, ignore_index=True),
        sensitivity_flow=pd.concat(flows, join="inner", ignore_index=True),
        risks=pd.concat([main.rows[["key"]], pd.DataFrame(risks)], axis="columns"),
    )


def _beside(
    analysis: str | None, comparison: pd.DataFrame, thresholds: pd.DataFrame
) -> pd.DataFrame:
    both = comparison.merge(thresholds, on=["learner", "predictors"])
    both.insert(0, "analysis", analysis)
    return both


def _main_entry(risk: Floats | None, held_out: Mask) -> Entry | None:
    if risk is None:
        return None
    shown = np.where(held_out, risk, np.nan)
    return Entry("main", "Main model", "", shown, np.full_like(shown, np.nan))
