"""Fits to weighted patterns, against plain ones to a row for each patient."""

from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
import xgboost
from scipy import optimize
from scipy.special import expit, log_expit
from sklearn.metrics import log_loss

from sinepost.analyses.triage.regression import fit_resamples, fit_shrunk, resample, slopes_on
from sinepost.analyses.triage.sets import deal
from sinepost.analyses.triage.trees import cross_validate, draw_candidates, fit_and_predict
from sinepost.study.triage import RandomSearch

BANDS = np.array(list(product(range(4), range(3), range(2))), dtype=np.float32)
DESIGN = np.hstack([BANDS[:, [at]] == np.arange(1, n) for at, n in enumerate([4, 3, 2])]) * 1.0


def patients(size, seed=1):
    random = np.random.default_rng(seed)
    shares = 0.6 ** BANDS.sum(axis=1, dtype=float)
    totals = 1 + random.multinomial(size, shares / shares.sum())
    events = random.binomial(totals, expit(BANDS @ [0.6, 0.5, 0.3] - 2))
    return np.stack([totals - events, events])


def rows(counts, columns):
    outcome, pattern = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    return columns[pattern], outcome


def by_statsmodels(x, y):
    return sm.Logit(y, sm.add_constant(x)).fit(disp=False, tol=1e-12).params


def by_jeffreys_prior(x, y):
    x = sm.add_constant(x)

    def loss(coefficients):
        logit = x @ coefficients
        information = x.T * (expit(logit) * expit(-logit)) @ x
        return -log_expit((2 * y - 1) * logit).sum() - np.linalg.slogdet(information)[1] / 2

    return optimize.minimize(loss, np.zeros(x.shape[1])).x


def is_separated(x, y):
    """Konis's (2007) linear programme: some direction helps a row and harms none."""
    signed = sm.add_constant(x) * (2 * y - 1)[:, None]
    best = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(y)), bounds=(-1, 1))
    return best.fun < -1e-7


def test_the_shrunken_regression_equals_statsmodels_on_the_expanded_rows():
    counts = patients(900)
    [stack] = resample(counts, 25, np.random.default_rng(2))
    x, y = rows(counts, DESIGN)
    refits = [by_statsmodels(*rows(drawn, DESIGN)) for drawn in stack]
    shrinkage = np.mean([by_statsmodels(x @ refit[1:], y)[1] for refit in refits])
    slopes = shrinkage * by_statsmodels(x, y)[1:]
    level = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=x @ slopes).fit().params

    shrunk = fit_shrunk(DESIGN, counts, iter([stack[:10], stack[10:]]))

    assert 0.8 < shrinkage < 1
    assert shrunk.shrinkage == pytest.approx(shrinkage, abs=1e-7)
    assert shrunk.coefficients == pytest.approx([*level, *slopes], abs=1e-7)
    assert not shrunk.separated
    assert shrunk.separated_resamples == 0


def test_a_resample_takes_firths_penalty_exactly_when_it_is_separated():
    counts = patients(12, seed=5)
    [stack] = resample(counts, 30, np.random.default_rng(4))

    coefficients, separated = fit_resamples(DESIGN, stack, np.zeros(7))

    assert 5 < separated.sum() < 25
    for drawn, found, penalised in zip(stack, coefficients, separated, strict=True):
        x, y = rows(drawn, DESIGN)
        assert penalised == is_separated(x, y)
        expected = by_jeffreys_prior(x, y) if penalised else by_statsmodels(x, y)
        assert found == pytest.approx(expected, abs=2e-3 if penalised else 1e-6)


def test_separation_by_the_reference_band_is_caught_too():
    counts = np.array([[[12, 5, 4], [0, 3, 6]]])

    coefficients, separated = fit_resamples(np.eye(3)[:, 1:], counts, np.zeros(3))

    assert separated.all()
    assert expit(coefficients[0, 0]) == pytest.approx(0.5 / 13, abs=1e-5)


def test_a_band_that_no_training_patient_is_in_counts_as_the_reference():
    counts, design = patients(500), np.hstack([DESIGN, np.zeros((len(DESIGN), 1))])

    wider, usual = (
        fit_shrunk(columns, counts, resample(counts, 20, np.random.default_rng(1))).coefficients
        for columns in (design, DESIGN)
    )

    assert wider == pytest.approx([*usual, 0])


def test_log_odds_that_part_the_outcomes_completely_give_a_finite_slope():
    counts = np.array([[9, 4, 0], [0, 2, 7]])
    logits = np.array([[-2.0, 0, 2], [2, 0, -2], [1, 1, 1], [0, -1, 1]])

    expected = by_statsmodels(*rows(counts, logits[3]))[1]

    assert slopes_on(counts, logits) == pytest.approx([1, 0, 1, expected])


def test_resampled_counts_vary_as_resampled_rows_do():
    counts = patients(300)
    share = counts / counts.sum()

    stack = np.concatenate(list(resample(counts, 6000, np.random.default_rng(5))))

    assert len(stack) == 6000
    assert (stack.sum(axis=(1, 2)) == counts.sum()).all()
    assert stack.mean(axis=0) == pytest.approx(counts, rel=0.06)
    assert stack.var(axis=0) == pytest.approx(counts * (1 - share), rel=0.1)


def trees_on_rows(features, counts, candidate):
    x, y = rows(counts, features)
    searched = {name: getattr(candidate, name) for name in ("eta", "max_depth", "reg_lambda")}
    booster = xgboost.train(
        {"objective": "binary:logistic", "nthread": 1, **searched},
        xgboost.DMatrix(x, y, nthread=1),
        candidate.rounds,
    )
    return booster.inplace_predict(features)


@pytest.mark.parametrize("size", [150, 20_000])
def test_trees_on_weighted_patterns_equal_xgboost_on_the_expanded_rows(size):
    counts, features = patients(size), BANDS.copy()
    features[BANDS[:, 1] == 2, 1] = np.nan
    candidates = draw_candidates(RandomSearch(candidates=4), np.random.default_rng(6))

    risks = expit(fit_and_predict(features, counts, candidates, features))

    for risk, candidate in zip(risks, candidates, strict=True):
        assert risk == pytest.approx(trees_on_rows(features, counts, candidate), abs=1e-5)


def test_the_search_scores_candidates_as_cross_validation_on_rows_does():
    counts, random = patients(1200), np.random.default_rng(7)
    folds, candidates = deal(counts, 5, random), draw_candidates(RandomSearch(candidates=3), random)

    def on_rows(candidate):
        held_out = [rows(f, trees_on_rows(BANDS, counts - f, candidate)) for f in folds]
        risk, outcome = map(np.concatenate, zip(*held_out, strict=True))
        return log_loss(outcome, risk)

    losses = cross_validate(BANDS, folds, candidates)

    assert losses == pytest.approx([on_rows(candidate) for candidate in candidates], abs=1e-5)


def test_candidates_fill_their_ranges():
    search = RandomSearch(candidates=1000, eta=(0.3, 0.3), reg_lambda=(100, 1))

    drawn = draw_candidates(search, np.random.default_rng(8))

    assert {each.max_depth for each in drawn} == {1, 2, 3, 4, 5, 6}
    assert {each.eta for each in drawn} == {0.3}
    assert np.median([each.reg_lambda for each in drawn]) == pytest.approx(10, rel=0.2)
    assert 10 <= min(each.rounds for each in drawn) < 95 < max(each.rounds for each in drawn) <= 100
