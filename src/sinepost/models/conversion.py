"""Between XGBoost's trees and the model file's.

XGBoost only ever loads what is written here from checked trees, never a user's file.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost
from scipy import sparse

from sinepost.features.encoding import Variable
from sinepost.features.terms import terms_of
from sinepost.models.trees import LEAF, Tree, Trees

_NO_PARENT = 2**31 - 1


def trees_of(
    booster: xgboost.Booster, variables: Sequence[Variable], columns: Sequence[int]
) -> Trees:
    """Convert a booster that was fitted to these `columns` of the encoded `variables`."""
    encoded = [(term, variable) for variable in variables for term in terms_of(variable)]
    features = [encoded[column] for column in columns]
    dummies = [variable.has_levels or variable.indicator for _, variable in features]
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    trees = [_plain_tree(tree, dummies) for tree in saved]
    used = sorted({feature for tree in trees for feature in tree["term"]} - {LEAF})
    place = {feature: at for at, feature in enumerate(used)} | {LEAF: LEAF}
    return Trees(
        intercept=_intercept(booster),
        terms=tuple(features[feature][0] for feature in used),
        trees=tuple(
            Tree.model_validate(t | {"term": [place[f] for f in t["term"]]}) for t in trees
        ),
    )


def _intercept(booster: xgboost.Booster) -> float:
    """XGBoost saves it as a risk, so ask what a copy with leaves of 0 predicts."""
    saved = json.loads(booster[:1].save_raw("json"))
    [tree] = saved["learner"]["gradient_booster"]["model"]["trees"]
    tree["split_conditions"] = [0.0] * len(tree["split_conditions"])
    blank = sparse.csr_matrix((1, booster.num_features()), dtype=np.float32)
    return float(_load(saved).inplace_predict(blank, predict_type="margin")[0])


def _plain_tree(saved: dict[str, Any], dummies: Sequence[bool]) -> dict[str, list[Any]]:
    conditions = np.array(saved["split_conditions"], np.float32).tolist()
    order, nodes = [0], []
    for node in order:  # which grows, level by level
        children = [saved["left_children"][node], saved["right_children"][node]]
        if children[0] == LEAF:
            nodes.append((LEAF, LEAF, 0.0, False, conditions[node]))
            continue
        feature, threshold = saved["split_indices"][node], conditions[node]
        missing_left = bool(saved["default_left"][node])
        if dummies[feature]:  # XGBoost saw 1 or missing, and may have put either on the left.
            children = children if missing_left else children[::-1]
            threshold, missing_left = 0.5, True
        nodes.append((len(order), feature, threshold, missing_left, 0.0))
        order += children
    tree = dict(zip(Tree.model_fields, map(list, zip(*nodes, strict=True)), strict=True))
    weights = np.array([saved["sum_hessian"][node] for node in order]) + 1e-30
    for node, left in reversed(list(enumerate(tree["left"]))):
        if left != LEAF:
            (a, b), (of_a, of_b) = tree["value"][left : left + 2], weights[left : left + 2]
            tree["value"][node] = float(np.float32((a * of_a + b * of_b) / (of_a + of_b)))
    return tree


def booster_of(trees: Trees, weights: Sequence[Sequence[float]] | None = None) -> xgboost.Booster:
    """Return a booster that predicts the log odds. SHAP values need each node's `weights`."""
    width, count = str(len(trees.terms)), len(trees.trees)
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(count)},
        "iteration_indptr": list(range(count + 1)),
        "tree_info": [0] * count,
        "trees": [
            _saved_tree(tree, width, weights[at] if weights else [1] * len(tree.left)) | {"id": at}
            for at, tree in enumerate(trees.trees)
        ],
    }
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": {
            "base_score": f"{np.float32(trees.intercept):.9E}",
            "num_class": "0",
            "num_feature": width,
        },
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return _load({"learner": learner, "version": [3, 0, 0]})


def _saved_tree(tree: Tree, width: str, weights: Sequence[float]) -> dict[str, Any]:
    left, size = np.array(tree.left), len(tree.left)
    splits = left != LEAF
    conditions = np.where(splits, tree.threshold, tree.value).astype(np.float32)
    return {
        "tree_param": {"num_feature": width, "num_nodes": str(size), "size_leaf_vector": "1"},
        "left_children": tree.left,
        "right_children": (left + splits).tolist(),
        "parents": [_NO_PARENT, *np.flatnonzero(splits).repeat(2).tolist()],
        "split_indices": [max(term, 0) for term in tree.term],
        "split_conditions": conditions.tolist(),
        "default_left": list(map(int, tree.missing_left)),
        "sum_hessian": list(map(float, weights)),
        "base_weights": [0.0] * size,
        "loss_changes": [0.0] * size,
    }


def _load(saved: dict[str, Any]) -> xgboost.Booster:
    booster = xgboost.Booster({"nthread": 1})
    booster.load_model(bytearray(json.dumps(saved).encode()))
    booster.set_param({"nthread": 1})
    return booster
