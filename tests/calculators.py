"""Models of every kind, patients for them, and a crew to fill in their calculators."""

import re
from functools import cache

import numpy as np
import pandas as pd
import xgboost
from scipy.special import expit

from sinepost.features.encoding import encode
from sinepost.features.inputs import Input
from sinepost.features.terms import Term, terms_of
from sinepost.models.conversion import trees_of
from sinepost.models.loading import load_model
from sinepost.models.model_file import ModelFile
from sinepost.models.recalibration import IsotonicRecalibration, LogisticRecalibration
from sinepost.models.sums import Band, Linear, Points, Update
from sinepost.study.cohort import Criterion

DRUGS = ("aspirin", "oxygen", "paracetamol")
AGE = Input(name="age", kind="number", label="Age", unit="years", possible=(0, 120))
PULSE = Input(name="pulse", kind="number", unit="beats/min", possible=(0, 300), seen=(40, 160))
INPUTS = (
    AGE,
    PULSE,
    Input(name="temperature", kind="number", unit="°C", possible=(20, 45)),
    Input(name="pain", kind="number", possible=(0, 10), missing_codes=("99",)),
    Input(name="fall", kind="number", indicator=True),
    Input(name="arrival", kind="time"),
    Input(name="sex", kind="category", levels=("female", "male")),
    Input(name="complaint", kind="category", levels=[f"complaint {n}" for n in range(20)]),
    Input(name="aid", kind="category", levels=("chair", "none", "trolley"), blank_means_none=True),
    Input(name="history", kind="multiple", levels=("asthma", "diabetes", "epilepsy")),
    *(Input(name=drug, kind="number", indicator=True, blank_means_none=True) for drug in DRUGS),
)
ADULTS = (Criterion(column="age", min=18),)
BANDS = (Band(name="low"), Band(name="middle", lower=0.2), Band(name="high", lower=0.5))


def patients_for(model, count, seed=0, faults=0.02):
    """A fifth of the numbers are on, or a hair from, one of the model's edges. Some are zero."""
    random = np.random.default_rng(seed)
    columns = {}
    for entry in model.inputs:
        if entry.has_levels:
            pool = [*entry.levels, "unheard of"] if not entry.required else list(entry.levels)
            most = 3 if entry.kind == "multiple" else 1
            picks = random.integers(len(pool), size=(count, most))
            sizes = random.integers(1, most + 1, count)
            cells = [{pool[at] for at in row[:n]} for row, n in zip(picks, sizes, strict=True)]
            column = pd.Series(["; ".join(sorted(cell)) for cell in cells], dtype="str")
        elif entry.indicator:
            column = pd.Series(random.random(count) < 0.3, dtype=float)
        else:
            low, high = (0, 1439) if entry.kind == "time" else entry.possible
            values = random.uniform(low, min(high, 60 if high > 1439 else high), count).round(1)
            edges = _edges(model, entry.name) or [low]
            values = np.where(random.random(count) < 0.2, random.choice(edges, count), values)
            values[random.random(count) < 0.05] = low
            if entry.kind == "number":
                wrong = [high + 0.1, *map(float, entry.missing_codes)]
                values = np.where(
                    random.random(count) < faults, random.choice(wrong, count), values
                )
            column = pd.Series(values.clip(0, 1439).round() if entry.kind == "time" else values)
        columns[entry.name] = column.mask(random.random(count) < (0.02 if entry.required else 0.15))
    return pd.DataFrame(columns)


def _edges(model, name):
    """Each as a person would type it (37.2), as it is held (37.200001), and just under that."""
    terms = [term for term in model.terms if term.variable == name]
    edges = {edge for term in terms for edge in (term.lower, term.upper)} - {None}
    for tree in getattr(model.score, "trees", ()):
        splits = zip(tree.term, tree.threshold, strict=True)
        edges |= {edge for at, edge in splits if at >= 0 and model.score.terms[at].variable == name}
    singles = np.array(sorted(edges), np.float32)
    typed = [float(str(edge)) for edge in singles]
    under = np.nextafter(singles[singles > 0], np.float32(0))
    return [*typed, *singles.tolist(), *under.tolist()]


