"""What one stage of the search hands to the next. Each is a list with an entry a search."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from sinepost.study.learner import Hyperparameters
from sinepost.validation.encoded import Columns
from sinepost.validation.folds import Search


class Selection(BaseModel):
    columns: Columns
    """For the model that is validated or shipped."""
    fold_columns: list[Columns]
    """For each inner fold."""


class Shortlist(BaseModel):
    values: dict[str, list[float]]
    """Each hyperparameter's best values, the winner first."""
    cautious: bool = False
    """Whether narrowing began from the cautious start, so that races are brief."""


class Tuned(BaseModel):
    """The settings of the model that is validated or shipped."""

    hyperparameters: Hyperparameters
    rounds: int
    inner_c: float


def by_hold_out(
    searches: Sequence[Search], evidence: Sequence[list[dict[str, Any]]]
) -> pd.DataFrame:
    """Tabulate each search's rows of evidence under every hospital that it serves."""
    rows = [
        {"held_out": held_out, **row}
        for search, search_rows in zip(searches, evidence, strict=True)
        for held_out in search.held_out
        for row in search_rows
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: row["held_out"]))
