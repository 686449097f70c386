import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from scipy.special import expit, log_expit
from threadpoolctl import threadpool_limits

from sinepost.stats.lasso import Lasso
from sinepost.stats.regression import fit_logistic, fit_logistic_many, refit_nearby


@pytest.fixture(autouse=True)
def small_sparse_designs_stay_sparse(monkeypatch):
    monkeypatch.setattr("sinepost.stats.design._FEWEST_SPARSE_PRODUCTS", 0)


def patients(seed, rows=400, columns=4):
    random = np.random.default_rng(seed)
    design = random.normal(size=(rows, columns))
    return design, random.random(rows) < expit(design @ random.normal(size=columns) - 1)


def dummies(seed, rows=3000, variables=12, levels=8):
    """Every level has a column, so each variable's columns add up to the intercept."""
    random = np.random.default_rng(seed)
    shares = 0.6 ** np.arange(levels)
    codes = random.choice(levels, (rows, variables), p=shares / shares.sum())
    design = np.eye(levels)[codes].reshape(rows, -1)
    return design, random.random(rows) < expit(design @ random.normal(0, 0.3, design.shape[1]))


def with_ones(design):
    return np.column_stack([np.ones(len(design)), design])


def log_likelihood(logit, outcome):
    return log_expit(np.where(outcome, logit, -logit)).sum()


@pytest.fixture
def gusto(shared):
    table = pd.read_csv(shared / "reference/stepwise_inputs.csv")
    design = pd.get_dummies(table.drop(columns="y"), prefix_sep="", drop_first=True, dtype=float)
    return design, table["y"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_fit_matches_r(shared, gusto, form):
    design, outcome = gusto
    expected = json.loads((shared / "reference/stepwise.json").read_text())["full"]
    names = ["(Intercept)", *design]

    fit = fit_logistic(form(design.to_numpy()), outcome)

    errors = np.sqrt(fit.covariance.diagonal())
    assert dict(zip(names, fit.coefficients, strict=True)) == pytest.approx(expected["coef"])
    assert dict(zip(names, errors, strict=True)) == pytest.approx(expected["se"], rel=1e-5)
    assert 2 * len(names) - 2 * fit.log_likelihood == pytest.approx(expected["aic"], abs=1e-8)
    assert not fit.separated


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_lasso_matches_glmnet(shared, gusto, form):
    design, outcome = gusto
    expected = json.loads((shared / "reference/lasso.json").read_text())
    lasso = Lasso(form(design.to_numpy()), outcome)

    path = lasso.path([fit["lambda"] for fit in expected["fits"]], tolerance=1e-13)

    assert lasso.largest_penalty == pytest.approx(expected["lambda_max"], rel=1e-9)
    for found, fit in zip(path, expected["fits"], strict=True):
        wanted = np.array([fit["coef"][name] for name in ["(Intercept)", *design]])
        assert found == pytest.approx(wanted, rel=1e-5, abs=1e-6)
        assert ((found == 0) == (wanted == 0)).all()


@pytest.mark.parametrize("seed", range(3))
def test_lasso_on_full_sets_of_dummies_meets_the_conditions_for_a_minimum(seed):
    design, outcome = dummies(seed)
    lasso = Lasso(sparse.csr_matrix(design), outcome)
    penalties = lasso.penalties(8)

    path = list(lasso.path(penalties, tolerance=1e-12))

    assert not path[0][1:].any()
    for penalty, found in zip(penalties, path, strict=True):
        residual = outcome - expit(with_ones(design) @ found)
        slope = residual @ design / len(design) / design.std(axis=0) / penalty
        used = found[1:] != 0
        assert slope[used] == pytest.approx(np.sign(found[1:][used]), abs=1e-3)
        assert np.abs(slope).max() < 1.001


def test_offset_and_ridge_give_the_maximum_that_a_general_optimiser_finds():
    design, outcome = patients(1)
    offset, ridge = np.linspace(-2, 1, len(design)), np.array([0, 5, 20, 80])

    def loss(b):
        return ridge @ b[1:] ** 2 / 2 - log_likelihood(with_ones(design) @ b + offset, outcome)

    fit = fit_logistic(design, outcome, offset=offset, ridge=ridge)

    assert fit.coefficients == pytest.approx(optimize.minimize(loss, np.zeros(5)).x, abs=1e-5)


def test_each_set_of_counts_gives_the_fit_to_its_repeated_rows():
    design, outcome = patients(2, rows=60)
    design[:, 3] = np.arange(60) < 3  # resamples often lack this column, or are separated by it
    counts = np.random.default_rng(0).multinomial(60, np.full(60, 1 / 60), size=60)

    fits = fit_logistic_many(design, outcome, counts)

    assert fits.aliased.any() and fits.separated.any() and not fits.separated.all()
    for at, count in enumerate(counts):
        alone = fit_logistic(design.repeat(count, axis=0), outcome.repeat(count))
        assert fits.coefficients[at] == pytest.approx(alone.coefficients, abs=1e-4)
        assert fits.separated[at] == alone.separated


@pytest.mark.parametrize("seed", range(40))
def test_separation_is_found_exactly_when_a_linear_programme_finds_it(seed):
    design, outcome = patients(seed, rows=18)
    design[:, 0] = design[:, 0] > 0.7
    signed = with_ones(design) * np.where(outcome, 1, -1)[:, None]
    widest = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(18), bounds=(-1, 1))

    assert fit_logistic(design, outcome).separated == (widest.fun < -1e-7)


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    fit = fit_logistic(np.array([[0.0], [1.0]]), [10 / 40, 0], [40, 7])

    assert fit.separated
    assert expit(np.cumsum(fit.coefficients)) == pytest.approx([10.5 / 41, 0.5 / 8])


