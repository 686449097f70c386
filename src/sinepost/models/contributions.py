"""What each input adds to a patient's log odds. A recalibration is left out of account."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sinepost.models.model_file import Design, ModelFile
from sinepost.models.sums import Linear, Points, Update
from sinepost.models.trees import Trees


def contributions(model: ModelFile, design: Design) -> NDArray[np.float64]:
    """Return a row for each patient and a column for each input.

    A points score that has no slope contributes in points.
    """
    score, rows, by_input = model.score, design(model.layouts[0]), inputs_of_terms(model)
    own, further = by_input[: len(score.terms)], by_input[len(score.terms) :]
    if isinstance(score, Trees):
        shares = (score.shares(rows) @ own).toarray()
    else:
        shares = _of_a_sum(score, rows, own)
    if isinstance(score, Points) and score.slope is not None:
        shares *= score.slope
    if update := model.update:
        shares = update.slope * shares + _of_a_sum(update, design(model.layouts[1]), further)
    return shares


def inputs_of_terms(model: ModelFile) -> sparse.csr_matrix:
    """Return a row for each term, with a 1 in the column of its input."""
    place = {entry.name: at for at, entry in enumerate(model.inputs)}
    return sparse.identity(len(place), format="csr")[[place[t.variable] for t in model.terms]]


def main_contributors(shares: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """Return each patient's largest, ties in the inputs' order, and -1 in place of any of 0."""
    sizes = np.pad(np.abs(shares).round(9), [(0, 0), (0, max(count - shares.shape[1], 0))])
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(sizes, order, axis=1) > 0, order, -1)


def _of_a_sum(
    part: Linear | Points | Update,
    rows: sparse.csr_matrix | NDArray[np.float64],
    by_input: sparse.csr_matrix,
) -> NDArray[np.float64]:
    rows = sparse.csr_matrix(np.nan_to_num(rows)) if isinstance(rows, np.ndarray) else rows
    weights = by_input.multiply(np.array(part.coefficients).reshape(-1, 1)).tocsr()
    return (rows @ weights).toarray() - np.array(part.means or [0.0] * len(part.terms)) @ weights
