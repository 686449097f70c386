"""Discrimination, calibration and overall fit in each cluster. NaN means not estimable."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from sinepost.stats.likelihood import Logistic, maximise
from sinepost.stats.sample import Floats, Integers, Mask, Sample, divide

NORMAL_QUANTILE = 1.959963984540054
"""For a 95% interval."""


class Estimates(NamedTuple):
    """One entry for each cluster."""

    value: Floats
    se: Floats
    lower: Floats
    upper: Floats


def concordance(sample: Sample) -> Estimates:
    """Return C with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""
    clusters = sample.clusters.group(sample.ties)
    events = sample.ties.total(sample.outcome)
    non_events = sample.ties.sizes - events
    # Placements: the share of the other class that lies below each distinct risk.
    non_events_below = clusters.total_before(non_events) + non_events / 2
    events_below = clusters.total_before(events) + events / 2
    c = divide(clusters.total(events * non_events_below), sample.events * sample.non_events)

    def variance(count: Floats, others_below: Floats, others: Floats, mean: Floats) -> Floats:
        deviation = divide(others_below, clusters.spread(others)) - clusters.spread(mean)
        size = clusters.total(count)
        return divide(clusters.total(count * deviation**2), size * (size - 1))

    from_events = variance(events, non_events_below, sample.non_events, c)
    from_non_events = variance(non_events, events_below, sample.events, 1 - c)
    return wald(c, np.sqrt(from_events + from_non_events), floor=0, ceiling=1)


def observed_over_expected(sample: Sample) -> Estimates:
    return ratio_to_expected(
        sample.clusters.sizes, sample.events, sample.clusters.total(sample.risk)
    )


def ratio_to_expected(n: Floats | Integers, events: Floats, expected: Floats) -> Estimates:
    """Return O:E, with an interval built on its logarithm (Debray and others 2017).

    With only one class that variance is undefined or zero, and the interval is exact binomial.
    """
    ratio = divide(events, expected)
    log_se = np.where((events > 0) & (events < n), np.sqrt(divide(1 - events / n, events)), np.nan)
    factor = np.exp(NORMAL_QUANTILE * log_se)
    lowest_rate = 0.025 ** (1 / n)
    classes = [events == 0, events == n]
    lower = np.select(classes, [ratio, ratio * lowest_rate], ratio / factor)
    upper = np.select(classes, [divide(n * (1 - lowest_rate), expected), ratio], ratio * factor)
    return Estimates(ratio, ratio * log_se, lower, upper)


def calibration_intercept(sample: Sample) -> Estimates:
    """Return the intercept of a logistic regression with the risk's logit as offset (Cox 1958)."""
    value, se = np.full((2, sample.events.size), np.nan)
    chosen = sample.has_both_classes
    if chosen.any():
        rows = Logistic.of(sample).select(chosen)
        expected = np.clip(sample.clusters.mean(sample.risk)[chosen], 1e-9, 1 - 1e-9)
        start = logit(rows.clusters.mean(rows.outcome)) - logit(expected)
        best, there = maximise(rows.intercept_only, start[:, None])
        value[chosen], se[chosen] = best[:, 0], np.sqrt(divide(1, there.information[:, 0, 0]))
    return wald(value, se)


def calibration_slope(sample: Sample) -> Estimates:
    """Return the slope of a logistic regression on the risk's logit (Cox 1958)."""
    value, se = np.full((2, sample.events.size), np.nan)
    chosen = sample.has_both_classes & ~is_constant(sample) & (separation(sample) == 0)
    if chosen.any():
        rows = Logistic.of(sample).select(chosen)
        clusters = rows.clusters
        centre = clusters.spread(clusters.mean(rows.predictor))
        scale = np.sqrt(clusters.mean((rows.predictor - centre) ** 2))
        rows = rows.rescale(centre, clusters.spread(scale))
        start = np.column_stack([logit(clusters.mean(rows.outcome)), np.zeros_like(scale)])
        best, there = maximise(rows.intercept_and_slope, start)
        value[chosen] = best[:, 1] / scale
        se[chosen] = np.sqrt(divide(1, last_information(there.information))) / scale
    return wald(value, se)


