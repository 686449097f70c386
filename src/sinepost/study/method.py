"""The two methods: presets over the same settings."""

from typing import Any, Literal

from pydantic import Field, model_validator

from sinepost.study.decision import Decision
from sinepost.study.eliminate import Eliminate
from sinepost.study.folds import Folds
from sinepost.study.learner import Hyperparameters, Learner
from sinepost.study.missingness import Missingness
from sinepost.study.narrow import Narrow
from sinepost.study.predictors import Predictors
from sinepost.study.section import Section
from sinepost.study.tune import Tune

ANALYSES = ("compare", "points", "update", "triage")
"""The sections whose heading alone turns them on."""

# The sections' own defaults are `nested`. These are spelt out so that one can be changed alone.
NESTED: dict[str, Any] = {
    "eliminate": {"hyperparameters": Eliminate().hyperparameters.model_dump()},
    "narrow": Narrow().model_dump(include={"cautious_start"}),
}
PROTOCOL: dict[str, Any] = {
    "folds": {
        "max_hold_outs": None,
        "by": "random",
        "separate_patients": False,
        "thin_to": None,
        "min_column_rows": 0,
    },
    "learner": {"stop_early": False, "max_bin": 256, "slowdown": 1},
    "eliminate": {
        "sees": "cohort",
        "unit": "column",
        "keep_share": 1,
        "tolerance": 0,
        "ranking": "refit",
        "hyperparameters": Hyperparameters().model_dump(),
    },
    "narrow": {
        "sees": "cohort",
        "search": "every_value",
        "start": [Hyperparameters()],
        "cautious_start": None,
    },
    "tune": {"search": "every_point"},
}


class Method(Section):
    """All that decides the model, wherever the cohort comes from."""

    predictors: Predictors = Field(default_factory=Predictors)
    """Columns that the model may use."""
    method: Literal["nested", "protocol"] = "nested"
    """`nested` makes every choice without the held-out hospital. `protocol` follows the paper to
    the letter, and is optimistic. Any setting that is given overrides the preset's."""
    seed: int = Field(default=1, ge=0, lt=2**31)
    """The source of every random choice."""
    missingness: Missingness = Field(default_factory=Missingness)
    """Which predictors are complete enough."""
    folds: Folds = Field(default_factory=Folds)
    """What is held out, and the inner folds."""
    learner: Learner = Field(default_factory=Learner)
    """XGBoost's fixed settings."""
    eliminate: Eliminate = Field(default_factory=Eliminate)
    """Recursive feature elimination."""
    narrow: Narrow = Field(default_factory=Narrow)
    """Narrowing of the six hyperparameters."""
    tune: Tune = Field(default_factory=Tune)
    """The search of the grid."""
    decision: Decision = Field(default_factory=Decision)
    """Recalibration, and the threshold."""

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # A heading with nothing under it, as when its settings are commented out.
        given = {
            key: {} if value is None and key in ANALYSES else value
            for key, value in given.items()
            if value is not None or key not in cls.model_fields or key in ANALYSES
        }
        return overlay(PROTOCOL if given.get("method") == "protocol" else NESTED, given)

    @property
    def optimistic(self) -> bool:
        """Whether a held-out hospital, or its patients, can influence its own model."""
        return (
            (self.eliminate.enabled and self.eliminate.sees == "cohort")
            or self.narrow.sees == "cohort"
            or not self.folds.separate_patients
        )


def overlay(base: Any, changes: Any) -> Any:
    """Merge mappings at every depth. Anything else in `changes` replaces what `base` has."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: overlay(base.get(key), value) for key, value in changes.items()}
