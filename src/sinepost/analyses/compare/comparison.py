"""The whole comparison, from a cohort to its tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.compare import tables
from sinepost.analyses.compare.entries import Entry, HoldOuts, choices_table
from sinepost.analyses.compare.populations import Population, blaming
from sinepost.analyses.compare.sets import accumulate, assign_sets
from sinepost.analyses.findings import Findings
from sinepost.models.learners.catalogue import make_learner
from sinepost.progress import Progress
from sinepost.stats.sample import Floats, Mask
from sinepost.study.compare import Compare, Variation
from sinepost.study.folds import Folds
from sinepost.study.learner import Learner as Boosting
from sinepost.validation.developing import Developer
from sinepost.validation.workers import Workers

_TYPICAL_STEPS = 3
"""For the estimate of the time left."""

_FLOW = {"analysis": "str", "step": "str", "removed": "int64", "remaining": "int64"}


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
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
    sensitivity: pd.DataFrame
    """`comparison` and `thresholds` for each sensitivity `analysis`."""
    sensitivity_flow: pd.DataFrame
    """The records that each of those leaves out."""
    predictions: pd.DataFrame
    """Each row's `key`, `cluster` and `outcome`, and its held-out risk from each model."""


class Plan(NamedTuple):
    """One analysis, with nothing fitted yet."""

    hold_outs: HoldOuts
    models: list[tuple[Entry, Developer]]
    scores: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry, _ in self.models] + self.scores


def plan_comparison(
    main: Population,
    vary: Callable[[Variation], Population],
    settings: Compare,
    *,
    folds: Folds,
    boosting: Boosting,
    seed: int,
    workers: Workers,
) -> dict[str | None, Plan]:
    """Plan every analysis, the main one under `None`, so that a mistake costs no fit.

    `vary` makes a sensitivity analysis's population.
    """
    learners = {name: make_learner(name, seed, settings, boosting) for name in settings.learners}
    sets, plans = accumulate(_sets(main, settings)), {}
    for analysis, change in [(None, None), *settings.sensitivity.items()]:
        wanted = {name: learners[name] for name in change.learners} if change else {}
        with blaming(analysis):
            hold_outs = HoldOuts(vary(change) if change else main, folds, seed)
            models = hold_outs.models(wanted or learners, sets, workers)
            plans[analysis] = Plan(hold_outs, models, [*map(hold_outs.score, settings.scores)])
    return plans


def compare_learners(
    plans: dict[str | None, Plan],
    settings: Compare,
    workers: Workers,
    main_risk: Floats | None = None,
) -> Comparison:
    """`main_risk` is the study's own model's."""
    tasks, fits = [], 0
    for hold_outs, models, _ in plans.values():
        for entry, developer in models:
            steps = min(len(developer.learner.steps()), _TYPICAL_STEPS)
            for search in hold_outs.searches:
                tasks.append(partial(hold_outs.hold_out, entry, developer, search))
                fits += steps * len(search.folds) + 1
    workers.for_each(lambda task: task(), tasks, Progress("compare", fits))

    hold_outs, entries = plans[None].hold_outs, plans[None].entries
    cohort, rows = hold_outs.cohort, hold_outs.population.rows
    comparison, thresholds = tables.measure(entries, cohort, settings.bootstraps)
    # The empty tables give the columns and their types when there is no sensitivity analysis.
    varied = [_beside("", comparison, thresholds)[:0]]
    flows = [pd.DataFrame(columns=list(_FLOW)).astype(_FLOW)]
    for name in settings.sensitivity:
        other = plans[name].hold_outs
        measured = tables.measure(plans[name].entries, other.cohort, settings.bootstraps)
        varied.append(_beside(name, *measured))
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
        sets=_sets(hold_outs.population, settings),
        sensitivity=pd.concat(varied, ignore_index=True),
        sensitivity_flow=pd.concat(flows, join="inner", ignore_index=True),
        predictions=rows[["key", "cluster", "outcome"]].assign(**risks),
    )


def _sets(main: Population, settings: Compare) -> pd.DataFrame:
    return assign_sets(settings.sets, list(main.predictors), [v.name for v in main.variables])


def _beside(analysis: str, comparison: pd.DataFrame, thresholds: pd.DataFrame) -> pd.DataFrame:
    both = comparison.merge(thresholds, on=["learner", "predictors"])
    both.insert(0, "analysis", analysis)
    return both


def _main_entry(risk: Floats | None, held_out: Mask) -> Entry | None:
    if risk is None:
        return None
    shown = np.where(held_out, risk, np.nan)
    return Entry("main", "Main model", "", shown, np.full_like(shown, np.nan))
