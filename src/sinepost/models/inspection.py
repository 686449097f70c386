"""Tables about a finished model: what drives it, and what its approvers need to know."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import NDArray
from scipy import sparse

from sinepost.features.terms import Layout, Term
from sinepost.models.contributions import contributions, inputs_of_terms
from sinepost.models.conversion import booster_of
from sinepost.models.description import FEW_PATIENTS
from sinepost.models.model_file import ModelFile
from sinepost.models.trees import LEAF, Trees

_ROWS_AT_ONCE = 50_000
_LARGEST_SAMPLE, _SMALLEST_SAMPLE = 5_000, 200
_SHAP_STEPS = 5e7  # about half a second

Counts = list[NDArray[np.int64]]


def inspect_model(
    model: ModelFile, rows: pd.DataFrame, predictors: pd.DataFrame, apparent_c: float, seed: int
) -> dict[str, pd.DataFrame]:
    """Return the tables `variables`, `leaves` and `terms`, given the training cohort."""
    records: Counts = []
    patients = np.empty(0, np.int64)
    if isinstance(model.score, Trees) and model.score.terms:
        design = model.layouts[0].matrix(predictors, np.float32)
        records, patients = _head_counts(model.score, design, rows["patient"])
    held_out_c = model.validated("c")["estimate"]
    leaves = {
        "trees": len(records),
        "leaves": len(patients),
        "fewest_patients": patients.min() if len(patients) else np.nan,
        "small_leaves": int((patients < FEW_PATIENTS).sum()),
        "sacro_flagged": bool(records) and sacro_flags(model.hyperparameters),
        "apparent_c": apparent_c,
        "held_out_c": held_out_c,
        "c_gap": apparent_c - held_out_c,
    }
    return {
        "variables": _variables(model, predictors, records, seed),
        "leaves": pd.DataFrame([leaves]),
        "terms": _terms(model),
    }


def sacro_flags(settings: Mapping[str, float]) -> bool:
    """Apply SACRO-ML's rule for XGBoost settings that are needlessly prone to disclosure."""
    rounds, weight = settings["rounds"], settings["min_child_weight"]
    limits = [(4, 1.5), (13, 3), (63, 6)]
    return settings["max_depth"] >= 4 and any(rounds >= n and weight <= w for n, w in limits)


def _head_counts(
    trees: Trees, design: sparse.csr_matrix, patient: pd.Series
) -> tuple[Counts, NDArray[np.int64]]:
    """Return each tree's records at each node, and the different people in each leaf of all."""
    person = pd.factorize(patient)[0]
    returning = np.flatnonzero((person >= 0) & patient.duplicated(keep=False).to_numpy())
    booster, blocks = booster_of(trees), []
    code = np.min_scalar_type(max(len(tree.left) for tree in trees.trees))
    for first in range(0, design.shape[0], _ROWS_AT_ONCE):
        block = xgboost.DMatrix(design[first : first + _ROWS_AT_ONCE], nthread=1)
        blocks.append(
            booster.predict(block, pred_leaf=True).astype(code).reshape(-1, len(trees.trees)).T
        )
    records, people = [], []
    for tree, leaf in zip(trees.trees, np.concatenate(blocks, axis=1), strict=True):
        size = len(tree.left)
        counts = np.bincount(leaf, minlength=size)
        visits = np.sort(person[returning] * size + leaf[returning])
        repeats = np.bincount(visits[1:][visits[1:] == visits[:-1]] % size, minlength=size)
        people.append((counts - repeats)[np.array(tree.left) == LEAF])
        for node in reversed(range(size)):
            if (left := tree.left[node]) != LEAF:
                counts[node] = counts[left] + counts[left + 1]
        records.append(counts)
    return records, np.concatenate(people)


def _variables(
    model: ModelFile, predictors: pd.DataFrame, records: Counts, seed: int
) -> pd.DataFrame:
    """Each input's mean absolute SHAP value (Lundberg et al., 2020), on a sample of patients."""
    steps = sum(len(counts) * np.log2(len(counts) + 1) ** 2 for counts in records)
    size = int(np.clip(_SHAP_STEPS / max(steps, 1), _SMALLEST_SAMPLE, _LARGEST_SAMPLE))
    chosen = np.random.default_rng(seed).permutation(len(predictors))[:size]
    design = partial(Layout.matrix, predictors=predictors.take(np.sort(chosen)))
    if isinstance(model.score, Trees) and records:
        booster = booster_of(model.score, [counts.clip(min=1).tolist() for counts in records])
        sample = xgboost.DMatrix(design(model.layouts[0]), nthread=1)
        shares = booster.predict(sample, pred_contribs=True)[:, :-1] @ inputs_of_terms(model)
    else:
        shares = contributions(model, design)
    sizes = np.abs(shares).mean(axis=0)
    table = {
        "variable": pd.array([entry.name for entry in model.inputs], dtype="str"),
        "label": pd.array([entry.label or entry.name for entry in model.inputs], dtype="str"),
        "contribution": sizes,
        "share": sizes / (sizes.sum() or 1),
    }
    return pd.DataFrame(table).sort_values("share", ascending=False, kind="stable")


def _terms(model: ModelFile) -> pd.DataFrame:
    score = model.score
    rows: list[tuple[str, str | None, float]] = []
    if not isinstance(score, Trees):
        rows = [("(intercept)", None, score.intercept)] if score.kind == "linear" else []
        pairs = zip(score.terms, score.coefficients, strict=True)
        rows += [(term.variable, _in_words(term), coefficient) for term, coefficient in pairs]
    types = {"variable": "str", "level": "str", "coefficient": "float64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _in_words(term: Term) -> str | None:
    if term.kind != "band":
        return {"value": None, "level": " or ".join(term.levels)}.get(term.kind, term.kind)
    if term.lower is None:
        return f"under {term.upper:g}"
    return f"{term.lower:g} " + ("or more" if term.upper is None else f"to under {term.upper:g}")
