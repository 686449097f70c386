"""The predictors that one of an analysis's settings names."""

from collections.abc import Iterable, Sequence

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.study.predictors import matching


def named(patterns: Iterable[str], variables: Sequence[Variable], setting: str) -> list[Variable]:
    """Refuse a name that fits none of `variables`: the setting would quietly do nothing."""
    names = [variable.name for variable in variables]
    matches = {pattern: matching(pattern, names) for pattern in patterns}
    if unknown := [repr(pattern) for pattern, found in matches.items() if not found]:
        raise InputError(
            f"{setting} names {', '.join(unknown)}, which cannot be used. Check its spelling, that "
            "it is among the predictors, and that it is not too often missing "
            "(missingness.max_missing_share)."
        )
    wanted = set().union(*matches.values())
    return [variable for variable in variables if variable.name in wanted]
