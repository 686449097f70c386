"""Values that cannot be true, such as a temperature of 368, are blanked and counted."""

from collections.abc import Mapping

import pandas as pd

from sinepost.errors import InputError
from sinepost.records.adjustments import Adjustments
from sinepost.records.candidates import fitting
from sinepost.records.vital_signs import well_known

Ranges = Mapping[str, tuple[float, float]]
"""Inclusive limits, by a column's name or a pattern. Of several that fit, the last stands."""


def within_ranges(frame: pd.DataFrame, possible: Ranges, adjustments: Adjustments) -> pd.DataFrame:
    """Blank what a finished model would refuse.

    A column with no declared range has the usual one for its name, if its values fit that.
    """
    names = list(frame.select_dtypes("floating"))
    declared = {name: limits for key, limits in possible.items() for name in fitting([key], names)}
    changed, problems = {}, []
    for name in names:
        column, limits = frame[name], declared.get(name)
        if not limits and (usual := well_known(name)) and usual.fits(column.dropna().to_numpy()):
            limits = usual.possible
        if not limits:
            continue
        outside = (column < limits[0]) | (column > limits[1])
        if name in declared and 2 * outside.sum() > column.count():
            problems.append(
                f"Most values of {name} are outside {limits[0]:g} to {limits[1]:g}. Check its "
                f"unit, or change variables.{name}.possible."
            )
        adjustments.note_outside(name, limits, outside.sum())
        changed[name] = column.mask(outside)
    if problems:
        raise InputError(*problems)
    return frame.assign(**changed)