def last_information(information: Floats) -> Floats:
    """Return the information on the last of one or two coefficients, the other being unknown."""
    if information.shape[1] == 1:
        return information[:, 0, 0]
    shared = np.nan_to_num(divide(information[:, 0, 1] ** 2, information[:, 0, 0]))
    return np.maximum(information[:, 1, 1] - shared, 0)


def brier_score(sample: Sample) -> Estimates:
    error = (sample.outcome - sample.risk) ** 2
    se = np.sqrt(sample.clusters.variance_of_mean(error))
    return wald(sample.clusters.mean(error), se, floor=0, ceiling=1)


class Linearised(NamedTuple):
    """An R² and its derivatives by the two mean log likelihoods that define it."""

    value: Floats
    by_model: Floats
    by_null: Floats


def linear_cox_snell(model: Floats, null: Floats) -> Linearised:
    """Return Cox and Snell's (1989) R² from mean log likelihoods."""
    unexplained = np.exp(np.minimum(2 * (null - model), 200))
    return Linearised(1 - unexplained, 2 * unexplained, -2 * unexplained)


def linear_nagelkerke(model: Floats, null: Floats) -> Linearised:
    """Return Nagelkerke's (1991) R² from mean log likelihoods."""
    plain, ceiling = linear_cox_snell(model, null), -np.expm1(2 * null)
    value = plain.value / ceiling
    by_null = (plain.by_null + 2 * value * (1 - ceiling)) / ceiling
    return Linearised(value, plain.by_model / ceiling, by_null)


def cox_snell(sample: Sample) -> Estimates:
    return _r_squared(sample, linear_cox_snell)


def nagelkerke(sample: Sample) -> Estimates:
    return _r_squared(sample, linear_nagelkerke)


def _r_squared(sample: Sample, linearise: Callable[[Floats, Floats], Linearised]) -> Estimates:
    """Of the risks as given, against each cluster's own rate. The error is by the delta method."""
    clusters, outcome = sample.clusters, sample.outcome
    rate = np.where(sample.has_both_classes, sample.events / clusters.sizes, np.nan)
    model = sample.log_likelihoods
    null = np.where(outcome == 1, clusters.spread(np.log(rate)), clusters.spread(np.log1p(-rate)))
    part = linearise(clusters.mean(model), clusters.mean(null))
    influence = clusters.spread(part.by_model) * model + clusters.spread(part.by_null) * null
    return wald(part.value, np.sqrt(clusters.variance_of_mean(influence)), ceiling=1)


def is_constant(sample: Sample) -> Mask:
    """Return whether each cluster gives all its patients one risk, but for rounding error."""
    first = sample.clusters.starts
    return sample.logit[first + sample.clusters.sizes - 1] - sample.logit[first] < 1e-12


def separation(sample: Sample) -> Floats:
    """Return 1 where no non-event outranks an event, -1 for the reverse, and otherwise 0.

    A slope is infinite there (Albert and Anderson 1984). One class or one risk gives 0.
    """
    is_event, starts = sample.outcome == 1, sample.clusters.starts

    def all_below(low: Mask) -> Floats:
        highest = np.maximum.reduceat(np.where(low, sample.logit, -np.inf), starts)
        lowest = np.minimum.reduceat(np.where(low, np.inf, sample.logit), starts)
        return (highest <= lowest).astype(np.float64)

    return np.where(is_constant(sample), 0, all_below(~is_event) - all_below(is_event))


def wald(value: Floats, se: Floats, floor: float = -np.inf, ceiling: float = np.inf) -> Estimates:
    """A standard error of zero reflects a degenerate sample, not certainty, so has no interval."""
    se = np.where(se < 1e-12, 0, se)
    margin = np.where(se > 0, NORMAL_QUANTILE * se, np.nan)
    return Estimates(
        value, se, np.maximum(value - margin, floor), np.minimum(value + margin, ceiling)
    )
