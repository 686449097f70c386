"""Recalibration and the capped threshold, which are learnt inside the training hospitals."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import pooled, small_cohort, validate
from scipy.special import expit, logit

import sinepost
from sinepost.study.decision import Decision
from sinepost.validation.decision import learn_decision


def too_extreme(rows, seed=0):
    random = np.random.default_rng(seed)
    truth = expit(random.normal(-2, 1, rows))
    return random.random(rows) < truth, expit(1 + 2 * logit(truth)), truth


def test_logistic_recalibration_is_statsmodels_line():
    outcome, risk, _ = too_extreme(2000)

    line = learn_decision([outcome], [risk], Decision(recalibrate="logistic")).recalibration

    expected = sm.Logit(outcome, sm.add_constant(logit(risk))).fit(disp=False).params
    assert [line.intercept, line.slope] == pytest.approx(expected, abs=1e-6)


def test_isotonic_recalibration_finds_the_true_risks():
    outcome, risk, truth = too_extreme(100_000)

    corrected = learn_decision([outcome], [risk], Decision(recalibrate="isotonic")).recalibrate(
        risk
    )

    assert np.abs(corrected - truth).mean() < 0.005 < 0.03 < np.abs(risk - truth).mean()


@pytest.mark.parametrize("kind", ["logistic", "isotonic"])
@pytest.mark.parametrize("seed", range(12))
def test_recalibration_never_reverses_the_order_or_claims_certainty(kind, seed):
    random = np.random.default_rng(seed)
    risk = random.choice(random.uniform(0.01, 0.99, random.choice([1, 2, 30])), 30)
    outcome = [risk > 0.5, risk < 0.5, random.random(30) < 0.3][seed % 3]
    outcome[:2] = True, False

    decided = learn_decision([outcome], [risk], Decision(recalibrate=kind))

    corrected = decided.recalibrate(np.linspace(0.01, 0.99, 50))
    assert (np.diff(corrected) >= 0).all()
    assert 0 < corrected[0] <= corrected[-1] < 1


@pytest.mark.parametrize("danger", ["false_positive", "false_negative"])
def test_the_cap_holds_at_hospitals_that_had_no_say_in_the_threshold(danger):
    found = validate(small_cohort(6000, hospitals=6), decision={"cap": 0.1, "danger": danger})

    rows = found.predictions
    at_risk = rows[rows["outcome"] == (danger == "false_negative")]
    flagged = at_risk["risk"] >= at_risk["threshold"]
    assert (flagged if danger == "false_positive" else ~flagged).mean() == pytest.approx(0.1, 0.25)
    assert found.model.threshold == found.choices["threshold"].iloc[-1]


def test_recalibration_mends_an_underfitted_model_though_inner_fits_were_thinned():
    frame = small_cohort(rows=24_000, base=-3)
    timid = {"learner": {"rounds": 3}, "narrow": {"values": {"eta": 0.1}}, "tune": {"rivals": 0}}

    plain, mended = (
        validate(frame, **timid),
        validate(frame, **timid, decision={"recalibrate": "logistic"}),
    )

    assert pooled(plain, "slope")["estimate"] > 1.5
    assert pooled(mended, "slope")["estimate"] == pytest.approx(1, abs=0.1)
    assert pooled(mended, "oe")["estimate"] == pytest.approx(1, abs=0.1)
    assert mended.model.risks(frame).mean() == pytest.approx(frame["event"].mean(), 0.1)


@pytest.mark.parametrize(
    ("model", "recalibrate"),
    [("xgboost", "isotonic"), ("logistic", "logistic"), ("lasso", "none"), ("points", "none")],
)
def test_a_hospitals_outcomes_cannot_move_its_own_risks_or_threshold(model, recalibrate):
    frame = small_cohort(hospitals=16 if model == "xgboost" else 5)
    settings = {
        "model": model,
        "decision": {"cap": 0.1, "danger": "false_positive", "recalibrate": recalibrate},
    }
    flipped = frame.assign(event=frame["event"] ^ (frame["hospital"] == "H01"))

    before, after = validate(frame, **settings), validate(flipped, **settings)

    own = before.predictions["cluster"] == "H01"
    same = (before.predictions == after.predictions)[["risk", "threshold"]]
    assert same[own].all(axis=None)
    assert same[~own].mean().max() < 0.2
    assert pooled(before)["estimate"] > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_a_score_with_few_totals_keeps_the_cap(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"site": random.integers(0, 4, 8000)})
    frame["sign"] = random.choice(["strong", "weak", "none"], 8000, p=[0.04, 0.14, 0.82])
    truth = frame["sign"].map({"strong": 0.7, "weak": 0.4, "none": 0.1})
    frame["event"] = (random.random(8000) < truth).astype(int)

    model = sinepost.validate(
        frame,
        outcome="event",
        cluster="site",
        categorical="sign",
        model="points",
        decision={"cap": 0.08, "danger": "false_positive"},
    ).model

    # Flagging "weak" too would flag 11% of those without the outcome.
    assert set(frame["sign"][model.risks(frame) >= model.threshold]) == {"strong"}


def test_the_cap_holds_on_average_with_few_events():
    random = np.random.default_rng(0)
    outcomes = [np.arange(60) < 6] * 5
    settings = Decision(cap=0.1, danger="false_negative")

    # Events' risks are uniform, so a threshold is also the share of new events that it misses.
    missed = [
        learn_decision(outcomes, list(random.random((5, 60))), settings).threshold
        for _ in range(300)
    ]

    assert 0.07 < np.mean(missed) <= 0.1
