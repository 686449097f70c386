"""What follows from flagging every patient whose risk is at or above a threshold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.sample import Floats, divide

Danger = Literal["false_positive", "false_negative"]

CELLS = ("true_positives", "false_positives", "false_negatives", "true_negatives")

RATES = {
    "sensitivity": ("true_positives", "events"),
    "specificity": ("true_negatives", "non_events"),
    "ppv": ("true_positives", "flagged"),
    "npv": ("true_negatives", "unflagged"),
    "false_positive_rate": ("false_positives", "non_events"),
    "false_negative_rate": ("false_negatives", "events"),
    "false_discovery_rate": ("false_positives", "flagged"),  # 1 − PPV
    "false_omission_rate": ("false_negatives", "unflagged"),  # 1 − NPV
    "flagged_share": ("flagged", "n"),
    "accuracy": ("right", "n"),
}
"""Each rate's numerator and denominator."""


@dataclass(frozen=True)
class Confusion:
    """Counts of patients, with one entry for each threshold or group."""

    true_positives: Floats
    false_positives: Floats
    false_negatives: Floats
    true_negatives: Floats

    @property
    def events(self) -> Floats:
        return self.true_positives + self.false_negatives

    @property
    def non_events(self) -> Floats:
        return self.false_positives + self.true_negatives

    @property
    def flagged(self) -> Floats:
        return self.true_positives + self.false_positives

    @property
    def unflagged(self) -> Floats:
        return self.false_negatives + self.true_negatives

    @property
    def right(self) -> Floats:
        return self.true_positives + self.true_negatives

    @property
    def n(self) -> Floats:
        return self.events + self.non_events

    def fraction(self, rate: str) -> tuple[Floats, Floats]:
        """Return the numerator and denominator of one of `RATES`."""
        numerator, denominator = RATES[rate]
        return getattr(self, numerator), getattr(self, denominator)

    def rate(self, name: str) -> Floats:
        """Return one of `RATES`; NaN where nobody is in its denominator."""
        return divide(*self.fraction(name))

    def net_benefit(self, thresholds: ArrayLike) -> Floats:
        """Return events flagged a patient, net of false positives (Vickers and Elkin 2006)."""
        at = np.asarray(thresholds)
        return divide(self.true_positives - self.false_positives * divide(at, 1 - at), self.n)

    def reversed_net_benefit(self, thresholds: ArrayLike) -> Floats:
        """Return non-events left unflagged a patient, net of false negatives.

        This is net benefit with the classes swapped, also known as net interventions avoided.
        """
        at = np.asarray(thresholds)
        return divide(self.true_negatives - self.false_negatives * divide(1 - at, at), self.n)


def confusion_at(outcome: ArrayLike, risk: ArrayLike, thresholds: ArrayLike) -> Confusion:
    """Count the patients at each threshold, or at a single one."""
    events, non_events = _sorted_classes(outcome, risk)
    missed, cleared = (
        np.asarray(np.searchsorted(risks, np.asarray(thresholds)), dtype=np.float64)
        for risks in (events, non_events)
    )
    return Confusion(events.size - missed, non_events.size - cleared, missed, cleared)


def youden_threshold(outcome: ArrayLike, risk: ArrayLike) -> float:
    """Return the risk with the greatest sensitivity plus specificity (Youden 1950).

    Of equals, the highest is taken. With only one class the answer is NaN.
    """
    candidates = np.unique(np.asarray(risk, dtype=np.float64))[::-1]
    at = confusion_at(outcome, risk, candidates)
    if not (at.events.any() and at.non_events.any()):
        return float("nan")
    # Whole numbers, so that rounding cannot break a tie.
    merit = at.true_positives * at.non_events - at.false_positives * at.events
    return float(candidates[merit.argmax()])


def capped_threshold(outcome: ArrayLike, risk: ArrayLike, cap: float, danger: Danger) -> float:
    """Return the threshold with the least other error among those that keep `danger` within `cap`.

    The cap is a share of those who could suffer the error. Equal risks are flagged together, and
    of thresholds with the same other error the more cautious is taken. One just above every risk
    flags nobody. With nobody who could suffer the error the answer is NaN.
    """
    risks = np.unique(np.asarray(risk, dtype=np.float64))
    candidates = np.append(risks, np.nextafter(risks[-1:], np.inf))
    at = confusion_at(outcome, risk, candidates)
    error = at.rate(f"{danger}_rate")
    allowed = np.flatnonzero(error <= cap)
    if not allowed.size:
        return float("nan")
    other = at.false_negatives if danger == "false_positive" else at.false_positives
    return float(candidates[allowed[np.lexsort((error[allowed], other[allowed]))[0]]])


def midway(threshold: float, risk: Floats) -> float:
    """Return the threshold that flags the same patients from halfway between two of their risks.

    Where few risks are possible, a refit would otherwise put half of them just under it.
    """
    below, above = risk[risk < threshold], risk[risk >= threshold]
    return float(below.max() + above.min()) / 2 if below.size and above.size else threshold


def wilson_interval(count: ArrayLike, total: ArrayLike) -> tuple[Floats, Floats]:
    """Return the 95% score interval of a proportion (Wilson 1927); NaN for a total of zero."""
    count, total = np.asarray(count, dtype=np.float64), np.asarray(total, dtype=np.float64)
    share, z2 = divide(count, total), NORMAL_QUANTILE**2
    centre = (count + z2 / 2) / (total + z2)
    margin = np.sqrt(z2 * (count * (1 - share) + z2 / 4)) / (total + z2)
    return np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)


def _sorted_classes(outcome: ArrayLike, risk: ArrayLike) -> tuple[Floats, Floats]:
    is_event, risks = np.asarray(outcome) != 0, np.asarray(risk, dtype=np.float64)
    if np.isnan(risks).any():
        raise ValueError("A blank risk is neither above a threshold nor below it.")
    return np.sort(risks[is_event]), np.sort(risks[~is_event])
