"""Every fit of a validation, as a pure function that is remembered by its content."""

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

from sinepost.models.boosting import bin_rows, boost, column_gains, predict_risks, staged_risks
from sinepost.stats.concordance import c_statistic
from sinepost.stats.sample import Mask
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.validation.encoded import Columns, EncodedCohort, digest_of
from sinepost.validation.refits import remembered
from sinepost.validation.splits import Scores, Split
from sinepost.validation.workers import Workers

SPARE_ENTRIES = 30_000_000
"""Binned rows are kept for reuse up to this many stored values, about 500 MB."""


class Trial(NamedTuple):
    split: Split
    columns: Columns
    hyperparameters: Hyperparameters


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
                f"{trial.split.digest} {asked} {self._recipe(*trial[1:])}",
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
            booster, used = self._fit(training, columns, hyperparameters, rounds)
            return predict_risks(booster, self.cohort.matrix[held_out][:, used]).tolist()

        recipe = f"{self._recipe(columns, hyperparameters)} {rounds}"
        return np.array(remembered(self.workers, self.cohort, recipe, training, held_out, risks))

    def final_booster(
        self, columns: Columns, hyperparameters: Hyperparameters, rounds: int
    ) -> tuple[xgboost.Booster, list[int]]:
        """Return the fit to every row, and the columns that it takes."""
        everyone = np.ones_like(self.cohort.outcome)

        def saved() -> list[Any]:
            booster, used = self._fit(everyone, columns, hyperparameters, rounds)
            return [booster.save_raw("json").decode(), used.tolist()]

        recipe = f"final {self._recipe(columns, hyperparameters)} {rounds}"
        text, used = remembered(self.workers, self.cohort, recipe, everyone, ~everyone, saved)
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(text, "ascii")), used

    def _fit(
        self, training: Mask, columns: Columns, hyperparameters: Hyperparameters, rounds: int
    ) -> tuple[xgboost.Booster, NDArray[np.intp]]:
        """Fit on every training row, unweighted."""
        # A row weighs a quarter at most, so a rarer column cannot fill a leaf and only costs time.
        # When columns are sampled, though, leaving it out would change which are drawn.
        fewest = 4 * hyperparameters.min_child_weight * (hyperparameters.colsample_bytree == 1)
        matrix, used = _common_columns(self.cohort.matrix[training], columns, fewest)
        binned = bin_rows(matrix, self.cohort.outcome[training], None, self.learner)
        return boost(binned, hyperparameters, rounds, self.learner, self.cohort.seed), used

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
        losses = [split.log_losses(outcome, risk) for risk in risks]
        return Scores(
            learner.stops,
            [[c_statistic(outcome[view], risk[view]) for risk in risks] for view in split.views],
            [list(by_stop) for by_stop in zip(*losses, strict=True)],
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
        rows = self.cohort.matrix[split.training]
        training, used = _common_columns(rows, columns, split.min_column_rows)
        scored = self.cohort.matrix[split.scored][:, used]
        outcome = self.cohort.outcome[split.training]
        binned = bin_rows(training, outcome, split.training_weights, self.learner)
        return _Prepared((split.digest, columns), used, binned, scored, training.nnz + scored.nnz)

    def _recipe(self, columns: Columns, hyperparameters: Hyperparameters) -> str:
        # Through floats, so that 5 and 5.0 are one setting.
        values = [float(value) for _, value in hyperparameters]
        return f"{self._context} {values} {digest_of(np.array(columns))}"


def _common_columns(
    rows: sparse.csr_matrix, columns: Columns, fewest: float
) -> tuple[sparse.csr_matrix, NDArray[np.intp]]:
    """Keep those of `columns` that at least so many rows have, or all if none has."""
    used = np.array(columns)
    common = rows.getnnz(axis=0)[used] >= fewest
    used = used[common] if common.any() else used
    return rows[:, used], used
