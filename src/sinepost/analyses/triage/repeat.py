"""One repeat at one size: draw three sets, fit both learners, choose cut-offs and test them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from sinepost.analyses.triage.cut_off import GRID, choose_cut_off, confident_cut_off
from sinepost.analyses.triage.regression import fit_shrunk, resample
from sinepost.analyses.triage.sets import Counts, Population, as_rows, deal, draw
from sinepost.analyses.triage.trees import cross_validate, draw_candidates, fit_and_predict
from sinepost.stats.measures import calibration_intercept, calibration_slope, concordance
from sinepost.stats.sample import Floats, Sample
from sinepost.stats.thresholds import confusion_at
from sinepost.study.triage import Trial

Facts = dict[str, float]

SEARCHED = ("rounds", "eta", "max_depth", "reg_lambda")
ERRORS = {
    "undertriage": "false_negative_rate",
    "overtriage": "false_positive_rate",
    "overtriage_of_sent": "false_discovery_rate",
}


class Sets(NamedTuple):
    training: Counts
    validation: Counts
    test: Counts


def draw_sets(
    population: Population, training: int, testing: int, seed: int, repeat: int
) -> tuple[Sets, Generator]:
    """Return disjoint sets of so many patients, and the source of the fits' own chances.

    A repeat has the same validation and test sets at every size, so sizes can be compared in pairs.
    """
    shared = np.random.default_rng([seed, repeat])
    left = population.draw_records(shared)
    validation, test = draw(left, testing, shared), draw(left, testing, shared)
    own = np.random.default_rng([seed, repeat, training])
    return Sets(draw(left, training, own), validation, test), own


def run_repeat(
    population: Population, trial: Trial, seed: int, training: int, testing: int, repeat: int
) -> dict[str, Facts]:
    """Return what each learner achieved."""
    sets, random = draw_sets(population, training, testing, seed, repeat)
    found = {}
    for (learner, fit), own in zip(LEARNERS.items(), random.spawn(len(LEARNERS)), strict=True):
        risk, facts = fit(population, sets.training, trial, own)
        found[learner] = judge(risk, sets, trial) | facts
    return found


def logistic_risks(
    population: Population, training: Counts, trial: Trial, random: Generator
) -> tuple[Floats, Facts]:
    held = np.flatnonzero(training.any(axis=0))
    counts = training[:, held]
    resamples = resample(counts, trial.bootstraps, random)
    facts = fit_shrunk(population.design[held].toarray(), counts, resamples)._asdict()
    coefficients = facts.pop("coefficients")
    return expit(coefficients[0] + population.design @ coefficients[1:]), facts


def xgboost_risks(
    population: Population, training: Counts, trial: Trial, random: Generator
) -> tuple[Floats, Facts]:
    features, candidates = population.features, draw_candidates(trial.search, random)
    losses = cross_validate(features, deal(training, trial.search.folds, random), candidates)
    best = candidates[losses.argmin()]
    [logit] = fit_and_predict(features, training, [best], features)
    return expit(logit), {name: getattr(best, name) for name in SEARCHED}


LEARNERS = {"logistic": logistic_risks, "xgboost": xgboost_risks}


def judge(risk: Floats, sets: Sets, trial: Trial) -> Facts:
    """Choose the cut-offs on the validation set, and measure everything on the test set."""
    on_grid = confusion_at(*as_rows(sets.validation, risk), GRID)
    cut_off, met = choose_cut_off(on_grid, trial.undertriage, trial.overtriage)
    outcomes, risks = as_rows(sets.test, risk)
    sample = Sample.sort(np.zeros_like(outcomes), outcomes, risks)
    facts = {
        "target_missed": float(not met),
        "c": float(concordance(sample).value[0]),
        "slope": float(calibration_slope(sample).value[0]),
        "intercept": float(calibration_intercept(sample).value[0]),
    }
    confident = confident_cut_off(on_grid, trial.undertriage)
    for prefix, at in (("", cut_off), ("confident_", confident)):
        tested = confusion_at(outcomes, risks, at)
        facts[f"{prefix}cut_off"] = at
        for name, rate in ERRORS.items():
            facts[prefix + name] = np.nan if np.isnan(at) else float(tested.rate(rate))
    return facts
