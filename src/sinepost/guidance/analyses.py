"""The further analyses, each taken far enough to meet its problems and to time it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from sinepost.analyses.compare.comparison import plan_comparison
from sinepost.analyses.compare.populations import Population, score_kinds, vary
from sinepost.analyses.compare.sets import assign_sets
from sinepost.analyses.points.score import Derivation
from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.repeat import run_repeat
from sinepost.analyses.triage.simulation import plan_sizes
from sinepost.analyses.update.analysis import Updated, update_model
from sinepost.analyses.update.episodes import episodes_of
from sinepost.analyses.update.inputs import starting_model
from sinepost.features.encoding import Variable
from sinepost.guidance.timing import Timer, timed
from sinepost.progress import Progress
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.problems import Problems
from sinepost.study.account import account
from sinepost.study.compare import Compare
from sinepost.study.method import ANALYSES
from sinepost.study.points import Points
from sinepost.study.study import Study
from sinepost.study.triage import Triage, Trial
from sinepost.study.update import Update
from sinepost.validation.developing import Developer
from sinepost.validation.encoded import EncodedCohort, encode_cohort
from sinepost.validation.folds import Search, distinct_splits
from sinepost.validation.refits import count_hold_outs
from sinepost.validation.workers import Workers

_BOOTSTRAPS_TIMED = 100


@dataclass
class Analyses:
    """Each method raises what its stage would, and returns the way to time it."""

    study: Study
    further: FurtherColumns
    variables: list[Variable]
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def encoded(self) -> EncodedCohort:
        study, further = self.study, self.further
        return encode_cohort(
            further.rows, further.predictors, self.variables, study.seed, study.folds
        )

    def try_each(self, problems: Problems) -> dict[str, Timer]:
        timers = {}
        for name in ANALYSES:
            settings = getattr(self.study, name)
            # Only updating has a model of its own, and needs none of the study's predictors.
            if settings and (self.variables or name == "update"):
                with problems.gathering():
                    timers[name] = getattr(self, name)(settings)
        return timers

    def compare(self, settings: Compare) -> Timer:
        study, further, problems = self.study, self.further, Problems()
        # Planning stops at its first mistake.
        with problems.gathering():
            assign_sets(settings.sets, list(further.predictors), [v.name for v in self.variables])
        with problems.gathering():
            scores, possible = further.read(score_kinds(settings)), study.possible_ranges()
            main = Population(further.rows, further.predictors, self.variables, scores, possible)
            plans = plan_comparison(
                main,
                partial(vary, main, further),
                settings,
                folds=study.folds,
                boosting=study.learner,
                seed=study.seed,
                workers=Workers(),
            )
        problems.raise_any()

        def seconds() -> float:
            total = 0.0
            for hold_outs, models, _ in plans.values():
                searches, clusters = hold_outs.searches, len(hold_outs.cohort.clusters)
                refits = len(searches) if hold_outs.together else clusters
                total += sum(developing_seconds(model, searches, refits) for _, model in models)
            return total

        return seconds

    def points(self, settings: Points) -> Timer:
        derivation = Derivation(
            self.further.predictors, self.variables, self.encoded.outcome, settings
        )
        _, card = timed(derivation.derive, np.ones_like(self.encoded.outcome))
        return lambda: card * (count_hold_outs(self.encoded, self.study.folds) + 1)

    def update(self, settings: Update) -> Timer:
        details, seed = self.study.variables, self.study.seed
        model = starting_model(settings, details)
        episodes = episodes_of(self.further, model, settings)

        def updated(bootstraps: int) -> Updated:
            fewer = settings.model_copy(update={"bootstraps": bootstraps})
            return update_model(model, episodes, fewer, details, seed, Workers())

        found, without = timed(updated, 0)
        if found.comparison.empty:
            self.warnings.append(
                "update will compare no methods: too few new episodes come late enough. "
                "Give a longer period, or an earlier update.compare_from."
            )

        def seconds() -> float:
            extra = timed(updated, _BOOTSTRAPS_TIMED)[1] - without
            return without + max(extra, 0) * settings.bootstraps / _BOOTSTRAPS_TIMED

        return seconds

    def triage(self, settings: Triage) -> Timer:
        further, seed, danger = self.further, self.study.seed, account(self.study)["danger"]
        prepared = prepare(
            further.rows, further.predictors, self.variables, settings, danger=danger, seed=seed
        )
        sizes = plan_sizes(prepared, settings)
        for reason, skipped in sizes[sizes["skipped"]].groupby("reason"):
            self.warnings.append(
                f"triage will skip {len(skipped)} of its {len(sizes)} sizes "
                f"({', '.join(map(str, skipped['events_per_parameter']))} events a parameter): "
                f"{str(reason).lower()}. Change triage.events_per_parameter or test_events."
            )
        trial = Trial(**settings.model_dump(include=set(Trial.model_fields)))
        repeat = partial(timed, run_repeat, prepared.population, trial, seed)
        set_sizes = sizes.loc[~sizes["skipped"], ["training", "test"]].to_numpy().tolist()
        return lambda: settings.repeats * sum(repeat(*size, 1)[1] for size in set_sizes)


def developing_seconds(
    developer: Developer, searches: Sequence[Search], refits: int, *, tuned: bool = True
) -> float:
    """Tune a learner on one inner fold and refit it once, and scale each up."""
    search = replace(searches[0], folds=searches[0].folds[:1])

    def sample(_: None) -> float:
        choice, tuning = timed(developer.choose, search)
        refit = timed(developer.risks, choice.setting, search.training, ~search.training)[1]
        return tuned * tuning * len(distinct_splits(searches)) + refit * refits

    return developer.workers.for_each(sample, [None], Progress("timing", math.inf))[0]
