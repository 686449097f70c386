"""How a table says what of it may leave. A table or column that no rule names never does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

OUTCOMES = ("events", "non_events")
"""The usual `counts`. A table with `n` and `events` need not have `non_events` itself."""


@dataclass(frozen=True)
class Rule:
    """Three labels are known by name.

    Rows go whose `cluster` is a hidden hospital, or whose `variable` or `level` is rare.
    """

    description: str
    labels: tuple[str, ...] = ()
    """Names, settings, flags and numbers of things other than patients. They leave as they are."""
    statistics: Mapping[str, int] = field(default_factory=dict)
    """Estimates from many patients, with the decimal places to keep. Never a plain share."""
    counts: tuple[str, ...] = ()
    """Counts of patients that do not overlap. If one is small, the row's numbers are all hidden."""
    within: tuple[str, ...] | None = ()
    """Rows that agree on these add up to a total that may be known, so a hidden row takes others
    with it. None if the rows add up to nothing."""
    derived: Mapping[str, Callable[[pd.DataFrame], pd.Series]] = field(default_factory=dict)
    """Totals and rates, worked out again from the rounded counts."""
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Reshapes the private table first, as when its counts overlap."""
