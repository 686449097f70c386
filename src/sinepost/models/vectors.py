"""Invented patients with their right answers, for checking another implementation of a model.

They are made from the model file alone, so they hold nothing of any real patient.
"""

import json
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sinepost.features.inputs import Input
from sinepost.features.terms import Layout
from sinepost.models.contributions import contributions
from sinepost.models.model_file import ModelFile
from sinepost.models.prediction import added_columns, as_values
from sinepost.models.trees import LEAF, Trees
from sinepost.readers.items import JOINER

_ORDINARY_CASES = 20
_MOST_OF_A_KIND = 40

Patient = dict[str, Any]


def vectors_file(model: ModelFile) -> bytes:
    """Return JSON with a line for each case."""
    cases = [json.dumps(_answered(model, *case), ensure_ascii=False) for case in _cases(model)]
    return (f'{{"model": "{model.id}", "cases": [\n' + ",\n".join(cases) + "\n]}\n").encode()


def _answered(model: ModelFile, case: str, patient: Patient) -> dict[str, Any]:
    readings = model.reader.read_one(patient)
    answer = as_values(added_columns(model, readings, model.rules.judge(readings.status)))
    if answer["risk"] is not None:
        [shares] = contributions(model, partial(Layout.row, values=readings.predictors))
        answer["contributions"] = shares.round(9).tolist()
    return {"case": case, "inputs": patient, **answer}


def _cases(model: ModelFile) -> Iterator[tuple[str, Patient]]:
    draw = random.Random(0)

    def invent() -> Patient:
        patient = {entry.name: _invented(entry, draw) for entry in model.inputs}
        for limit in model.population:
            if limit.values:
                patient[limit.column] = draw.choice(limit.values)
            elif isinstance(value := patient.get(limit.column, 0.0), float):
                low = value if limit.min is None else max(value, limit.min)
                patient[limit.column] = low if limit.max is None else min(low, limit.max)
        return patient

    for _ in range(_ORDINARY_CASES):
        yield "ordinary", invent()
    for entry in draw.sample(model.inputs, min(len(model.inputs), _MOST_OF_A_KIND)):
        yield "missing", invent() | {entry.name: None}
        if entry.has_levels:
            yield "unknown level", invent() | {entry.name: "not a known level"}
        elif entry.kind == "number":
            yield "zero", invent() | {entry.name: 0}
        if entry.possible:
            yield "impossible", invent() | {entry.name: entry.possible[1] + 1}
    yield "all missing", invent() | dict.fromkeys(entry.name for entry in model.inputs)
    for limit in model.population:
        if limit.min is not None:
            yield "outside the population", invent() | {limit.column: limit.min - 1}
    kinds = {entry.name: entry.kind for entry in model.inputs}
    for _ in range(_MOST_OF_A_KIND):
        patient = invent()
        if edges := [edge for edge in _edges(model, patient) if kinds[edge[0]] == "number"]:
            name, edge = draw.choice(edges)
            # As typed, 37.2 is below its own single-precision value.
            yield "on a split", patient | {name: float(str(np.float32(edge)))}
            below = np.nextafter(np.float32(edge), np.float32(-np.inf))
            yield "just below a split", patient | {name: float(below)}


def _invented(entry: Input, draw: random.Random) -> Any:
    if entry.kind == "multiple":
        return JOINER.join(draw.sample(entry.levels, min(len(entry.levels), draw.randint(1, 3))))
    if entry.kind == "category":
        return draw.choice(entry.levels)
    if entry.kind == "time":
        return f"{draw.randrange(24):02d}:{draw.choice([0, 30, 59]):02d}"
    if entry.indicator:
        return float(draw.random() < 0.3)
    return float(f"{draw.uniform(*entry.seen or entry.possible or (0, 10)):.3g}")


def _edges(model: ModelFile, patient: Patient) -> list[tuple[str, float]]:
    """Return the bands' edges, and the splits on a measurement that this patient comes to."""
    edges = [(t.variable, e) for t in model.terms for e in (t.lower, t.upper) if e is not None]
    if isinstance(score := model.score, Trees):
        measured = {entry.name for entry in model.inputs if not entry.indicator}
        values = model.reader.read_one(patient).predictors
        for tree, path in zip(score.trees, score.paths(model.layouts[0].row(values)), strict=True):
            for node in path:
                if (
                    tree.left[node] != LEAF
                    and (term := score.terms[tree.term[node]]).kind == "value"
                ):
                    edges += [(term.variable, tree.threshold[node])] * (term.variable in measured)
    return edges
