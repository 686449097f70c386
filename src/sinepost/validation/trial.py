"""Every fit of a validation, as a pure function that is remembered by its content."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy import sparse

from sinepost.models.boosting import bin_rows, boost, column_gains, predict_risks, staged_risks
from sinepost.stats.concordance import c_statistic
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.validation.encoded import Columns, EncodedCohort, Mask, digest_of
from sinepost.validation.splits import Split
from sinepost.validation.workers import Workers

SPARE_ENTRIES = 30_000_000
"""Binned rows are kept for reuse up to this many stored values, about 500 MB."""


class Trial(NamedTuple):
    split: Split
    columns: Columns
    hyperparameters: Hyperparameters


class Scores(NamedTuple):
    rounds: list[int]
    """The numbers of trees at which the fit was scored."""
    c: list[list[float]]
    """By the split's view, then by number of trees, as is `log_loss`."""
    log_loss: list[list[float]]
    gains: list[tuple[int, float]]
    """Column and total gain, if they were asked for."""


@dataclass(frozen=True, eq=False)
class _Prepared:
    key: tuple[str, Columns]
    columns: NDArray[np.intp]
    binned: xgboost.QuantileDMatrix
    scored: sparse.csr_matrix
    entries: int


class Fitter:
    def __init__(self, cohort: EncodedCohort, learner: Learner, workers: Workers) -> None:
        self.cohort = cohort
        self.learner = learner
        self.workers = workers
        self._context = f"{cohort.digest} {cohort.seed} {learner.max_bin}"
        self._spare: list[_Prepared] = []
        self._lock = threading.Lock()

    def score(self, trials: Sequence[Trial], *, gains: bool = False) -> list[Scores]:
        asked = f"{self.learner.stops} {gains}"
        work = [
            (
                self._key(f"{trial.split.digest} {asked}", trial.columns, trial.hyperparameters),
                partial(self._score, trial, gains),
            )
            for trial in trials
        ]
        return [Scores(*answer) for answer in self.workers.gather(work)]

    def held_out_risks(
        self,
        training: Mask,
        held_out: Mask,
        columns: Columns,
        hyperparameters: Hyperparameters,
        rounds: int,
    ) -> NDArray[np.float64]:
        def risks() -> list[float]:
            booster = self.fit(training, columns, hyperparameters, rounds)
            return predict_risks(booster, self.cohort.matrix[held_out][:, columns]).tolist()

        rows = digest_of(training, held_out, self.cohort.outcome[training])
        key = self._key(f"{rows} {rounds}", columns, hyperparameters)
        return np.array(self.workers.gather([(key, risks)])[0])

    def fit(
        self, training: Mask, columns: Columns, hyperparameters: Hyperparameters, rounds: int
    ) -> xgboost.Booster:
        """Fit on every training row, unweighted."""
        matrix, outcome = self.cohort.matrix[training][:, columns], self.cohort.outcome[training]
        binned = bin_rows(matrix, outcome, None, self.learner)
        return boost(binned, hyperparameters, rounds, self.learner, self.cohort.seed)

    def _score(self, trial: Trial, gains: bool) -> Scores:
        split, learner = trial.split, self.learner
        # Elimination, which wants gains, never fits the same columns twice.
        with self._borrow(split, trial.columns, keep=not gains) as prepared:
            booster = boost(
                prepared.binned, trial.hyperparameters, learner.rounds, learner, self.cohort.seed
            )
            risks = list(
                staged_risks(booster, prepared.scored, learner.stops) if split.views else []
            )
            used = column_gains(booster) if gains else {}
            del booster  # it refers to the binned rows, which another thread may now take
        outcome = self.cohort.outcome[split.scored]
        weights = np.ones(len(outcome)) if split.scored_weights is None else split.scored_weights
        losses = [weights * _log_losses(outcome, risk) for risk in risks]
        return Scores(
            learner.stops,
            [[c_statistic(outcome[view], risk[view]) for risk in risks] for view in split.views],
            [
                [float(loss[view].sum() / max(weights[view].sum(), 1)) for loss in losses]
                for view in split.views
            ],
            [(int(prepared.columns[column]), gain) for column, gain in used.items()],
        )

    @contextmanager
    def _borrow(self, split: Split, columns: Columns, *, keep: bool) -> Iterator[_Prepared]:
        """Lend binned rows to one thread at a time: XGBoost does not promise that more is safe."""
        with self._lock:
            matches = [spare for spare in self._spare if spare.key == (split.digest, columns)]
            if matches:
                self._spare.remove(matches[0])
        prepared = matches[0] if matches else self._prepare(split, columns)
        yield prepared
        if keep:
            with self._lock:
                self._spare.append(prepared)
                while sum(spare.entries for spare in self._spare[:-1]) > SPARE_ENTRIES:
                    self._spare.pop(0)

    def _prepare(self, split: Split, columns: Columns) -> _Prepared:
        training, used = self.cohort.matrix[split.training], np.array(columns)
        common = training.getnnz(axis=0)[used] >= split.min_column_rows
        used = used[common] if common.any() else used
        training, scored = training[:, used], self.cohort.matrix[split.scored][:, used]
        outcome = self.cohort.outcome[split.training]
        binned = bin_rows(training, outcome, split.training_weights, self.learner)
        return _Prepared((split.digest, columns), used, binned, scored, training.nnz + scored.nnz)

    def _key(self, fit: str, columns: Columns, hyperparameters: Hyperparameters) -> str:
        # Through floats, so that 5 and 5.0 are one setting.
        values = [float(value) for _, value in hyperparameters]
        content = f"{self._context} {fit} {values}".encode() + np.array(columns, np.int32).tobytes()
        return hashlib.sha256(content).hexdigest()[:32]


def _log_losses(outcome: Mask, risk: NDArray[np.float32]) -> NDArray[np.float64]:
    return -np.log(np.maximum(np.where(outcome, risk, 1 - risk), 1e-7), dtype=np.float64)
