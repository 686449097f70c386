"""How a table says what of it may leave. A table or column that no rule names never does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from sinepost.release.screen import OUTCOMES as OUTCOMES
from sinepost.release.screen import Screen

AS_IT_IS = 6
"""Decimal places for a number that already follows from rounded counts."""

TOTAL = {"n": lambda table: table["events"] + table["non_events"]}
"""For `derived`, beside `OUTCOMES`."""


ENDS = ("", "_lower", "_upper")


def with_intervals(**places: int) -> dict[str, int]:
    """For `statistics`: each measure with its `_lower` and `_upper`."""
    return {name + end: n for name, n in places.items() for end in ENDS}


@dataclass(frozen=True)
class Rule:
    """Some labels are known by name.

    Rows go whose `cluster` or `hospital` is hidden, or whose `variable` or `level` is rare. A row
    stays whose `held_out` is hidden, but without its counts.
    """

    description: str
    labels: tuple[str, ...] = ()
    """Names, settings, flags and numbers of things other than patients. They leave as they are."""
    statistics: Mapping[str, int] = field(default_factory=dict)
    """Estimates from many patients, with the decimal places to keep. Never a plain share."""
    counts: tuple[str, ...] = ()
    """Counts of patients that do not overlap. If one is small, the row's numbers are all hidden."""
    adds_up: bool = True
    """Whether the rows' total may be known, so that a hidden row takes others with it."""
    derived: Mapping[str, Callable[[pd.DataFrame], pd.Series]] = field(default_factory=dict)
    """Totals and rates, worked out again from the rounded counts."""
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Reshapes the private table first, as when its counts overlap."""
    protect: Callable[[pd.DataFrame, Screen], pd.DataFrame] | None = None
    """Hides, merges and rounds in place of the usual way, and deals with hidden hospitals."""

    @property
    def columns(self) -> list[str]:
        named = [*self.labels, *self.counts, *self.derived, *self.statistics, "hidden"]
        return list(dict.fromkeys(named))
