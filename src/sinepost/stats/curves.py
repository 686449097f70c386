"""ROC and calibration curves of each cluster, thinned to the points that a plot can show."""

import numpy as np

from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.sample import Floats, Integers, Sample, divide

Columns = dict[str, Floats | Integers]
"""Columns of one length; `cluster` holds each point's cluster number."""

_MOST_GROUPS = 10
_RARER_CLASS_PER_GROUP = 10


def roc_points(sample: Sample, steps: int) -> Columns:
    """Return true points of each ROC curve, from (1, 1) to (0, 0) in about `steps` even steps.

    A cluster with only one class has none.
    """
    clusters = sample.clusters.group(sample.ties)
    events = sample.ties.total(sample.outcome)
    # A last, empty tie in each cluster gives the point at which nobody is flagged.
    ends = clusters.starts + clusters.sizes
    true_rate, false_rate = (
        np.insert(1 - divide(clusters.total_before(count), clusters.spread(total)), ends, 0)
        for count, total in (
            (events, sample.events),
            (sample.ties.sizes - events, sample.non_events),
        )
    )
    cluster = np.repeat(np.arange(ends.size), clusters.sizes + 1)
    travelled = (2 - true_rate - false_rate) / 2 * steps
    kept = np.diff(np.floor(travelled), prepend=-1) != 0
    # Keep both ends of a long jump, which a large tie makes.
    kept |= np.diff(travelled, append=0) > 1
    kept &= sample.has_both_classes[cluster]
    return {
        "cluster": cluster[kept],
        "false_positive_rate": false_rate[kept],
        "true_positive_rate": true_rate[kept],
    }


def calibration_points(sample: Sample) -> Columns:
    """Return observed against mean risk in up to ten equal groups, with Wilson's interval.

    Equal risks stay in one group, and a cluster with few events has fewer groups.
    """
    clusters, ties = sample.clusters, sample.ties
    rarer = np.minimum(sample.events, sample.non_events).astype(np.intp)
    wanted = np.clip(rarer // _RARER_CLASS_PER_GROUP, 1, _MOST_GROUPS)
    rank = ties.spread(ties.starts + ties.sizes // 2) - clusters.spread(clusters.starts)
    groups = clusters.split_at_changes(
        rank * clusters.spread(wanted) // clusters.spread(clusters.sizes)
    )
    n, events = groups.sizes, groups.total(sample.outcome)
    z2 = NORMAL_QUANTILE**2
    centre = (events + z2 / 2) / (n + z2)
    margin = np.sqrt(z2 * (events * (n - events) / n + z2 / 4)) / (n + z2)
    return {
        "cluster": clusters.group(groups).spread(np.arange(clusters.sizes.size)),
        "n": n,
        "events": events.astype(np.intp),
        "risk": groups.mean(sample.risk),
        "observed": events / n,
        "lower": np.clip(centre - margin, 0, events / n),
        "upper": np.clip(centre + margin, events / n, 1),
    }