def as_written(patients, model):
    """Give times as a clock shows them."""
    clock = lambda minutes: f"{minutes // 60:02.0f}:{minutes % 60:02.0f}"  # noqa: E731
    times = [entry.name for entry in model.inputs if entry.kind == "time"]
    return patients.assign(**{name: patients[name].map(clock, "ignore") for name in times})


def _model(score, **fields):
    return ModelFile(
        inputs=INPUTS, score=score, population=ADULTS, max_missing=3, average_risk=0.09, **fields
    )


@cache
def _trees():
    training = patients_for(_model(Linear(intercept=0)), 3000, seed=1, faults=0)
    design, random = encode(training, INPUTS), np.random.default_rng(1)
    signs = (design != 0) @ random.normal(0, 0.7, design.shape[1])
    signal = signs + 2 * (training["pain"] == 0) + (training["temperature"] > 37.1)
    outcome = random.random(len(training)) < expit(signal - signal.mean() - 1)
    settings = {"objective": "binary:logistic", "max_depth": 5, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(design, outcome), 40)
    return trees_of(booster, INPUTS, range(design.shape[1]))


def _sum(kind, scale, **fields):
    """Every kind of term."""
    terms = [
        *(term for entry in INPUTS[4:] if entry.kind != "time" for term in terms_of(entry)),
        Term(variable="age", kind="band", lower=65),
        Term(variable="pulse", kind="band", upper=50),
        Term(variable="pulse", kind="missing"),
        Term(variable="temperature", kind="band", lower=36.1, upper=37.2),
        Term(variable="pain", fill=3),
        Term(variable="arrival", kind="band", lower=1380, upper=480),
        Term(variable="sex", kind="missing"),
        Term(variable="complaint", kind="other"),
        Term(variable="complaint", kind="missing"),
        Term(variable="history", kind="level", levels=("asthma", "epilepsy")),
        Term(variable="history", kind="other"),
    ]
    random = np.random.default_rng(2)
    coefficients = scale * random.integers(-3, 4, len(terms))
    return kind(terms=terms, coefficients=coefficients, means=random.random(len(terms)), **fields)


_LINE = LogisticRecalibration(intercept=-0.3, slope=0.8)
_STEPS = IsotonicRecalibration(before=(0, 0.1, 0.3, 0.6, 1), after=(0, 0.2, 0.2, 0.5, 1))
MODELS = {
    "trees": lambda: _model(_trees(), threshold=0.3),
    "isotonic trees": lambda: _model(_trees(), recalibration=_STEPS, bands=BANDS),
    "updated trees": lambda: _model(
        _trees(), recalibration=_LINE, update=_sum(Update, 0.07, intercept=0.2, slope=0.9)
    ),
    "regression": lambda: _model(_sum(Linear, 0.13, intercept=-1), recalibration=_LINE),
    "points": lambda: _model(_sum(Points, 1, intercept=-1.5, slope=0.2), bands=BANDS),
    "start": lambda: load_model("start"),
    "tmacs": lambda: load_model("tmacs"),
}


def constant(risk, inputs=(AGE, PULSE), **fields):
    """A model that asks for these inputs and gives everyone one risk."""
    terms = [terms_of(entry)[0] for entry in inputs]
    score = Linear(intercept=np.log(risk / (1 - risk)), terms=terms, coefficients=[0] * len(terms))
    return ModelFile(inputs=inputs, score=score, **fields)


class Crew:
    """Uses the page as a person does: by its labels."""

    def __init__(self, page):
        self.page = page

    def question(self, label):
        return self.page.get_by_role("group", name=re.compile(f"^{label}"))

    def types(self, label, text):
        box = self.question(label).get_by_role("textbox")
        box.fill(text)
        box.press("Enter")

    def ticks(self, label, option):
        self.question(label).get_by_label(option, exact=True).click()

    def presses(self, button):
        self.page.get_by_role("button", name=button).first.click()

    @property
    def result(self):
        return " ".join(self.page.inner_text("#verdict").split())

    @property
    def labels(self):
        return [" ".join(text.split()) for text in self.page.locator("legend").all_text_contents()]
