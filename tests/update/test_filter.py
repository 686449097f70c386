import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit

from sinepost.analyses.update.dynamic import prior_covariance
from sinepost.analyses.update.filter import learn
from sinepost.study.update import Dynamic

REFERENCE = Path(__file__).parent / "reference"


def learn_all(design, outcome, mean, prior, forgetting, stops=None, guarded=True):
    stops = np.array([len(design)]) if stops is None else stops
    floor = np.linalg.inv(prior) * guarded
    arrays = np.asarray(design, float), np.asarray(outcome, float)
    return learn(*arrays, stops, mean, prior, forgetting=forgetting, least_precision=floor)


@pytest.mark.parametrize("case", ["whole_matrix_099", "whole_matrix_095", "no_forgetting"])
def test_traces_match_dma(case):
    expected = json.loads((REFERENCE / "dynamic.json").read_text())[case]
    rows = pd.read_csv(REFERENCE / "dynamic_stream.csv")[200:]
    design = np.column_stack([np.ones(300), rows[["age", "sbp", "gcs"]]])
    start = np.array(expected["initial_coef"]), np.array(expected["initial_cov"])

    trace = learn_all(design, rows["y"], *start, expected["lambda"], np.arange(301), guarded=False)

    before = expit((design * trace.coefficients[:-1]).sum(axis=1))
    np.testing.assert_allclose(trace.coefficients[1:], expected["coef_after"], rtol=0, atol=1e-11)
    np.testing.assert_allclose(before, expected["p_before_update"], rtol=0, atol=1e-11)
    np.testing.assert_allclose(trace.covariance, expected["final_cov"], rtol=0, atol=1e-11)


def test_a_rare_predictors_variance_stays_bounded_over_a_million_episodes():
    random, n = np.random.default_rng(1), 1_000_000
    design = np.column_stack([np.ones(n), random.normal(size=n), np.arange(n) % 400_000 == 9])
    truth = np.array([-2.5, 1.0, 1.2])
    outcome = random.random(n) < expit(design @ truth)
    prior, stops = prior_covariance(truth, Dynamic()), np.arange(0, n + 1, 10_000)

    trace = learn_all(design, outcome, truth, prior, 1 - 1 / 2464, stops)
    unguarded = learn_all(design, outcome, truth, prior, 1 - 1 / 2464, stops[:5], guarded=False)

    assert (trace.errors <= np.sqrt(prior.diagonal()) * (1 + 1e-9)).all()
    assert np.abs(trace.coefficients - truth).max() < 0.5
    assert unguarded.errors[-1, 2] > 100


def test_one_huge_troponin_without_an_infarction_does_not_undo_its_coefficient():
    mean, covariance = np.array([-4.766, 0.089]), np.diag([0.15, 0.006]) ** 2

    trace = learn_all([[1, 50_000]], [0], mean, covariance, 1)

    assert trace.coefficients[0, 1] == pytest.approx(0.089, abs=0.005)


def test_a_surprise_under_a_vague_prior_moves_to_the_posterior_mode():
    mode = minimize_scalar(lambda x: (x + 5) ** 2 / 50 - log_expit(x)).x

    trace = learn_all([[1]], [1], np.array([-5.0]), np.array([[25.0]]), 1)

    assert trace.coefficients[0, 0] == pytest.approx(mode, abs=1e-6)
    assert 1 / trace.covariance[0, 0] == pytest.approx(1 / 25 + expit(mode) * expit(-mode))
