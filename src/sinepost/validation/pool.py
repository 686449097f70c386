"""What the hospitals' results say together, and what to expect at a new one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from sinepost.stats import measures, one_stage
from sinepost.stats.meta import Pooled, pool_reml, pool_weighted
from sinepost.stats.mixed import NoMaximumError
from sinepost.stats.sample import Floats, Mask, Sample
from sinepost.validation.evaluate import sort_predictions

LARGE_CLUSTER = 25
"""The events, and the non-events, that a cluster needs for its own estimates to be near normal."""

_COLUMNS = "measure clusters estimate lower upper pi_lower pi_upper tau2 i2 scale method note"


@dataclass(frozen=True)
class _Scale:
    """The scale on which a measure is taken to vary normally between clusters."""

    name: str
    forward: Callable[[Any], Any]
    derivative: Callable[[Any], Any]
    back: Callable[[Any], Any]


_RAW = _Scale("raw", np.positive, np.ones_like, np.positive)
_AT_MOST_ONE = replace(_RAW, back=partial(np.minimum, 1))
_LOG = _Scale("log", np.log, np.reciprocal, lambda x: np.exp(np.minimum(x, 700)))
_LOGIT = _Scale("logit", logit, lambda p: 1 / (p * (1 - p)), expit)
_SCALES = {
    "c": _LOGIT,
    "oe": _LOG,
    "intercept": _RAW,
    "slope": _RAW,
    "cox_snell": _AT_MOST_ONE,
    "brier": _LOGIT,
    "nagelkerke": _AT_MOST_ONE,
}


class _NotEstimableError(Exception):
    """Carries the reason."""


def pool_clusters(predictions: pd.DataFrame, performance: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each measure, given predictions and their `evaluate_clusters` table.

    Estimates and intervals are on the natural scale, and `tau2` is on `scale`; `i2` is a
    percentage. `note` accounts for every blank cell and every cluster that is not counted.
    """
    _, sample = sort_predictions(predictions)
    if not np.array_equal(performance["n"], sample.clusters.sizes):
        raise ValueError("The performance table was not made from these predictions.")
    pooling = _Pooling(sample, performance)
    rows = [pooling.row(measure) for measure in _SCALES]
    return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"method": "str", "note": "str"})


