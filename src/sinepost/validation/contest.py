"""Comparing sets of hyperparameters on one search's inner folds."""

import math
from collections.abc import Sequence

import numpy as np

from sinepost.study.learner import Hyperparameters
from sinepost.validation.choices import Selection
from sinepost.validation.folds import Fold, MeanScore, Search, mean_over
from sinepost.validation.splits import Scores
from sinepost.validation.trial import Fitter, Trial

LEADERS = 2
"""How many rivals go on to a race's second heat. One goes on from there."""

OPENING_EVENTS = 800
"""A race's first heat takes enough folds to hold this many of the rarer outcome."""

BRIEF_SHARE = 0.4
"""The share of the folds in the first heat of a brief race."""


def has_few_events(search: Search) -> bool:
    """Whether all its folds together cannot fill a first heat."""
    return sum(fold.rarer for fold in search.folds) < OPENING_EVENTS


def racing_trials(search: Search, rivals: int, *, brief: bool) -> int:
    """Return how many trials a search typically asks for to race these, for estimates of time."""
    folds = len(search.folds)
    return round(folds + rivals * min(_opening_folds(search.folds, brief) + 0.5, folds))


def _opening_folds(folds: Sequence[Fold], brief: bool) -> int:
    if brief:
        return math.ceil(BRIEF_SHARE * len(folds))
    events = np.cumsum([fold.rarer for fold in folds])
    return min(int(np.searchsorted(events, OPENING_EVENTS)) + 1, len(folds))


class Contest:
    def __init__(self, fitter: Fitter, search: Search, selection: Selection) -> None:
        self._fitter = fitter
        self._folds = search.folds
        self._columns = selection.fold_columns
        self._scores: dict[Hyperparameters, list[Scores]] = {}

    def best(self, candidates: Sequence[Hyperparameters]) -> Hyperparameters:
        """Score every candidate on every fold. A tie goes to the earlier."""
        self._score(candidates, len(self._folds))
        return max(candidates, key=lambda candidate: self.standing(candidate).inner_c)

    def least_loss(self, candidates: Sequence[Hyperparameters]) -> Hyperparameters:
        """As `best`, but by log loss, which also sees a model that has learnt too little."""
        self._score(candidates, len(self._folds))
        return min(candidates, key=lambda candidate: self.standing(candidate).inner_log_loss)

    def race(
        self,
        incumbent: Hyperparameters,
        rivals: Sequence[Hyperparameters],
        tolerance: float,
        *,
        brief: bool = False,
    ) -> Hyperparameters:
        """Give further folds only to rivals that lead by more than the tolerance.

        A brief race opens on fewer events, so its tolerance grows as C's standard error does.
        """
        total, opening = len(self._folds), _opening_folds(self._folds, brief)
        if brief:
            events = BRIEF_SHARE * sum(fold.rarer for fold in self._folds)
            tolerance *= math.sqrt(OPENING_EVENTS / events)
        self._score([incumbent], total)
        for folds in range(opening, total + 1):
            self._score(rivals, folds)
            lead = {rival: self._lead(rival, incumbent) for rival in rivals}
            ahead = [rival for rival in rivals if lead[rival] > tolerance]
            rivals = sorted(ahead, key=lambda rival: -lead[rival])
            rivals = rivals[: LEADERS if folds == opening else 1]
        return rivals[0] if rivals else incumbent

    def ranked(
        self, candidates: Sequence[Hyperparameters], winner: Hyperparameters
    ) -> list[Hyperparameters]:
        """Put the winner first, and the rest by how near they came on the folds that they ran."""
        others = [candidate for candidate in candidates if candidate != winner]
        return [winner, *sorted(others, key=lambda other: -self._lead(other, winner))]

    def standing(self, candidate: Hyperparameters, folds: int | None = None) -> MeanScore:
        """Return its mean over the first so many folds, or over all that it has run."""
        scores = self._scores[candidate][:folds]
        return mean_over(self._folds[: len(scores)], scores)

    def _score(self, candidates: Sequence[Hyperparameters], folds: int) -> None:
        # Fold by fold, so that each fold's rows are binned once.
        wanted = [
            (number, candidate)
            for number in range(folds)
            for candidate in candidates
            if number >= len(self._scores.get(candidate, ()))
        ]
        trials = [Trial(self._folds[n].split, self._columns[n], c) for n, c in wanted]
        for (_, candidate), scores in zip(wanted, self._fitter.score(trials), strict=True):
            self._scores.setdefault(candidate, []).append(scores)

    def _lead(self, rival: Hyperparameters, incumbent: Hyperparameters) -> float:
        """On the folds that the rival has run."""
        standing = self.standing(rival)
        return standing.inner_c - self.standing(incumbent, standing.folds).inner_c
