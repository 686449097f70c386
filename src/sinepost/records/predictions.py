"""Anyone's predictions, as the table that evaluation takes."""

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.records.adjustments import Adjustments
from sinepost.records.flow import Flow
from sinepost.records.hospitals import one_spelling


def read_predictions(
    table: Table, *, outcome: str, risk: str, cluster: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the complete rows, and the count of those that are not."""
    if len({folded(outcome), folded(risk), folded(cluster)}) < 3:
        raise InputError("The outcome, the risk and the cluster must be three different columns.")
    frame = table.read({cluster: "text", outcome: "flag", risk: "number"})
    frame = frame[[cluster, outcome, risk]].set_axis(["cluster", "outcome", "risk"], axis="columns")
    frame["cluster"] = one_spelling(frame["cluster"], Adjustments("predictions"))
    impossible = np.flatnonzero((frame["risk"] < 0) | (frame["risk"] > 1))
    if len(impossible):
        raise InputError(
            f"{table.locate(int(impossible[0]))}: {risk} is outside 0 to 1 ({len(impossible):,} "
            "such rows). Give probabilities, not percentages, points or log odds."
        )
    flow = Flow("predictions", len(frame), start="Rows read")
    flow.exclude("No hospital", frame["cluster"].isna())
    flow.exclude("Outcome unknown", frame["outcome"].isna())
    flow.exclude("No risk", frame["risk"].isna())
    if not flow.kept.any():
        raise InputError(f"{table.name} has no row with all of {outcome}, {risk} and {cluster}.")
    return frame[flow.kept].astype({"outcome": "int8"}).reset_index(drop=True), flow.table()