class _Pooling:
    """Chooses, for each measure, the clusters that inform it and the method that suits them."""

    def __init__(self, sample: Sample, performance: pd.DataFrame) -> None:
        self.sample = sample
        self.performance = performance
        self.is_large = np.minimum(sample.events, sample.non_events) >= LARGE_CLUSTER
        self.separation = measures.separation(sample)
        self.r_squared = cache(partial(one_stage.pool_r_squared, sample))

    def row(self, measure: str) -> dict[str, Any]:
        counted, notes = self._counted(measure)
        row: dict[str, Any] = {"measure": measure, "clusters": int(counted.sum())}
        row["scale"] = _SCALES[measure].name
        try:
            row |= self._pool(measure, counted)
        except _NotEstimableError as reason:
            notes.insert(0, f"not estimable: {reason}")
        else:
            if np.isnan(row["lower"]):
                notes.append("no interval: the data show too little variation to give one")
            elif row["clusters"] < 3:
                notes.append("no prediction interval: it needs three hospitals")
        return row | {"note": "; ".join(notes) or None}

    def _counted(self, measure: str) -> tuple[Mask, list[str]]:
        """Return the clusters that inform a measure, and a note for each kind that cannot."""
        left_out = {}
        if measure == "c":
            left_out = {"no events or only events": ~self.sample.has_both_classes}
        elif measure == "slope":
            # Small clusters are separated by chance, and dropping those would bias the slope.
            expected = self.sample.clusters.total(self.sample.risk)
            rarer = np.minimum(expected, self.sample.clusters.sizes - expected)
            left_out = {
                "no events, or only events, where many of each were expected": (
                    (rarer >= LARGE_CLUSTER) & ~self.sample.has_both_classes
                ),
                "one risk for every patient": self.is_large & measures.is_constant(self.sample),
                "perfect separation, so an infinite slope": self.is_large & (self.separation != 0),
            }
        counted = np.ones_like(self.is_large)
        notes = []
        for reason, clusters in left_out.items():
            counted &= ~clusters
            if clusters.any():
                notes.append(f"leaves out {clusters.sum():,} of {clusters.size:,} with {reason}")
        return counted, notes

    def _pool(self, measure: str, counted: Mask) -> dict[str, Any]:
        scale, own = _SCALES[measure], self.performance[counted]
        if own.empty:
            raise _NotEstimableError("no hospital can give it")
        if len(own) == 1:
            return _only_cluster(measure, own.iloc[0])
        value, se = own[measure].to_numpy(), own[f"{measure}_se"].to_numpy()
        if self.is_large.all() and (se > 0).all():
            pooled = pool_reml(scale.forward(value), (se * scale.derivative(value)) ** 2)
            return _on_natural_scale(pooled, scale, "two-stage REML")
        if measure in ("c", "brier"):
            n, events = own["n"].to_numpy(np.float64), own["events"].to_numpy()
            weights = events * (n - events) / n if measure == "c" else n
            return _weighted_proportion(value, weights, se)
        try:
            method, pooled = self._model(measure, counted)
        except NoMaximumError:
            raise _NotEstimableError("the random-effects model did not converge") from None
        return _on_natural_scale(pooled, scale, f"one-stage {method}")

    def _model(self, measure: str, counted: Mask) -> tuple[str, Pooled]:
        sample = self.sample
        if not sample.events.any():
            raise _NotEstimableError("no events")
        if measure == "oe":
            if not sample.risk.any():
                raise _NotEstimableError("every risk is 0")
            return "Poisson-normal", one_stage.pool_log_oe(sample)
        if not sample.has_both_classes.any():
            raise _NotEstimableError("no hospital has both events and non-events")
        if measure == "intercept":
            return "random-effects logistic", one_stage.pool_intercept(sample)
        if measure == "slope":
            if measures.is_constant(sample).all():
                raise _NotEstimableError("each hospital gives all its patients the same risk")
            directions = self.separation[counted]
            overlap = self.performance["slope"].notna().any()
            if not (overlap or directions.min() < 0 < directions.max()):
                raise _NotEstimableError("in no hospital do events' and non-events' risks overlap")
            return "random-effects logistic", one_stage.pool_slope(sample, counted)
        return "weighted mean", self.r_squared()[measure == "nagelkerke"]


def _only_cluster(measure: str, own: pd.Series) -> dict[str, Any]:
    if np.isnan(own[measure]):
        raise _NotEstimableError("no hospital can give it")
    return {
        "estimate": own[measure],
        "lower": own[f"{measure}_lower"],
        "upper": own[f"{measure}_upper"],
        "method": "single hospital",
    }


def _weighted_proportion(value: Floats, weights: Floats, se: Floats) -> dict[str, Any]:
    """Average on the natural scale, where 0 and 1 are finite; build intervals on the logit."""
    method = "one-stage weighted mean"
    if (value == value[0]).all() and value[0] in (0, 1):
        return {"estimate": value[0], "lower": np.nan, "method": method}
    pooled = pool_weighted(value, weights, se**2)
    on_logit = pooled.rescale(logit(pooled.estimate), _LOGIT.derivative(pooled.estimate))
    return _on_natural_scale(on_logit, _LOGIT, method)


def _on_natural_scale(pooled: Pooled, scale: _Scale, method: str) -> dict[str, Any]:
    values = scale.back(
        np.array([pooled.estimate, *pooled.interval(), *pooled.prediction_interval()])
    )
    names = ("estimate", "lower", "upper", "pi_lower", "pi_upper")
    return dict(zip(names, values, strict=True), tau2=pooled.tau2, i2=pooled.i2, method=method)
