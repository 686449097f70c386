"""The model for each held-out hospital, and its risks for that hospital's patients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.features.encoding import variable_of_column
from sinepost.progress import Progress
from sinepost.study.folds import Folds
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.folds import FINAL, Search, rows_left_by, rows_of
from sinepost.validation.trial import Fitter


def predict_held_out(
    fitter: Fitter,
    searches: Sequence[Search],
    selections: Sequence[Selection],
    tuned: Sequence[Tuned],
    settings: Folds,
) -> tuple[NDArray[np.float64], pd.DataFrame]:
    """Return every row's held-out risk, and what each model, the final one too, is made from."""
    cohort = fitter.cohort
    search_of = {name: at for at, search in enumerate(searches) for name in search.held_out}
    variable_of = variable_of_column(cohort.variables)
    risk = np.full(len(cohort.outcome), np.nan)

    def hold_out(name: str) -> dict[str, Any]:
        columns, choice = selections[search_of[name]].columns, tuned[search_of[name]]
        held_out = rows_of(cohort, name)
        training = rows_left_by(cohort, held_out, settings)
        if name != FINAL:
            risk[held_out] = fitter.held_out_risks(
                training, held_out, columns, choice.hyperparameters, choice.rounds
            )
        shared = cohort.same_patients(held_out) & ~held_out
        names = [cohort.variables[at].name for at in np.unique(variable_of[list(columns)]).tolist()]
        return {
            "held_out": name,
            "training_rows": int(training.sum()),
            "shared_patient_rows_removed": int((shared & ~training).sum()),
            "shared_patient_rows_kept": int((shared & training).sum()),
            "variables": len(names),
            "columns": len(columns),
            "rounds": choice.rounds,
            **dict(choice.hyperparameters),
            "inner_c": choice.inner_c,
            "variable_names": "; ".join(names),
        }

    progress = Progress("fit", len(cohort.clusters))
    choices = fitter.workers.for_each(hold_out, [*cohort.clusters, FINAL], progress)
    return risk, pd.DataFrame(choices)
