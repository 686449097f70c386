"""The synthetic population as a ready cohort, with no files in between."""

from dataclasses import dataclass

import pandas as pd

from sinepost.synthetic.assessments import EVENT_ONLY
from sinepost.synthetic.population import population

_COLUMNS = {
    "key": "id",
    "site": "hospital",
    "person": "patient",
    "outcome": "outcome",
    "risk": "true_risk",
}


@dataclass(frozen=True)
class SyntheticCohort:
    frame: pd.DataFrame
    """`id`, `hospital`, `patient`, `outcome`, `true_risk`, then the predictors."""
    numeric: list[str]
    categorical: list[str]


def synthetic_cohort(
    rows: int, *, hospitals: int = 16, seed: int = 1, variables: int = 60
) -> SyntheticCohort:
    """Return the first `rows` patients that extracts with this seed would put in the cohort.

    The predictors are the first `variables` of the 60 that are well filled, with event-only
    blanks already made "none". The first 40 hold all the signal.
    """
    parts = []
    blocks = population(hospitals, seed)
    wanted = rows
    while wanted > 0:
        block = next(blocks)
        recorded = block.recorded.assign(
            **{
                name: block.recorded[name].cat.add_categories("none").fillna("none")
                for name in EVENT_ONLY
            }
        ).iloc[:, :variables]
        part = block.journeys[list(_COLUMNS)].rename(columns=_COLUMNS).join(recorded)
        parts.append(part[block.journeys["in_cohort"]].head(wanted))
        wanted -= len(parts[-1])
    return SyntheticCohort(
        pd.concat(parts, ignore_index=True),
        numeric=list(recorded.select_dtypes("number")),
        categorical=list(recorded.select_dtypes("category")),
    )
