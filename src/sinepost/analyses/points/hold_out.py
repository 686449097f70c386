"""Each row's score on a card that was derived, from start to finish, without its hospital."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sinepost.analyses.points.score import Derivation, Score
from sinepost.errors import InputError
from sinepost.progress import Progress
from sinepost.stats.sample import Integers
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.folds import FINAL, rows_left_by
from sinepost.validation.layouts import deal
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
    most: int,
    workers: Workers,
) -> HeldOut:
    """Hold out each hospital in turn, or `most` groups of them if there are more."""
    if cohort.cluster.max() < 0:
        raise InputError("The test set is empty. Raise folds.test_share.")
    names, turn = _turns(cohort, most)
    columns = ["points", "risk", "unrounded_risk", "cut_off"]
    scores = np.full((len(turn), len(columns)), np.nan)
    items: list[set[str]] = [set() for _ in names]
    final: list[Score] = []

    def derive(at: int) -> dict[str, Any]:
        held_out = turn == at
        score = derivation.derive(rows_left_by(cohort, held_out, folds))
        if at == len(names):
            final.append(score)
        else:
            design = score.model.layouts[0].matrix(predictors[held_out])
            risk, _, points = score.model.calculate(lambda _: design)
            unrounded, _, _ = score.unrounded.calculate(lambda _: design)
            cut_off = np.full(len(risk), score.youden_cut_off)
            scores[held_out] = np.column_stack([points, risk, unrounded, cut_off])
            items[at] = {item.name for item in score.items}
        return {
            "held_out": [*names, FINAL][at],
            "training_rows": int(score.totals["n"].sum()),
            "items": len(score.items),
            "intercept": score.line[0],
            "slope": score.line[1],
            "cut_off": score.youden_cut_off,
            "item_names": "; ".join(item.name for item in score.items),
        }

    choices = workers.for_each(
        lambda at: workers.run(partial(derive, at)),
        range(len(names) + 1),
        Progress("points", len(names) + 1),
    )
    return HeldOut(final[0], pd.DataFrame(scores, columns=columns), pd.DataFrame(choices), items)


def _turns(cohort: EncodedCohort, most: int) -> tuple[list[str], Integers]:
    """Return what is held out in turn, and each row's place in that list, or -1."""
    if len(cohort.clusters) <= most:
        return cohort.clusters, cohort.cluster
    group_of = deal(np.bincount(cohort.cluster), most)
    names = np.array(cohort.clusters, dtype=object)
    return ["; ".join(names[group_of == at]) for at in range(most)], group_of[cohort.cluster]
