"""Performance by hospital, and pooled, for anyone's predictions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sinepost.readers.table import Table, table_of_frame
from sinepost.records.predictions import read_predictions
from sinepost.study.files import TableFormat
from sinepost.study.loading import check_settings
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.pool import pool_clusters


@dataclass(frozen=True)
class Evaluation:
    performance: pd.DataFrame
    """A row for each hospital."""
    pooled: pd.DataFrame
    """A row for each measure."""
    flow: pd.DataFrame
    """The rows left out, by reason."""


def evaluate(
    predictions: pd.DataFrame, *, outcome: str, risk: str, cluster: str, **reading: Any
) -> Evaluation:
    """Measure predictions in each hospital, and pool the results.

    The named arguments are columns. `reading` takes a table's settings, such as `missing`.
    """
    settings = check_settings(TableFormat, reading, source="evaluate")
    table = table_of_frame(predictions, "predictions", settings)
    return evaluate_table(table, outcome=outcome, risk=risk, cluster=cluster)


def evaluate_table(table: Table, *, outcome: str, risk: str, cluster: str) -> Evaluation:
    predictions, flow = read_predictions(table, outcome=outcome, risk=risk, cluster=cluster)
    performance = evaluate_clusters(predictions)
    return Evaluation(performance, pool_clusters(predictions, performance), flow)
