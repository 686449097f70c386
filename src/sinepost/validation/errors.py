"""The errors made by flagging each patient at the threshold of the model that scored them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sinepost.stats.sample import Mask
from sinepost.stats.thresholds import CELLS, Confusion, wilson_interval
from sinepost.validation.evaluate import number_clusters

ERROR_RATES = (
    "false_positive_rate",
    "false_negative_rate",
    "false_discovery_rate",
    "false_omission_rate",
    "flagged_share",
)


def flags(predictions: pd.DataFrame) -> Mask:
    """Return whether each row is flagged. Without a threshold, none is."""
    return (predictions["risk"] >= predictions.get("threshold", np.inf)).to_numpy()


def confusion_of(table: pd.DataFrame) -> Confusion:
    return Confusion(*(table[cell].to_numpy(np.float64, na_value=np.nan) for cell in CELLS))


def with_rates(table: pd.DataFrame, names: Iterable[str] = ERROR_RATES) -> pd.DataFrame:
    """Add `n`, and each rate with its interval, to a table of the four counts."""
    confusion = confusion_of(table)
    rates = {}
    for name in names:
        rates[name] = confusion.rate(name)
        rates[f"{name}_lower"], rates[f"{name}_upper"] = wilson_interval(*confusion.fraction(name))
    return table.assign(n=sum(table[cell] for cell in CELLS), **rates)


def errors_by_cluster(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for everyone, whose `cluster` is blank, and then one for each cluster.

    Only rows with a threshold count, so without any the table is empty. A `threshold` is shown
    where one served the whole row.
    """
    thresholds = pd.Series(predictions.get("threshold"), predictions.index, dtype=np.float64)
    rows, thresholds = predictions[thresholds.notna()], thresholds.dropna()
    names, cluster = number_clusters(rows)
    cell = 2 * ~flags(rows) + (rows["outcome"].to_numpy() == 0)
    counts = np.bincount(4 * cluster + cell, minlength=4 * names.size).reshape(-1, 4)
    ends = thresholds.groupby(cluster).agg(["min", "max"])
    lowest, highest = (
        np.append(thresholds.min(), ends["min"]),
        np.append(thresholds.max(), ends["max"]),
    )
    table = pd.DataFrame(np.vstack([counts.sum(axis=0), counts]), columns=CELLS)
    table.insert(0, "cluster", pd.array([None, *names], dtype="str"))
    table.insert(1, "threshold", np.where(lowest == highest, lowest, np.nan))
    return with_rates(table[:0] if rows.empty else table)
