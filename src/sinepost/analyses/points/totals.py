"""What follows from the counts of patients at each total. A release sums its own the same way."""

import numpy as np
import pandas as pd

from sinepost.stats.sample import divide
from sinepost.stats.thresholds import Confusion, wilson_interval
from sinepost.validation.errors import with_rates

RATES = ("sensitivity", "specificity", "ppv", "npv")


def with_observed(table: pd.DataFrame) -> pd.DataFrame:
    """Add rates to a table of `n`, `events` and `expected`."""
    lower, upper = wilson_interval(table["events"], table["n"])
    return table.assign(
        mean_risk=divide(table["expected"], table["n"]),
        observed=divide(table["events"], table["n"]),
        observed_lower=lower,
        observed_upper=upper,
    )


def bands_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each band runs from its `lowest` total to its `highest`, which are blank at an open end."""
    bands = scores.groupby("band", sort=False)
    table = bands[["n", "events", "expected"]].sum().reset_index()
    lowest = pd.Series(bands["score"].min().to_numpy(), dtype="Int64")
    table.insert(1, "lowest", lowest.where(lowest.index > 0))
    table.insert(2, "highest", lowest.shift(-1) - 1)
    return with_observed(table)


def cut_offs_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Return what follows from flagging each total or more."""
    counts = np.column_stack([scores["events"], scores["n"] - scores["events"]])
    below = counts.cumsum(axis=0)[:-1]
    rates = rates_table(Confusion(*(counts.sum(axis=0) - below).T, *below.T))
    return scores[["score", "risk"]][1:].reset_index(drop=True).join(rates)


def rates_table(confusion: Confusion) -> pd.DataFrame:
    counts = pd.DataFrame(vars(confusion)).astype(np.int64)
    return with_rates(counts, RATES).drop(columns="n")
