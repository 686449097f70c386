import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import PREDICTORS, small_cohort
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from sinepost.errors import InputError
from sinepost.features.encoding import Variable, encode
from sinepost.features.missingness import screen_predictors
from sinepost.features.terms import Term, design_matrix
from sinepost.models.learners import preparation, regressions
from sinepost.models.learners.catalogue import learners, make_learner
from sinepost.models.learners.interface import Inputs, Training
from sinepost.models.learners.preparation import decile_terms
from sinepost.study.compare import Learning
from sinepost.study.missingness import Missingness


def inputs_of(frame):
    predictors = frame.apply(lambda c: c.astype(float if c.dtype.kind in "fi" else "category"))
    variables, _ = screen_predictors(predictors, Missingness(max_missing_share=1))
    return Inputs(variables, predictors, encode(predictors, variables))


def fit(name, inputs, outcome, step=0, weights=None, **options):
    learner = make_learner(name, 1, Learning(**options))
    return learner.fit(Training(inputs, np.asarray(outcome) == 1, weights), learner.steps()[step])


def bands_of(values, weights=None):
    training = Training(
        inputs_of(pd.DataFrame({"x": values})), np.zeros(len(values), bool), weights
    )
    terms = decile_terms(training, 1, reference=False)
    return [(term.lower, term.upper) for term in terms if term.kind == "band"]


@pytest.fixture(scope="module")
def cohort():
    frame = small_cohort(8000)
    return frame, inputs_of(frame[PREDICTORS["numeric"] + PREDICTORS["categorical"]])


@pytest.mark.parametrize("name", learners())
def test_every_learner_gives_probabilities_near_the_truth(cohort, name):
    frame, inputs = cohort
    fitted = fit(name, inputs.take(np.arange(6000)), frame["event"][:6000], 2 * (name == "forest"))

    risk, truth = fitted.risks(inputs.take(np.arange(6000, 8000)))[-1], frame["true_risk"][6000:]

    assert ((risk > 0) & (risk < 1)).all()
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.015)
    assert np.abs(risk - truth).mean() < 0.05 < np.abs(truth.mean() - truth).mean() / 2


@pytest.mark.parametrize("name", learners())
def test_weights_undo_thinning(cohort, name):
    frame, inputs = cohort
    kept = np.flatnonzero((frame["event"] == 1) | (frame.index % 4 == 0))
    outcome = frame["event"].to_numpy()[kept]

    fitted = fit(name, inputs.take(kept), outcome, weights=np.float32(4 - 3 * outcome))

    # The simplest setting, since an overfitted model is higher on the non-events that it missed.
    assert fitted.risks(inputs)[0].mean() == pytest.approx(frame["event"].mean(), abs=0.015)


def test_a_forests_risk_of_a_rare_outcome_is_each_groups_own_rate():
    group = np.repeat(["a", "b"], 5000)
    outcome = np.arange(10_000) % np.where(group == "a", 100, 2) == 0
    inputs = inputs_of(pd.DataFrame({"group": group}))

    [risk] = fit("forest", inputs, outcome).risks(inputs)

    assert risk[[0, -1]] == pytest.approx([0.01, 0.5], rel=0.05)


def test_zero_fill_confuses_a_pulse_not_taken_with_a_cardiac_arrest():
    pulse = np.repeat([0, np.nan, 80], 600)
    inputs = inputs_of(pd.DataFrame({"pulse": pulse}))

    [usual], [papers] = (
        fit("forest", inputs, pulse == 0, zero_fill=fill).risks(inputs) for fill in (False, True)
    )

    assert usual[[0, 600]] == pytest.approx([1, 0], abs=0.01)
    assert papers[[0, 600]] == pytest.approx([0.5, 0.5], abs=0.02)


