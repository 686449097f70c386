"""Narrowing: each hyperparameter in turn, with the earlier winners carried forward."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from sinepost.progress import Progress
from sinepost.study.learner import Hyperparameters
from sinepost.study.narrow import Narrow
from sinepost.validation.choices import Selection, Shortlist, by_hold_out
from sinepost.validation.contest import Contest, has_few_events, racing_trials
from sinepost.validation.folds import Search, deciding_searches
from sinepost.validation.trial import Fitter

SIMPLER_WHEN_HIGHER = {"min_child_weight", "gamma"}

RIVALS_A_SETTING = 2.5
"""Typical, for estimates of time."""


def narrow(
    fitter: Fitter, searches: Sequence[Search], selections: Sequence[Selection], settings: Narrow
) -> tuple[list[Shortlist], pd.DataFrame]:
    """Return each search's best few values, and the scores of all that it tried."""
    deciding = deciding_searches(searches, settings.sees)
    progress = Progress("narrow", sum(narrowing_trials(search, settings) for search in deciding))
    decisions = fitter.workers.for_each(
        lambda pair: _shortlist(fitter, *pair, settings),
        list(zip(deciding, selections[-len(deciding) :], strict=True)),
        progress,
    )
    shortlists = [shortlist for shortlist, _ in decisions]
    if settings.sees == "cohort":
        shortlists *= len(searches)
    return shortlists, by_hold_out(deciding, [profile for _, profile in decisions])


def cautious_start(search: Search, settings: Narrow) -> Hyperparameters | None:
    """Return it if this search is to try it. Estimates of time assume that it then wins."""
    return settings.cautious_start if has_few_events(search) else None


def narrowing_trials(search: Search, settings: Narrow) -> int:
    if settings.search == "every_value":
        return len(search.folds) * sum(len(values) for _, values in settings.values)
    rivals = sum(min(len(values) - 1, RIVALS_A_SETTING) for _, values in settings.values)
    brief = cautious_start(search, settings) is not None
    beaten_starts = len(settings.start) if brief else 0
    return beaten_starts * len(search.folds) + racing_trials(search, round(rivals), brief=brief)


def _shortlist(
    fitter: Fitter, search: Search, selection: Selection, settings: Narrow
) -> tuple[Shortlist, list[dict[str, Any]]]:
    contest = Contest(fitter, search, selection)
    winner, *others = settings.start
    if others:
        winner = contest.race(winner, others, settings.tolerance)
    # Few events mostly want small, slow trees, and a long search from there only chases noise.
    if fallback := cautious_start(search, settings):
        winner = contest.least_loss([winner, fallback])
    cautious = winner == fallback
    race = partial(contest.race, tolerance=settings.tolerance, brief=cautious)
    best_values, profile = {}, []
    for name, given in settings.values:
        # Simplest first, since ties go to the earlier.
        values = sorted(set(given), reverse=name in SIMPLER_WHEN_HIGHER)
        candidates = [Hyperparameters(**dict(winner) | {name: value}) for value in values]
        if settings.search == "every_value":
            winner = contest.best(candidates)
        else:
            distances = [abs(value - getattr(winner, name)) for value in values]
            start = distances.index(min(distances))
            winner, candidates = _coarse_to_fine(race, candidates, start)
        ranked = contest.ranked(candidates, winner)
        best_values[name] = [getattr(candidate, name) for candidate in ranked[: settings.keep]]
        profile += [
            {"hyperparameter": name, "value": getattr(candidate, name), "rank": rank}
            | contest.standing(candidate)._asdict()
            for rank, candidate in enumerate(ranked, start=1)
        ]
    return Shortlist(values=best_values, cautious=cautious), profile


def _coarse_to_fine(
    race: Callable[[Hyperparameters, list[Hyperparameters]], Hyperparameters],
    candidates: list[Hyperparameters],
    at: int,
) -> tuple[Hyperparameters, list[Hyperparameters]]:
    """Walk from `at` in long strides, then in shorter ones. Return the winner and all tried.

    If neither of the first two rivals wins, the setting is flat here and the walk ends.
    """
    start, tried = at, {at}
    stride = max(round(len(candidates) / 4), 1)
    while stride:
        reach = [min(max(at + stride * n, 0), len(candidates) - 1) for n in (-1, 1, -2, 2)]
        near = [place for place in dict.fromkeys(reach) if place != at][:2]
        rivals = [candidates[place] for place in near if place not in tried]
        tried.update(near)
        winner = candidates.index(race(candidates[at], rivals))
        if winner == at:
            stride = 0 if at == start else stride // 2
        at = winner
    return candidates[at], [candidates[place] for place in sorted(tried)]
