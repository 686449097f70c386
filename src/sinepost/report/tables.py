"""All that the report is drawn from. Nothing here describes a single patient."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class ReportTables:
    title: str
    optimistic: bool
    """Whether the held-out hospitals had a say in choosing the model, as under `protocol`."""
    departures: list[str]
    """A sentence for each departure from the protocol."""
    notes: list[str]
    """Sentences on what a reader should know about the data."""
    flow: pd.DataFrame
    """`source`, `step`, `removed`, `remaining`."""
    performance: pd.DataFrame
    """From `evaluate_clusters`, on the held-out risks."""
    pooled: pd.DataFrame
    """From `pool_clusters`."""
    apparent: pd.DataFrame
    """One row from `evaluate_clusters`: the final model on the patients that it was fitted to."""
    roc: pd.DataFrame
    """From `curves`."""
    calibration: pd.DataFrame
    """From `curves`."""
    missingness: pd.DataFrame
    """`variable`, `kind`, `blank_share`, `missing_share`, `kept`, `columns`."""
    choices: pd.DataFrame
    """A row for each `held_out` hospital, blank for the final model: its size and settings."""
    variables: pd.DataFrame
    """The final model's `variable` and `gain_share`."""
