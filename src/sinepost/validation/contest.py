"""Comparing sets of hyperparameters on one search's inner folds."""

from collections.abc import Sequence

import numpy as np

from sinepost.study.learner import Hyperparameters
from sinepost.validation.choices import Selection
from sinepost.validation.folds import Search
from sinepost.validation.trial import Fitter, Trial

LEADERS = 2
"""How many rivals go on to a race's second heat. One goes on from there."""

OPENING_EVENTS = 800
"""A race's first heat takes enough folds to hold this many of the rarer outcome."""


class Contest:
    def __init__(self, fitter: Fitter, search: Search, selection: Selection) -> None:
        self._fitter = fitter
        self._folds = search.folds
        self._columns = selection.fold_columns
        self._weights = np.array([fold.weight for fold in search.folds])
        self._c: dict[Hyperparameters, list[float]] = {}
        self._log_loss: dict[Hyperparameters, list[float]] = {}

    def best(self, candidates: Sequence[Hyperparameters]) -> Hyperparameters:
        """Score every candidate on every fold. A tie goes to the earlier."""
        self._score(candidates, len(self._folds))
        return max(candidates, key=self.mean_c)

    def race(
        self, incumbent: Hyperparameters, rivals: Sequence[Hyperparameters], tolerance: float
    ) -> Hyperparameters:
        """Give further folds only to rivals that are on course to win by the tolerance."""
        total = len(self._folds)
        events = np.cumsum([fold.rarer for fold in self._folds])
        opening = min(int(np.searchsorted(events, OPENING_EVENTS)) + 1, total)
        self._score([incumbent], total)
        for folds in range(opening, total + 1):
            self._score(rivals, folds)
            lead = {rival: self._lead(rival, incumbent, folds) for rival in rivals}
            ahead = [rival for rival in rivals if lead[rival] > tolerance * folds / total]
            rivals = sorted(ahead, key=lambda rival: -lead[rival])
            rivals = rivals[: LEADERS if folds == opening else 1]
        return rivals[0] if rivals else incumbent

    def ranked(
        self, candidates: Sequence[Hyperparameters], winner: Hyperparameters
    ) -> list[Hyperparameters]:
        """Put the winner first, and the rest by how near they came on the folds that they ran."""
        others = [candidate for candidate in candidates if candidate != winner]
        return [winner, *sorted(others, key=lambda c: -self._lead(c, winner, len(self._c[c])))]

    def mean_c(self, candidate: Hyperparameters) -> float:
        return self._mean(self._c[candidate])

    def standing(self, candidate: Hyperparameters) -> dict[str, float]:
        return {
            "folds": len(self._c[candidate]),
            "inner_c": self.mean_c(candidate),
            "inner_log_loss": self._mean(self._log_loss[candidate]),
        }

    def _score(self, candidates: Sequence[Hyperparameters], folds: int) -> None:
        # Fold by fold, so that each fold's rows are binned once.
        wanted = [
            (number, candidate)
            for number in range(folds)
            for candidate in candidates
            if number >= len(self._c.get(candidate, ()))
        ]
        trials = [Trial(self._folds[n].split, self._columns[n], c) for n, c in wanted]
        for (number, candidate), scores in zip(wanted, self._fitter.score(trials), strict=True):
            view = self._folds[number].view
            self._c.setdefault(candidate, []).append(scores.c[view])
            self._log_loss.setdefault(candidate, []).append(scores.log_loss[view])

    def _lead(self, rival: Hyperparameters, incumbent: Hyperparameters, folds: int) -> float:
        return self._mean(self._c[rival][:folds]) - self._mean(self._c[incumbent][:folds])

    def _mean(self, values: list[float]) -> float:
        return float(np.average(values, weights=self._weights[: len(values)]))