def test_logistic_regression_is_statsmodels_on_deciles_with_a_missing_level(cohort):
    frame, inputs = cohort
    dummies = [pd.get_dummies(frame["complaint"], drop_first=True)]
    for name in ("age", "pulse"):
        edges = np.quantile(frame[name].dropna(), np.arange(1, 10) / 10, method="inverted_cdf")
        decile = pd.cut(frame[name], [-np.inf, *edges, np.inf], right=False).cat.codes
        dummies.append(pd.get_dummies(decile, drop_first=True))
    design = sm.add_constant(np.hstack(dummies).astype(float))
    own = inputs.only({"age", "pulse", "complaint"})

    fitted = fit("logistic", own, frame["event"])

    expected = sm.Logit(frame["event"], design).fit(disp=False).predict()
    assert fitted.risks(own)[0] == pytest.approx(expected, abs=1e-6)
    assert fitted.facts["separated"] == 0


def test_tied_deciles_merge_and_a_pile_at_either_end_keeps_its_own_band():
    saturation = [*range(85, 95), *[98] * 40, *[100] * 50]
    doses = [0] * 95 + [2] * 5

    assert bands_of(saturation) == [(None, 94), (94, 98), (98, 100), (100, None)]
    assert bands_of(doses) == [(None, 2), (2, None)]
    assert bands_of([36.6] * 50 + [37.2] * 50) == [(None, 37.2), (37.2, None)]
    assert bands_of([7] * 100) == []


@pytest.mark.parametrize("pure", ["rash", "fall"], ids=["a rare level", "the reference level"])
def test_separation_is_reported_and_leaves_no_certain_risk(pure):
    complaint = np.repeat(["fall", "cut", "rash"], [300, 200, 8])
    outcome = (np.arange(508) % 2 == 0) & (complaint != pure)
    inputs = inputs_of(pd.DataFrame({"complaint": complaint}))

    fitted = fit("logistic", inputs, outcome)

    [risk] = fitted.risks(inputs)
    assert fitted.facts["separated"] == 1
    assert 1e-3 < risk[complaint == pure][0] < 0.1
    assert risk.mean() == pytest.approx(outcome.mean(), abs=1e-6)


@pytest.mark.parametrize("name", ["logistic", "splines"])
def test_a_mistyped_temperature_cannot_sway_a_regression(name):
    random = np.random.default_rng(0)
    temperature = random.normal(37, 0.8, 3000).round(1)
    outcome = random.random(3000) < expit(2 * (temperature - 37) ** 2 - 2)
    mistyped = np.where(np.arange(3000) < 3, 10 * temperature, temperature)
    clean, typed = (inputs_of(pd.DataFrame({"t": t})) for t in (temperature, mistyped))

    before, after = (fit(name, inputs, outcome).risks(clean)[0] for inputs in (clean, typed))

    assert roc_auc_score(outcome, after) > roc_auc_score(outcome, abs(temperature - 37)) - 0.02
    assert np.abs(after - before).mean() < 0.01


@pytest.mark.parametrize("name", ["logistic", "lasso"])
def test_a_shipped_regression_gives_the_same_risks_and_names_no_rare_level(cohort, name):
    frame = cohort[0][:2000]
    complaint = frame["complaint"].mask(frame.index < 30, "rare " + frame["id"])
    inputs = inputs_of(frame[["age", "pulse"]].assign(complaint=complaint))

    fitted = fit(name, inputs, frame["event"])

    assert fitted.model().risks(inputs.predictors) == pytest.approx(fitted.risks(inputs)[-1])
    assert b"rare" not in fitted.model().to_bytes()


def test_too_many_terms_and_an_unknown_learner_are_refused(cohort, monkeypatch):
    monkeypatch.setattr(regressions, "MOST_TERMS", 10)

    with pytest.raises(InputError, match=r"at most 10 terms.*make 49"):
        fit("lasso", cohort[1], cohort[0]["event"])
    with pytest.raises(InputError, match=r"no learner 'svm'\. Choose from forest, lasso"):
        make_learner("svm", 1)


