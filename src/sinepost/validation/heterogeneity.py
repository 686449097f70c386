"""Whether a hospital's case mix or size explains how well the model does there."""

import numpy as np
import pandas as pd

from sinepost.stats.meta import regress_reml
from sinepost.validation.measures import MEASURES
from sinepost.validation.pool import LARGE_CLUSTER

_EXPLAINED = ("c", "oe", "slope")
# Not the event rate: chance moves it and O:E together, which would pass for a trend.
_FEATURES = ("mean_risk", "spread", "n")
_FEWEST_CLUSTERS = 5
_TYPES = {"measure": "str", "feature": "str", "scale": "str", "clusters": "int64"} | dict.fromkeys(
    ["change", "lower", "upper", "p"], "float64"
)


def explain_heterogeneity(performance: pd.DataFrame, mix: pd.DataFrame) -> pd.DataFrame:
    """Regress each measure on each feature in turn, over the large clusters.

    `change` is on the measure's `scale`, for one SD of the feature.
    """
    events = performance["events"]
    is_large = np.minimum(events, performance["n"] - events) >= LARGE_CLUSTER
    rows = []
    for measure in _EXPLAINED:
        used, scale = is_large & (performance[f"{measure}_se"] > 0), MEASURES[measure].scale
        if used.sum() < _FEWEST_CLUSTERS:
            continue
        value, se = performance.loc[used, [measure, f"{measure}_se"]].to_numpy().T
        estimates, variances = scale.forward(value), (se * scale.derivative(value)) ** 2
        for feature in _FEATURES:
            x = mix.loc[used, feature].to_numpy(np.float64)
            if x.std() > 1e-9:
                trend = regress_reml(estimates, variances, x / x.std(ddof=1))
                rows.append((measure, feature, scale.name, x.size, *trend))
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
