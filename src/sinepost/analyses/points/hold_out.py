"""Each row's score on a card that was derived, from start to finish, without its hospital."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.points.score import Derivation, Score
from sinepost.errors import InputError
from sinepost.progress import Progress
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import FINAL, rows_left_by, rows_of
from sinepost.validation.workers import Workers


class HeldOut(NamedTuple):
    final: Score
    """Derived from every row."""
    scores: pd.DataFrame
    """Row for row with the cohort, and blank where a row is never held out: its `points`, their
    `risk`, the regression's `unrounded_risk`, and its card's `cut_off` by Youden's index."""
    choices: pd.DataFrame
    """What each card was derived from, and last the final one."""
    items: list[set[str]]
    """The names of each held-out card's items."""


def hold_out(
    derivation: Derivation,
    cohort: EncodedCohort,
    predictors: pd.DataFrame,
    folds: Folds,
    workers: Workers,
) -> HeldOut:
    """The hold-outs are the main model's, so `model: points` gives these same risks."""
    if cohort.cluster.max() < 0:
        raise InputError("The test set is empty. Raise folds.test_share.")
    columns = ["points", "risk", "unrounded_risk", "cut_off"]
    scores = np.full((len(cohort.outcome), len(columns)), np.nan)
    final: list[Score] = []

    def derive(name: str) -> tuple[dict[str, Any], set[str]]:
        held_out = rows_of(cohort, name)
        score = derivation.derive(rows_left_by(cohort, held_out, folds))
        if name == FINAL:
            final.append(score)
        else:
            design = score.model.layouts[0].matrix(predictors[held_out])
            risk, _, points = score.model.calculate(lambda _: design)
            unrounded, _, _ = score.unrounded.calculate(lambda _: design)
            cut_off = np.full(len(risk), score.youden_cut_off)
            scores[held_out] = np.column_stack([points, risk, unrounded, cut_off])
        items = [item.name for item in score.items]
        return {
            "held_out": name,
            "training_rows": int(score.totals["n"].sum()),
            "items": len(items),
            "intercept": score.line[0],
            "slope": score.line[1],
            "cut_off": score.youden_cut_off,
            "item_names": "; ".join(items),
        }, set(items)

    names = [*cohort.clusters, FINAL]
    answers = workers.for_each(
        lambda name: workers.run(partial(derive, name)), names, Progress("points", len(names))
    )
    choices, items = map(list, zip(*answers, strict=True))
    return HeldOut(
        final[0], pd.DataFrame(scores, columns=columns), pd.DataFrame(choices), items[:-1]
    )
