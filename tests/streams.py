"""Chest-pain streams with their outcome, for the tests of updating."""

from functools import cache

import numpy as np

import sinepost
from sinepost.study.synthetic import ChestPain
from sinepost.synthetic.chest_pain import chest_pain

TMACS = {
    "ecg_ischaemia": 1.713,
    "crescendo_angina": 0.847,
    "right_arm_pain": 0.607,
    "vomiting": 1.417,
    "sweating": 2.058,
    "hypotension": 1.208,
    "troponin_t_ng_l": 0.089,
}
EXTEND = {"numeric": ["age"], "categorical": ["diabetes", "smoker", "aspirin"]}


@cache
def _stream(episodes, drift, seed):
    stream = chest_pain(ChestPain(episodes=episodes, drift=drift), seed)
    return stream.episodes.assign(
        ami=stream.truth["infarction"], true_risk=stream.truth["true_risk"]
    )


def stream(episodes=3000, drift=True, seed=1):
    return _stream(episodes, drift, seed).copy()


def tmacs_inputs(frame):
    return frame[list(TMACS)].replace("<5", "2.5").to_numpy(dtype=float)


def tmacs_log_odds(frame):
    return -4.766 + tmacs_inputs(frame) @ list(TMACS.values())


def update(frame, model="tmacs", **settings):
    usual = {"time": "arrived", "outcome": "ami", "cluster": "hospital", "bootstraps": 0}
    return sinepost.update(frame, model, **usual | settings)


def coefficients(model):
    return np.array([model.score.intercept, *model.score.coefficients])