def test_a_lassos_file_does_not_score_a_rare_level_as_missing():
    levels = ["common"] * 600 + [None] * 200 + [f"rare {n}" for n in range(20)]
    outcome = np.where(pd.isna(levels), np.arange(820) % 5 > 0, np.arange(820) % 5 == 0)
    inputs = inputs_of(pd.DataFrame({"complaint": levels}))

    fitted = fit("lasso", inputs, outcome)

    np.testing.assert_allclose(fitted.model().risks(inputs.predictors), fitted.risks(inputs)[-1])


def test_of_very_many_levels_only_the_commonest_have_terms_of_their_own(monkeypatch):
    monkeypatch.setattr(preparation, "MOST_LEVELS", 5)
    code = np.repeat(np.arange(20), 100 - 2 * np.arange(20))
    inputs = inputs_of(pd.DataFrame({"code": np.char.add("c", code.astype(str))}))
    outcome = np.random.default_rng(1).random(code.size) < 0.3

    [risk] = fit("logistic", inputs, outcome).risks(inputs)

    expected = pd.Series(outcome).groupby(code.clip(max=5)).transform("mean")
    assert risk == pytest.approx(expected)


@pytest.mark.parametrize("name", ["logistic", "lasso"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_risk_that_goes_on_rising_in_a_tail_is_followed(name, sign):
    random = np.random.default_rng(1)
    troponin = random.lognormal(1.5, 1.1, 8000).round(1)
    inputs = inputs_of(pd.DataFrame({"x": sign * troponin}))
    outcome = random.random(8000) < expit(-4 + 0.09 * troponin)

    risk = fit(name, inputs, outcome).risks(inputs)[-1]

    assert risk[troponin > 100].min() > 0.8
    assert risk[(troponin > 20) & (troponin < 25)].max() < 0.2


@pytest.mark.parametrize("name", ["logistic", "lasso"])
def test_a_few_extreme_values_take_their_neighbours_risk_and_not_the_medians(name):
    rank = np.arange(300)
    x = np.where(rank < 2, -50, rank.clip(min=40))
    ends = (rank < 40) & (rank % 2 == 0) | (rank >= 270) & (rank % 7 == 0) | (rank >= 296)
    inputs = inputs_of(pd.DataFrame({"x": x}))

    risk = fit(name, inputs, ends | (rank % 30 == 15) & (rank < 270)).risks(inputs)[-1]

    assert risk[0] == risk[10] > 2 * risk[150]
    assert risk[-1] == risk[280] > 2 * risk[150]


@pytest.mark.parametrize("name", ["logistic", "splines", "lasso"])
def test_a_lone_rare_level_takes_the_usual_risk_and_not_that_of_a_blank(name):
    levels = ["common"] * 600 + [None] * 200 + ["rare"] * 2
    outcome = np.where(pd.isna(levels), np.arange(802) % 5 > 0, np.arange(802) % 5 == 0)
    inputs = inputs_of(pd.DataFrame({"complaint": levels}))

    fitted = fit(name, inputs, outcome)

    risk = fitted.risks(inputs)[-1]
    assert risk[-1] == risk[0] == pytest.approx(0.2, abs=0.01)
    assert not fitted.facts.get("separated")


@pytest.mark.parametrize("seed", range(5))
def test_bands_that_overlap_or_wrap_fill_the_columns_that_each_would_alone(seed):
    random = np.random.default_rng(seed)
    edges = [None, *random.normal(37, 1, 5).round(1).tolist()]
    pairs = (random.choice(6, 2, replace=False) for _ in range(1 + 2 * seed))
    terms = [Term(variable="x", kind="band", lower=edges[a], upper=edges[b]) for a, b in pairs]
    terms += [Term(variable="x", kind="missing"), Term(variable="x")][: seed % 3]
    x = np.array([np.nan, *edges[1:], *random.normal(37, 2, 200).round(1)])

    found = design_matrix(pd.DataFrame({"x": x}), terms, [Variable(name="x", kind="number")])

    np.testing.assert_array_equal(found.toarray().T, np.nan_to_num([t.of(x) for t in terms]))
