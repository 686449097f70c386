"""The rows of one inner fit, thinned where an outcome is rare."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sinepost.stats.sample import Mask
from sinepost.study.folds import Folds
from sinepost.validation.encoded import EncodedCohort, digest_of

FEWEST_THINNED_ROWS = 12_000
"""Below this a fit costs little, and thinning would only add noise."""

SCORED_RATE_FACTOR = 2
"""Scoring a row is cheaper than training on it, so more are kept."""


@dataclass(frozen=True, eq=False)
class Split:
    training: NDArray[np.int32]
    training_weights: NDArray[np.float32] | None
    scored: NDArray[np.int32]
    scored_weights: NDArray[np.float32] | None
    views: tuple[Mask, ...]
    """Sets of the scored rows, one for each search that shares the fit."""
    min_column_rows: int
    digest: str
    """Of all the above, and of those rows' outcomes."""
    thinned_rows: int
    withheld_rows: int
    """Not trained on, because their patient is on the other side."""
    unscored_rows: tuple[int, ...]
    """For each view, not scored because their patient is held out."""

    def log_losses(self, outcome: Mask, risk: NDArray[np.floating]) -> list[float]:
        """Return each view's mean log loss, given the scored rows' outcomes and risks."""
        weights = np.ones(len(outcome)) if self.scored_weights is None else self.scored_weights
        chance = np.maximum(np.where(outcome, risk, 1 - risk), 1e-7)
        loss = -weights * np.log(chance, dtype=np.float64)
        return [float(loss[view].sum() / max(weights[view].sum(), 1)) for view in self.views]


class Scores(NamedTuple):
    rounds: list[int]
    """The numbers of trees at which the fit was scored."""
    c: list[list[float]]
    """By the split's view, then by number of trees, as is `log_loss`."""
    log_loss: list[list[float]]
    gains: list[tuple[int, float]]
    """Column and total gain, if they were asked for."""


def make_split(
    cohort: EncodedCohort,
    offered: Mask,
    training: Mask,
    views: list[tuple[Mask, Mask]],
    settings: Folds,
) -> Split:
    """Train on `training`, which is `offered` less other people's patients.

    Each view is the rows to score, and those of them that its search may see.
    """
    commoner, rate = _thinning(cohort.outcome[training], settings.thin_to)
    training_rows, training_weights = _thin(cohort, training, commoner, rate)
    on_view = np.any([np.zeros_like(training), *(rows for rows, _ in views)], axis=0)
    scored, scored_weights = _thin(cohort, on_view, commoner, rate * SCORED_RATE_FACTOR)
    masks = tuple((rows & allowed)[scored] for rows, allowed in views)
    outcomes = cohort.outcome[training_rows], cohort.outcome[scored]
    weights = [found for found in (training_weights, scored_weights) if found is not None]
    return Split(
        training_rows,
        training_weights,
        scored,
        scored_weights,
        masks,
        settings.min_column_rows,
        digest=digest_of(
            training_rows, scored, *masks, *outcomes, *weights, np.array(settings.min_column_rows)
        ),
        thinned_rows=int(training.sum()) - len(training_rows),
        withheld_rows=int((offered & ~training).sum()),
        unscored_rows=tuple(int((rows & ~allowed).sum()) for rows, allowed in views),
    )


def _thinning(outcome: Mask, thin_to: float | None) -> tuple[bool, float]:
    """Return the commoner outcome, and the share of its rows to keep."""
    events = int(outcome.sum())
    rare, common = sorted([events, len(outcome) - events])
    rate = 1 if thin_to is None else max(thin_to * rare, FEWEST_THINNED_ROWS) / max(common, 1)
    return events == common, rate


def _thin(
    cohort: EncodedCohort, rows: Mask, commoner: bool, rate: float
) -> tuple[NDArray[np.int32], NDArray[np.float32] | None]:
    if rate >= 1:
        return np.flatnonzero(rows).astype(np.int32), None
    # Random folds are dealt in order of the draw, which leaves it uniform within each.
    kept = np.flatnonzero(rows & ((cohort.outcome != commoner) | (cohort.draw < rate)))
    weights = np.where(cohort.outcome[kept] == commoner, 1 / rate, 1)
    return kept.astype(np.int32), weights.astype(np.float32)
