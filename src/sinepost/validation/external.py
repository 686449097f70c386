"""A finished model on a new cohort. Nothing is fitted."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.features.answers import Status
from sinepost.features.reading import Readings
from sinepost.models.model_file import ModelFile
from sinepost.models.prediction import added_columns

_COUNTED = {
    "missing": [Status.MISSING],
    "unseen": [Status.UNSEEN, Status.PARTLY_UNSEEN],
    "impossible": [Status.IMPOSSIBLE, Status.UNREADABLE, Status.BLANKED],
    "unusual": [Status.UNUSUAL],
}


def score_cohort(
    model: ModelFile, readings: Readings, any_population: bool = False
) -> tuple[NDArray[np.float64], dict[str, pd.DataFrame]]:
    """Return the risks, and tables of who has none, of each input's faults, and of the model."""
    verdicts = model.rules.judge(readings.status, any_population)
    reasons = sorted(verdicts.reasons().items(), key=lambda item: (-item[1], item[0]))
    if verdicts.refused.all():
        raise InputError(
            "The model gives no record a risk: "
            + "; ".join(f"{reason} ({count:,})" for reason, count in reasons[:5])
            + ". Check the columns' units and codes, or see external.any_population."
        )
    unscored = [("Scored", int((~verdicts.refused).sum())), *reasons]
    status = readings.status[: len(model.inputs)]
    counts = {name: np.isin(status, found).sum(axis=1) for name, found in _COUNTED.items()}
    return added_columns(model, readings, verdicts)["risk"], {
        "unscored": pd.DataFrame(unscored, columns=["reason", "records"]),
        "inputs": pd.DataFrame({"variable": [entry.name for entry in model.inputs], **counts}),
        "model": _summary(model),
    }


def _summary(model: ModelFile) -> pd.DataFrame:
    earlier = model.validated("c")
    figures = {
        "average_risk": np.nan if model.average_risk is None else model.average_risk,
        "c": earlier["estimate"],
        "c_lower": earlier["lower"],
        "c_upper": earlier["upper"],
    }
    names = {"name": model.title or model.name, "id": model.id, "kind": model.score.kind}
    return pd.DataFrame([names | {"inputs": len(model.inputs)} | figures])
