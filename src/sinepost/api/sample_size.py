"""The least sample for developing a model."""

from sinepost.study.loading import check_settings
from sinepost.study.sample_size import SampleSize
from sinepost.validation.sample_size import Requirement, requirement


def sample_size(
    *,
    parameters: int,
    prevalence: float,
    c_statistic: float | None = None,
    r2: float | None = None,
    shrinkage: float = 0.9,
) -> Requirement:
    """Apply Riley's three criteria, given the C statistic or the Cox-Snell R² expected.

    With neither, R² is taken as 15% of the greatest possible.
    """
    given = {
        "parameters": parameters,
        "prevalence": prevalence,
        "c_statistic": c_statistic,
        "r2": r2,
        "shrinkage": shrinkage,
    }
    return requirement(
        parameters, prevalence, check_settings(SampleSize, given, source="Sample size")
    )
