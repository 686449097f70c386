"""The model for each held-out hospital with its risks there, and the final model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from sinepost.models.model_file import ModelFile
from sinepost.progress import Progress
from sinepost.stats.sample import Mask
from sinepost.study.decision import Decision
from sinepost.study.folds import Folds
from sinepost.validation.decision import Decided, Risks, decide
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import FINAL, Fold, Search, plan_searches
from sinepost.validation.refits import count_hold_outs, each_hold_out
from sinepost.validation.workers import Workers


class Refit(NamedTuple):
    risk: Risks
    variables: list[str]
    settings: dict[str, float]


class MainModel(Protocol):
    """A way to develop the study's model. `at` is the place of the search that it is tuned by."""

    def refit(self, at: int, training: Mask, scored: Mask) -> Refit: ...

    def out_of_fold(self, at: int, fold: Fold, training: Mask, scored: Mask) -> Risks: ...

    def final(self) -> tuple[ModelFile, Refit]:
        """Fit to every row. Nothing is left to score."""


@dataclass(frozen=True)
class HeldOut:
    risks: pd.DataFrame
    """Each row's `risk`, and under a cap its model's `threshold`. Blank if it is never held out."""
    choices: pd.DataFrame
    """The rows and settings of each hold-out's model, and last of the final one."""
    variables: pd.DataFrame
    """A row for each `held_out` and `variable` chosen."""
    model: ModelFile
    """The final model, with any recalibration and threshold."""


def hold_out(
    main: MainModel,
    cohort: EncodedCohort,
    workers: Workers,
    searches: Sequence[Search],
    folds: Folds,
    decision: Decision,
) -> HeldOut:
    search_of = {name: at for at, search in enumerate(searches) for name in search.held_out}
    risk, threshold = np.full((2, len(cohort.outcome)), np.nan)
    unthinned = folds.model_copy(update={"thin_to": None})
    whole = plan_searches(cohort, unthinned) if decision.is_learnt else searches
    final = []

    @cache
    def decided_by(at: int) -> Decided:
        used = {fold.number for fold in searches[at].folds}
        own = [fold for fold in whole[at].folds if fold.number in used]
        return decide(cohort, own, lambda *rows: main.out_of_fold(at, *rows), decision)

    def develop(name: str, training: Mask, held_out: Mask) -> tuple[dict[str, Any], list[str]]:
        decided = decided_by(search_of[name])
        if name == FINAL:
            model, refit = main.final()
            final.append(model.replace(**dict(decided)))
        else:
            refit = main.refit(search_of[name], training, held_out)
            risk[held_out], threshold[held_out] = decided.recalibrate(refit.risk), decided.threshold
        shared = cohort.same_patients(held_out) & ~held_out
        return {
            "training_rows": int(training.sum()),
            "training_events": int(cohort.outcome[training].sum()),
            "shared_patient_rows_removed": int((shared & ~training).sum()),
            "shared_patient_rows_kept": int((shared & training).sum()),
            "variables": len(refit.variables),
            **refit.settings,
            **decided.figures(),
        }, refit.variables

    inner = sum(len(search.folds) for search in searches) * decision.is_learnt
    progress = Progress("fit", count_hold_outs(cohort, folds) + 1 + inner)
    found = each_hold_out(cohort, workers, folds, develop, progress)
    answers = list(zip([*cohort.clusters, FINAL], found, strict=True))
    risks = pd.DataFrame({"risk": risk} | ({"threshold": threshold} if decision.cap else {}))
    chosen = [(name, variable) for name, (_, variables) in answers for variable in variables]
    return HeldOut(
        risks,
        pd.DataFrame([{"held_out": name, **row} for name, (row, _) in answers]),
        pd.DataFrame(chosen, columns=["held_out", "variable"], dtype="str"),
        final[0],
    )
