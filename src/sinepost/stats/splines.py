"""Restricted cubic splines (Harrell 2015)."""

import numpy as np

from sinepost.stats.sample import Floats


def spline_basis(x: Floats, knots: Floats) -> Floats:
    """Return the basis of a cubic spline that is straight beyond its outer knots."""
    if knots.size < 3:
        return x[:, None]
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([x, (bends[:, :-1] - bends[:, -1:]) / (knots[-1] - knots[0])])
