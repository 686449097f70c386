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
from sinepost.stats.factors import Table, total_by, totals_by_key
from sinepost.stats.newton import independent_columns
from sinepost.stats.sample import Floats, Integers, Mask

Direction = Literal["forward", "backward", "both"]

_TIE = 1e-7
# Allows for rounding in a bound, as a share of the criterion.
_SLACK = 1e-7
# In events: the most by which risks may miss a score equation.
_UNSOLVED = 1e-8
_CERTAIN = 1e-6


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

    @cached_property
    def _separated(self) -> Mask:
        return np.minimum(self._risk, 1 - self._risk) < _CERTAIN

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
        cells = _Cells(self._table, at, self._pattern_of_row, self._design)
        # Under separation the covariance is mostly rounding.
        ceiling = None if self._separated.any() else self._from_own_risks(cells)
        if ceiling is not None:
            return ceiling, self._rank + cells.width
        information, _ = self._joint(cells, np.full(len(cells.pattern), 0.5))
        return self._from_nearer(cells) or 0, int(independent_columns(information[None]).sum())

    def _from_own_risks(self, cells: "_Cells") -> float | None:
        risk = self._risk[cells.pattern]
        shared, own, score = cells.sums(risk)
        explained = self._fit.covariance @ shared.T
        scale = np.sqrt(own.diagonal() + 1e-300)
        sizes, axes = np.linalg.eigh((own - shared @ explained) / np.outer(scale, scale))
        if not (sizes > 1e-7).all():
            return None
        step = axes @ (score / scale @ axes / sizes) / scale
        return cells.ceiling(risk, -explained @ step, step)

    def _from_nearer(self, cells: "_Cells") -> float | None:
        """Step from risks that suit each new level, at the cost of a new information matrix.

        A level with one outcome only, as is usual when events are rare, then starts at the edge
        of the range and stays there. A step from the model's own risks would overshoot it.
        """
        risk = np.where(self._separated, self._risk.round(), self._risk)
        risk = cells.recalibrated(risk[cells.pattern])
        information, score = self._joint(cells, risk)
        step = np.asarray(np.linalg.lstsq(information, score)[0], np.float64)
        if np.abs(information @ step - score).max() > _UNSOLVED:
            return None
        return cells.ceiling(risk, step[: self._design.width], step[self._design.width :])

    def _joint(self, cells: "_Cells", risk: Floats) -> tuple[Floats, Floats]:
        """Return the larger model's information and score, at any risks."""
        shared, own, score = cells.sums(risk)
        expected = cells.patients * risk
        [gram] = self._design.gram(total_by(cells.pattern, expected * (1 - risk))[None])
        left = self._design.totals(self._patterns.events - total_by(cells.pattern, expected))
        return np.block([[gram, shared.T], [shared, own]]), np.append(left, score)


class _Cells:
    """The patients who share both one of a model's patterns and a level of a new factor."""

    def __init__(self, table: Table, at: int, pattern_of_row: Integers, design: Design) -> None:
        factor, patterns = table.factors[at], design.rows
        keys = pattern_of_row + np.intp(patterns) * factor.level
        keys, self.patients = totals_by_key(keys, patterns * factor.levels, table.patients)
        self._starts = keys.searchsorted(patterns * np.arange(factor.levels + 1))
        self._level = np.repeat(np.arange(factor.levels), np.diff(self._starts))
        self.pattern = keys - patterns * self._level
        self._events = np.bincount(factor.level, table.events, factor.levels)
        self._columns, self._design = factor.columns, design
        self.width = factor.columns.shape[1]

    def sums(self, risk: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the new columns' information, with the model's and their own, and their score."""
        design, columns = self._design, self._columns
        by_level = sparse.csr_array(
            (self.patients * risk * (1 - risk), self.pattern, self._starts),
            (len(columns), design.rows),
        )
        with_model = by_level @ design.matrix
        with_model = with_model.toarray() if design.is_sparse else with_model
        own = columns.T * with_model[:, 0] @ columns
        return columns.T @ with_model, own, (self._events - self._by_level(risk)) @ columns

    def recalibrated(self, risk: Floats) -> Floats:
        """Scale the odds by each level's observed odds over its expected odds."""
        others = np.maximum(self._by_level(1.0) - self._events, 0)
        up, down = (
            share * (observed / (self._by_level(share) + 1e-100))[self._level]
            for share, observed in ((risk, self._events), (1 - risk, others))
        )
        return up / (up + down + 1e-300)

    def ceiling(self, risk: Floats, model_step: Floats, own_step: Floats) -> float | None:
        """None if the step leaves the range of risks, and so caps nothing."""
        move = (self._columns @ own_step)[self._level] + self._design.times(model_step)[
            self.pattern
        ]
        moved = risk + risk * (1 - risk) * move
        if moved.min() < 0 or moved.max() > 1:
            return None
        return _negative_entropy(moved, self.patients)

    def _by_level(self, share: Floats | float) -> Floats:
        return total_by(self._level, self.patients * share, len(self._columns))


def _negative_entropy(risk: Floats, patients: Floats) -> float:
    risk = np.clip(risk, 1e-300, 1 - 1e-16)
    return float(patients @ (risk * np.log(risk) + (1 - risk) * np.log(1 - risk)))
