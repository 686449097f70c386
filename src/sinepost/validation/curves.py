"""Curves and the threshold table. All follow from counts in bands of risk.

A release merges and rounds those counts, and then calls the same functions. In every table a
blank `cluster` stands for all patients together.
"""

import numpy as np
import pandas as pd

from sinepost.stats import curves
from sinepost.stats.sample import Runs
from sinepost.stats.thresholds import CELLS, Confusion
from sinepost.validation.errors import flags, with_rates
from sinepost.validation.evaluate import number_clusters

THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 100) / 100])

# Fixed beforehand, so that no edge is a patient's own risk. Finer where risks crowd together.
_EDGES = np.concatenate(
    [
        [0],
        *(np.arange(10, 100) / 10**places for places in (5, 4, 3)),
        np.arange(100, 900, 2) / 1000,
        np.arange(900, 1000) / 1000,
    ]
)


def risk_bands(predictions: pd.DataFrame) -> pd.DataFrame:
    """Count the patients in each band that has any, overall and in each cluster.

    `flagged_events` and `flagged_non_events` are at or above their own model's threshold.
    """
    names, cluster = number_clusters(predictions)
    # Summed in order of risk, so that the rows' own order cannot change a digit.
    order = predictions["risk"].to_numpy().argsort()
    risk = predictions["risk"].to_numpy(np.float64)[order]
    event, flagged = predictions["outcome"].to_numpy()[order] == 1, flags(predictions)[order]
    band = _EDGES.searchsorted(risk, "right") - 1
    cell = np.concatenate([band, band + (cluster[order] + 1) * _EDGES.size])
    used = np.flatnonzero(np.bincount(cell))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, np.tile(values, 2))[used]

    counts = {
        "events": event,
        "non_events": ~event,
        "flagged_events": event & flagged,
        "flagged_non_events": ~event & flagged,
    }
    return pd.DataFrame(
        {
            "cluster": names.array.take(used // _EDGES.size - 1, allow_fill=True),
            "from_risk": _EDGES[used % _EDGES.size],
            **{name: total(rows).astype(np.int64) for name, rows in counts.items()},
            "expected": total(risk),
        }
    )


def curve_tables(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the points of every curve, from a table of bands."""
    cluster, _ = table["cluster"].factorize(use_na_sentinel=False)
    columns = ("from_risk", "events", "non_events", "expected")
    bands = curves.Bands(
        Runs(np.bincount(cluster)), *(table[name].to_numpy(np.float64) for name in columns)
    )
    steps = np.where(table["cluster"].isna().to_numpy()[bands.clusters.starts], 200, 40)

    def named(points: curves.Columns) -> pd.DataFrame:
        names = table["cluster"].array[points.pop("band")]
        return pd.DataFrame({"cluster": names, **points})

    return {
        "roc": named(curves.roc_points(bands, steps)),
        "calibration": named(curves.calibration_points(bands)),
        "smooth_calibration": named(curves.smooth_calibration_points(bands)),
    }


def threshold_table(bands: pd.DataFrame, thresholds: np.ndarray = THRESHOLDS) -> pd.DataFrame:
    """Return everyone's errors and net benefit at thresholds that are edges of the bands."""
    overall = bands[bands["cluster"].isna()]
    passed = overall["from_risk"].to_numpy().searchsorted(thresholds)
    events, non_events = (
        np.append(0, overall[name].to_numpy(np.int64).cumsum()) for name in ("events", "non_events")
    )

    def confusion(below: np.ndarray) -> Confusion:
        missed, cleared = events[below], non_events[below]
        return Confusion(events[-1] - missed, non_events[-1] - cleared, missed, cleared)

    model, everyone, nobody = map(confusion, (passed, 0 * passed, 0 * passed - 1))
    counts = {cell: getattr(model, cell) for cell in CELLS}
    return with_rates(pd.DataFrame({"threshold": thresholds, **counts})).assign(
        net_benefit=model.net_benefit(thresholds),
        net_benefit_all=everyone.net_benefit(thresholds),
        reversed_net_benefit=model.reversed_net_benefit(thresholds),
        reversed_net_benefit_none=nobody.reversed_net_benefit(thresholds),
    )
