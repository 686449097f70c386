"""The search of the narrowed grid, within each hold-out's training hospitals."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sinepost.progress import Progress
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.study.tune import Tune
from sinepost.validation.choices import Selection, Shortlist, Tuned, by_hold_out
from sinepost.validation.contest import Contest, racing_trials
from sinepost.validation.folds import MeanScore, Search
from sinepost.validation.trial import Fitter


def tune(
    fitter: Fitter,
    searches: Sequence[Search],
    selections: Sequence[Selection],
    shortlists: Sequence[Shortlist],
    settings: Tune,
) -> tuple[list[Tuned], pd.DataFrame]:
    """Return each search's point of the grid, and the scores of all that it tried."""

    def choose(at: int) -> tuple[Tuned, list[dict[str, Any]]]:
        contest = Contest(fitter, searches[at], selections[at])
        if settings.search == "every_point":
            points = _grid(shortlists[at])
            winner = contest.best(points)
        else:
            points = _grid_sample(shortlists[at], settings.rivals, fitter.cohort.seed)
            brief = shortlists[at].cautious
            winner = contest.race(points[0], points[1:], settings.tolerance, brief=brief)
        scores = [
            dict(point) | contest.standing(point)._asdict() | {"chosen": point == winner}
            for point in points
        ]
        return _for_refit(winner, contest.standing(winner), searches[at], fitter.learner), scores

    trials = sum(
        tuning_trials(
            search, math.prod(map(len, own.values.values())), settings, brief=own.cautious
        )
        for search, own in zip(searches, shortlists, strict=True)
    )
    decisions = fitter.workers.for_each(choose, range(len(searches)), Progress("tune", trials))
    return [tuned for tuned, _ in decisions], by_hold_out(searches, [rows for _, rows in decisions])


def tuning_trials(search: Search, points: int, settings: Tune, *, brief: bool) -> int:
    """Exact for the whole grid; typical for a race."""
    if settings.search == "every_point":
        return points * len(search.folds)
    return racing_trials(search, min(settings.rivals, points - 1), brief=brief)


def _for_refit(
    winner: Hyperparameters, standing: MeanScore, search: Search, learner: Learner
) -> Tuned:
    rounds = float(standing.rounds * learner.slowdown)
    if learner.stop_early:
        # The refit has more rows than an inner fit had, and they bear more trees.
        inner_rows = [len(fold.split.training) + fold.split.thinned_rows for fold in search.folds]
        rounds *= search.training.sum() / np.mean(inner_rows)
    return Tuned(
        hyperparameters=winner.model_copy(update={"eta": winner.eta / learner.slowdown}),
        rounds=round(rounds),
        inner_c=standing.inner_c,
    )


def _grid(shortlist: Shortlist) -> list[Hyperparameters]:
    """Narrowing's winner comes first. The order, which settles ties, is `GridSearchCV`'s."""
    names = sorted(shortlist.values)
    return [
        Hyperparameters.model_validate(dict(zip(names, values, strict=True)))
        for values in product(*(shortlist.values[name] for name in names))
    ]


def _grid_sample(shortlist: Shortlist, rivals: int, seed: int) -> list[Hyperparameters]:
    """Return narrowing's winner and a Latin hypercube of the grid: each value equally often.

    Points are drawn by the values' order of size, not of merit, so that hold-outs with the same
    shortlists race the same points and share their fits.
    """
    generator = np.random.default_rng(seed)
    columns = {
        name: [best[0], *np.resize(sorted(best), rivals)[generator.permutation(rivals)].tolist()]
        for name, best in shortlist.values.items()
    }
    points = pd.DataFrame(columns).drop_duplicates().to_dict("records")
    return [Hyperparameters.model_validate(point) for point in points]
