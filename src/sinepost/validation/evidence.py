"""Every table that says how well a cohort's risks did."""

import numpy as np
import pandas as pd

from sinepost.records.flow import Flow
from sinepost.validation.curves import curve_tables, risk_bands, threshold_table
from sinepost.validation.errors import errors_by_cluster
from sinepost.validation.evaluate import evaluate_clusters, sort_predictions
from sinepost.validation.groups import errors_by_group, evaluate_groups


def evaluation_tables(rows: pd.DataFrame, groups: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`rows` has `cluster`, `outcome`, `risk` and perhaps `threshold`; `groups` has its index."""
    flow = Flow("validation", len(rows), start="In the cohort")
    flow.exclude("Never held out, or could not be scored", rows["risk"].isna())
    predictions, groups = rows[flow.kept], groups[flow.kept]
    performance, bands = evaluate_clusters(predictions), risk_bands(predictions)
    return {
        "flow": flow.table(),
        "performance": performance,
        "case_mix": case_mix(predictions),
        "bands": bands,
        **curve_tables(bands),
        "thresholds": threshold_table(bands),
        "errors": errors_by_cluster(predictions),
        "groups": evaluate_groups(predictions, groups),
        "group_errors": errors_by_group(predictions, groups),
    }


def case_mix(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each cluster's mean risk and the SD of its log odds (Debray and others 2015)."""
    names, sample = sort_predictions(predictions)
    clusters = sample.clusters
    return pd.DataFrame(
        {
            "cluster": names,
            "n": clusters.sizes,
            "mean_risk": clusters.mean(sample.risk),
            "spread": np.sqrt(clusters.variance_of_mean(sample.logit) * clusters.sizes),
        }
    )