def test_firth_maximises_the_likelihood_under_jeffreys_prior():
    design, outcome = patients(3, rows=30, columns=2)
    outcome, full = design[:, 0] > 0, with_ones(design)

    def loss(b):
        risk = expit(full @ b)
        prior = np.linalg.slogdet(full.T * (risk * (1 - risk)) @ full)[1] / 2
        return -log_likelihood(full @ b, outcome) - prior

    expected = optimize.minimize(loss, np.zeros(3)).x
    assert fit_logistic(design, outcome).coefficients == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("emptied", [None, 0, 5])
def test_sparse_and_dense_designs_agree_despite_aliased_and_separated_levels(emptied):
    design, outcome = dummies(4, variables=8)
    if emptied is not None:
        outcome &= design[:, emptied] == 0

    thin, full = fit_logistic(sparse.csr_matrix(design), outcome), fit_logistic(design, outcome)

    assert thin.separated == full.separated == (emptied is not None)
    assert np.flatnonzero(thin.aliased).tolist() == list(range(8, 65, 8))
    assert thin.coefficients == pytest.approx(full.coefficients, abs=1e-4)
    assert thin.covariance == pytest.approx(full.covariance, abs=1e-4)


def test_a_wild_start_reaches_the_same_answer():
    design, outcome = patients(5)

    fit = fit_logistic(design, outcome, start=[30, -20, 20, 5, 0])

    assert fit.coefficients == pytest.approx(fit_logistic(design, outcome).coefficients)


def test_the_bits_do_not_depend_on_the_threads_allowed():
    design, outcome = patients(6, rows=3000, columns=150)
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fit = fit_logistic(design / 10, outcome, ridge=1)
            found.append(fit.coefficients.tobytes() + fit.covariance.tobytes())

    assert found[0] == found[1]


@pytest.mark.parametrize("separated", [False, True])
def test_a_refit_from_nearby_equals_a_fit_from_scratch(separated):
    design, outcome = patients(5)
    start = fit_logistic(design, outcome).coefficients
    counts = np.random.default_rng(6).poisson(1, len(outcome)).astype(float)
    outcome = design[:, 0] > 0 if separated else outcome

    found = refit_nearby(with_ones(design).T, counts * outcome, counts, start)

    assert found == pytest.approx(fit_logistic(design, outcome, counts).coefficients, rel=1e-3)
