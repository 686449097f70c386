"""What the hospitals' results say together, and what to expect at a new one."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from sinepost.stats import one_stage
from sinepost.stats.measures import is_constant, separation
from sinepost.stats.meta import Pooled, pool_reml, pool_weighted
from sinepost.stats.mixed import NoMaximumError
from sinepost.stats.sample import Floats, Mask, Sample
from sinepost.stats.thresholds import wilson_interval
from sinepost.validation.errors import ERROR_RATES, confusion_of
from sinepost.validation.evaluate import sort_predictions
from sinepost.validation.measures import LOGIT, MEASURES, Scale

LARGE_CLUSTER = 25
"""The events, and the non-events, that a cluster needs for its own estimates to be near normal."""

ENOUGH_EVENTS = 100
"""The usual least for validating a model (Collins and others 2016)."""

_TYPES = {
    "measure": "str",
    "clusters": "int64",
    **dict.fromkeys(
        ["estimate", "lower", "upper", "pi_lower", "pi_upper", "tau2", "i2"], "float64"
    ),
    **dict.fromkeys(["scale", "method", "note"], "str"),
}


_MODELLED = ("oe", "intercept", "slope", "cox_snell", "nagelkerke")
"""Measures whose weighted mean over small clusters would be biased, and so have a model."""


class _NotEstimableError(Exception):
    """Carries the reason."""


def pool_clusters(
    predictions: pd.DataFrame, performance: pd.DataFrame, measures: Iterable[str] = MEASURES
) -> pd.DataFrame:
    """Return one row for each measure, given predictions and their `evaluate_clusters` table.

    Estimates and intervals are on the natural scale, and `tau2` is on `scale`; `i2` is a
    percentage. `note` accounts for every blank cell and every cluster that is not counted.
    """
    _, sample = sort_predictions(predictions)
    if not np.array_equal(performance["n"], sample.clusters.sizes):
        raise ValueError("The performance table was not made from these predictions.")
    pooling = _Pooling(sample, performance)
    return _table([pooling.row(measure) for measure in measures])


def pool_without_small(
    predictions: pd.DataFrame, performance: pd.DataFrame, pooled: pd.DataFrame
) -> pd.DataFrame:
    """Pool again over the clusters with `ENOUGH_EVENTS`. With none, the table is empty."""
    large = performance[performance["events"] >= ENOUGH_EVENTS]
    if len(large) in (0, len(performance)):
        return pooled[:0] if large.empty else pooled
    rows = predictions["cluster"].astype("str").isin(large["cluster"])
    return pool_clusters(predictions[rows], large)


def pool_errors(errors: pd.DataFrame) -> pd.DataFrame:
    """Return a row like `pool_clusters`' for each rate in an `errors_by_cluster` table."""
    confusion = confusion_of(errors.dropna(subset="cluster"))
    rates = ERROR_RATES if len(errors) else ()
    return pool_rates({rate: confusion.fraction(rate) for rate in rates})


def pool_rates(fractions: Mapping[str, tuple[Floats, Floats]]) -> pd.DataFrame:
    """Pool each rate, given every cluster's numerator and denominator."""
    rows = []
    for rate, (counts, totals) in fractions.items():
        counted = totals > 0
        notes = _left_out(~counted, "nobody in the denominator")
        pool = partial(_pool_rate, counts[counted], totals[counted])
        rows.append(_row(rate, LOGIT, counted, notes, pool))
    return _table(rows)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def _row(
    measure: str, scale: Scale, counted: Mask, notes: list[str], pool: Callable[[], dict[str, Any]]
) -> dict[str, Any]:
    row: dict[str, Any] = {"measure": measure, "clusters": int(counted.sum()), "scale": scale.name}
    try:
        if not counted.any():
            raise _NotEstimableError("no hospital can give it")
        row |= pool()
    except _NotEstimableError as reason:
        notes = [f"not estimable: {reason}", *notes]
    except NoMaximumError:
        notes = ["not estimable: the random-effects model did not converge", *notes]
    else:
        if np.isnan(row["lower"]):
            notes = [*notes, "no interval: the data show too little variation to give one"]
        elif row["clusters"] < 3:
            notes = [*notes, "no prediction interval: it needs three hospitals"]
    return row | {"note": "; ".join(notes) or None}


