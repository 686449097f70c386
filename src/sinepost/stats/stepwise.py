"""Stepwise selection of whole factors, making the choices of R's `MASS::stepAIC`.

That refits the model for every possible move. Here most moves are ruled out unfitted. Any risks
that satisfy a model's score equations cap its log likelihood at their own negative entropy (the
dual problem; Minka 2003), and one linearised Newton step supplies such risks.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from sinepost.stats.design import Design, one_thread
from sinepost.stats.factors import Table, totals_by_key
from sinepost.stats.sample import Floats

Direction = Literal["forward", "backward", "both"]

_TIE = 1e-7
# Allows for rounding in a bound, as a share of the criterion.
_SLACK = 1e-7


class Step(NamedTuple):
    factor: int | None
    """What entered or left. None at the start."""
    chosen: tuple[int, ...]
    criterion: float


def stepwise(
    table: Table,
    start: Sequence[int] = (),
    *,
    direction: Direction = "both",
    penalty: float = 2,
    keep: Collection[int] = (),
    most: int | None = None,
) -> list[Step]:
    """Add or drop the factor that most lowers the criterion, until none does.

    The criterion is the deviance plus `penalty` for each coefficient: 2 gives AIC, and log n
    BIC. Factors in `keep` never leave. None enters a model that has `most`, and a larger model
    must shrink.
    """
    everything = range(len(table.factors))
    most = len(everything) if most is None else most
    with one_thread():
        model = Model(table, tuple(start), penalty)
        steps = [Step(None, model.chosen, model.criterion)]
        while True:
            size, moves = len(model.chosen), []
            if direction != "forward":
                moves += [at for at in model.chosen if at not in keep]
            if direction != "backward" and size < most:
                moves += [at for at in everything if at not in model.chosen]
            moves = [at for at in moves if at != steps[-1].factor]
            best = _best_move(model, moves, np.inf if size > most else model.criterion)
            if best is None:
                return steps
            factor, model = best
            steps.append(Step(factor, model.chosen, model.criterion))


def _best_move(model: "Model", moves: list[int], to_beat: float) -> tuple[int, "Model"] | None:
    best = None
    for bound, factor in sorted((model.least_criterion_after(at), at) for at in moves):
        if bound > to_beat + _SLACK * (1 + to_beat):
            break
        rival = model.after(factor)
        # A factor that adds nothing to the others leaves, and otherwise the earliest wins a tie.
        wins_tie = factor in model.chosen if best is None else factor < best[0]
        if rival.criterion < to_beat + (_TIE if wins_tie else -_TIE):
            best, to_beat = (factor, rival), rival.criterion
    return best


class Model:
    """The maximum likelihood fit to some of a table's factors."""

    def __init__(
        self, table: Table, chosen: tuple[int, ...], penalty: float, start: Floats | None = None
    ) -> None:
        self.chosen, self._table, self._penalty = chosen, table, penalty
        self._patterns, self._pattern_of_row = table.patterns(chosen)
        self._fit = self._patterns.fit("never", start)
        self._rank = int((~self._fit.aliased).sum())
        self.criterion = penalty * self._rank - 2 * self._fit.log_likelihood

    def after(self, factor: int) -> "Model":
        """Return the model with this factor added, or dropped if it is in."""
        if factor in self.chosen:
            others = tuple(at for at in self.chosen if at != factor)
            return Model(self._table, others, self._penalty)
        start = np.pad(self._fit.coefficients, (0, self._table.factors[factor].columns.shape[1]))
        return Model(self._table, (*self.chosen, factor), self._penalty, start)

    def least_criterion_after(self, factor: int) -> float:
        ceiling, rank = self._without(factor) if factor in self.chosen else self._with(factor)
        return self._penalty * rank - 2 * ceiling

    @cached_property
    def _design(self) -> Design:
        return Design(self._patterns.design, intercept=True)

    @cached_property
    def _risk(self) -> Floats:
        return expit(self._design.times(self._fit.coefficients))

    def _without(self, factor: int) -> tuple[float, int]:
        own = 1 + np.flatnonzero(self._patterns.factor_of_column == self.chosen.index(factor))
        rank = self._rank - int((~self._fit.aliased[own]).sum())
        # Another factor's aliased column might take over from the one that goes.
        if self._fit.aliased.any():
            return self._fit.log_likelihood, rank
        covariance, risk = self._fit.covariance, self._risk
        pull = np.linalg.lstsq(covariance[np.ix_(own, own)], self._fit.coefficients[own])[0]
        move = -self._design.times(covariance[:, own] @ pull)
        # The present risks satisfy the smaller model's equations too, so part of the step will do.
        overshoot = np.maximum(move * risk, move * (risk - 1)).max(initial=1)
        moved = risk + risk * (1 - risk) * move / overshoot
        return _negative_entropy(moved, self._patterns.patients), rank

    def _with(self, at: int) -> tuple[float, int]:
        table, factor, patterns = self._table, self._table.factors[at], len(self._risk)
        keys = self._pattern_of_row + np.intp(patterns) * factor.level
        keys, patients = totals_by_key(keys, patterns * factor.levels, table.patients)
        starts = keys.searchsorted(patterns * np.arange(factor.levels + 1))
        level = np.repeat(np.arange(factor.levels), np.diff(starts))
        pattern = keys - patterns * level
        risk = self._risk[pattern]
        variance = risk * (1 - risk)

        by_level = sparse.csr_array(
            (patients * variance, pattern, starts), (factor.levels, patterns)
        )
        with_model = by_level @ self._design.matrix
        with_model = with_model.toarray() if self._design.is_sparse else with_model
        shared = factor.columns.T @ with_model
        own = factor.columns.T * with_model[:, 0] @ factor.columns
        explained = self._fit.covariance @ shared.T
        observed = np.bincount(factor.level, table.events, factor.levels)
        score = (observed - np.bincount(level, patients * risk, factor.levels)) @ factor.columns

        scale = np.sqrt(own.diagonal() + 1e-300)
        sizes, axes = np.linalg.eigh((own - shared @ explained) / np.outer(scale, scale))
        new = sizes > 1e-7
        rank = self._rank + int(new.sum())
        if not new.all():
            return 0, rank
        step = axes @ (score / scale @ axes / sizes) / scale
        move = (factor.columns @ step)[level] - self._design.times(explained @ step)[pattern]
        if np.maximum(move * risk, move * (risk - 1)).max() > 1:
            return 0, rank  # The step leaves the range of risks, so it caps nothing.
        return _negative_entropy(risk + variance * move, patients), rank


def _negative_entropy(risk: Floats, patients: Floats) -> float:
    risk = np.clip(risk, 1e-300, 1 - 1e-16)
    return float(patients @ (risk * np.log(risk) + (1 - risk) * np.log(1 - risk)))
