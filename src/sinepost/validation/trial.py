"""Every fit of a validation, as a pure function that is remembered by its content."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy import sparse

from sinepost.models.boosting import bin_rows, boost, column_gains, predict_risks
from sinepost.stats.concordance import c_statistic
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.validation.encoded import Columns, EncodedCohort, Mask, digest_of
from sinepost.validation.splits import Split
from sinepost.validation.workers import Workers

SPARE_ENTRIES = 20_000_000
"""Binned rows are kept for reuse up to this many stored values, about 400 MB."""


class Trial(NamedTuple):
    split: Split
    columns: Columns
    hyperparameters: Hyperparameters


class Scores(NamedTuple):
    c: list[float]
    """One for each of the split's views, as is `log_loss`."""
    log_loss: list[float]
    gains: list[tuple[int, float]]
    """Column and total gain, if they were asked for."""


@dataclass(frozen=True)
class _Prepared:
    key: tuple[str, Columns]
    binned: xgboost.QuantileDMatrix
    scored: sparse.csr_matrix
    entries: int


class Fitter:
    def __init__(self, cohort: EncodedCohort, learner: Learner, workers: Workers) -> None:
        self.cohort = cohort
        self.learner = learner
        self.workers = workers
        self._context = f"{cohort.digest} {cohort.seed} {learner.rounds} {learner.max_bin}"
        self._spare: list[_Prepared] = []
        self._lock = threading.Lock()

    def score(self, trials: Sequence[Trial], *, gains: bool = False) -> list[Scores]:
        work = [
            (
                self._key(f"{trial.split.digest} {gains}", trial.columns, trial.hyperparameters),
                partial(self._score, trial, gains),
            )
            for trial in trials
        ]
        return [Scores(*answer) for answer in self.workers.gather(work)]

    def held_out_risks(
        self, training: Mask, held_out: Mask, columns: Columns, hyperparameters: Hyperparameters
    ) -> NDArray[np.float64]:
        def risks() -> list[float]:
            booster = self.fit(training, columns, hyperparameters)
            return predict_risks(booster, self._part(held_out, columns)).tolist()

        rows = digest_of(training, held_out, self.cohort.outcome[training])
        return np.array(
            self.workers.gather([(self._key(rows, columns, hyperparameters), risks)])[0]
        )

    def fit(
        self, training: Mask, columns: Columns, hyperparameters: Hyperparameters
    ) -> xgboost.Booster:
        """Fit on every training row, unweighted."""
        outcome = self.cohort.outcome[training]
        binned = bin_rows(self._part(training, columns), outcome, None, self.learner)
        return boost(binned, hyperparameters, self.learner, self.cohort.seed)

    def _score(self, trial: Trial, gains: bool) -> list[Any]:
        split = trial.split
        # Elimination, which wants gains, never fits the same columns twice.
        with self._borrow(split, trial.columns, keep=not gains) as prepared:
            booster = boost(prepared.binned, trial.hyperparameters, self.learner, self.cohort.seed)
            risk = predict_risks(booster, prepared.scored) if split.views else np.empty(0)
            used = column_gains(booster) if gains else {}
            del booster  # it refers to the binned rows, which another thread may now take
        outcome = self.cohort.outcome[split.scored]
        loss = -np.log(np.maximum(np.where(outcome, risk, 1 - risk), 1e-7), dtype=np.float64)
        weights = np.ones(len(loss)) if split.scored_weights is None else split.scored_weights
        return [
            [c_statistic(outcome[view], risk[view]) for view in split.views],
            [
                float((loss * weights)[view].sum() / max(weights[view].sum(), 1))
                for view in split.views
            ],
            [(trial.columns[column], gain) for column, gain in used.items()],
        ]

    @contextmanager
    def _borrow(self, split: Split, columns: Columns, *, keep: bool) -> Iterator[_Prepared]:
        """Lend binned rows to one thread at a time: XGBoost does not promise that more is safe."""
        key = (split.digest, columns)
        with self._lock:
            at = next((at for at, spare in enumerate(self._spare) if spare.key == key), None)
            prepared = None if at is None else self._spare.pop(at)
        if prepared is None:
            training, scored = (
                self._part(split.training, columns),
                self._part(split.scored, columns),
            )
            outcome = self.cohort.outcome[split.training]
            binned = bin_rows(training, outcome, split.training_weights, self.learner)
            prepared = _Prepared(key, binned, scored, training.nnz + scored.nnz)
        yield prepared
        if keep:
            with self._lock:
                self._spare.append(prepared)
                while sum(spare.entries for spare in self._spare[:-1]) > SPARE_ENTRIES:
                    self._spare.pop(0)

    def _part(self, rows: Mask | NDArray[np.int32], columns: Columns) -> sparse.csr_matrix:
        return self.cohort.matrix[rows][:, np.array(columns)]

    def _key(self, rows: str, columns: Columns, hyperparameters: Hyperparameters) -> str:
        # Through floats, so that 5 and 5.0 are one setting.
        values = [float(value) for _, value in hyperparameters]
        content = (
            f"{self._context} {rows} {values}".encode() + np.array(columns, np.int32).tobytes()
        )
        return hashlib.sha256(content).hexdigest()[:32]