def _left_out(clusters: Mask, reason: str) -> list[str]:
    note = f"leaves out {clusters.sum():,} of {clusters.size:,} with {reason}"
    return [note] if clusters.any() else []


def _pool_rate(counts: Floats, totals: Floats) -> dict[str, Any]:
    count, total = counts.sum(), totals.sum()
    if counts.size == 1 or count in (0, total):
        lower, upper = map(float, wilson_interval(count, total))
        method = "single hospital" if counts.size == 1 else "all patients together"
        return {"estimate": count / total, "lower": lower, "upper": upper, "method": method}
    pooled = one_stage.pool_logit_rate(counts, totals)
    return _on_natural_scale(pooled, LOGIT, "one-stage weighted mean, binomial-normal")


class _Pooling:
    """Chooses, for each measure, the clusters that inform it and the method that suits them."""

    def __init__(self, sample: Sample, performance: pd.DataFrame) -> None:
        self.sample = sample
        self.performance = performance
        self.is_large = np.minimum(sample.events, sample.non_events) >= LARGE_CLUSTER
        self.separation = separation(sample)
        self.r_squared = cache(partial(one_stage.pool_r_squared, sample))

    def row(self, measure: str) -> dict[str, Any]:
        counted, notes = self._counted(measure)
        pool = partial(self._pool, measure, counted)
        return _row(measure, MEASURES[measure].scale, counted, notes, pool)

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
                "one risk for every patient": self.is_large & is_constant(self.sample),
                "perfect separation, so an infinite slope": self.is_large & (self.separation != 0),
            }
        elif measure not in _MODELLED:
            left_out = {"no estimate": self.performance[measure].isna().to_numpy()}
        counted = np.ones_like(self.is_large)
        notes = []
        for reason, clusters in left_out.items():
            counted &= ~clusters
            notes += _left_out(clusters, reason)
        return counted, notes

    def _pool(self, measure: str, counted: Mask) -> dict[str, Any]:
        scale, own = MEASURES[measure].scale, self.performance[counted]
        if len(own) == 1:
            return _only_cluster(measure, own.iloc[0])
        value, se = own[measure].to_numpy(), own[f"{measure}_se"].to_numpy()
        if self.is_large.all() and (se > 0).all():
            pooled = pool_reml(scale.forward(value), (se * scale.derivative(value)) ** 2)
            return _on_natural_scale(pooled, scale, "two-stage REML")
        if measure in _MODELLED:
            method, pooled = self._model(measure, counted)
            return _on_natural_scale(pooled, scale, f"one-stage {method}")
        n, events = own["n"].to_numpy(np.float64), own["events"].to_numpy()
        return _weighted_mean(value, events * (n - events) / n if measure == "c" else n, se, scale)

    def _model(self, measure: str, counted: Mask) -> tuple[str, Pooled]:
        sample = self.sample
        if not sample.events.any():
            raise _NotEstimableError("no events")
        if measure == "oe":
            if not sample.risk.any():
                raise _NotEstimableError("every risk is 0")
            return "weighted mean, Poisson-normal", one_stage.pool_log_oe(sample)
        if not sample.has_both_classes.any():
            raise _NotEstimableError("no hospital has both events and non-events")
        if measure == "intercept":
            return "random-effects logistic", one_stage.pool_intercept(sample)
        if measure == "slope":
            if is_constant(sample).all():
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


def _weighted_mean(value: Floats, weights: Floats, se: Floats, scale: Scale) -> dict[str, Any]:
    """Average on the natural scale, where every value is finite; build intervals on `scale`."""
    method, pooled = "one-stage weighted mean", pool_weighted(value, weights, se**2)
    with np.errstate(divide="ignore"):
        centre = scale.forward(pooled.estimate)
    if np.isinf(centre):
        return {"estimate": pooled.estimate, "lower": np.nan, "method": method}
    rescaled = pooled.rescale(centre, float(scale.derivative(pooled.estimate)))
    return _on_natural_scale(rescaled, scale, method)


def _on_natural_scale(pooled: Pooled, scale: Scale, method: str) -> dict[str, Any]:
    values = scale.back(
        np.array([pooled.estimate, *pooled.interval(), *pooled.prediction_interval()])
    )
    names = ("estimate", "lower", "upper", "pi_lower", "pi_upper")
    return dict(zip(names, values, strict=True), tau2=pooled.tau2, i2=pooled.i2, method=method)
