import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from sinepost.synthetic.cohort import synthetic_cohort
from sinepost.synthetic.hospitals import invent_hospitals
from sinepost.synthetic.risk import true_risk


@pytest.fixture(scope="module")
def cohort():
    return synthetic_cohort(60_000)


def test_sixty_well_filled_variables_become_the_protocols_637_columns(cohort):
    predictors = cohort.frame[cohort.numeric + cohort.categorical]

    assert predictors.shape == (60_000, 60)
    assert predictors.isna().mean().max() < 0.3
    assert pd.get_dummies(predictors).astype(bool).any().sum() == 637


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_events_are_about_8_percent_and_the_best_c_is_about_0_8(seed):
    frame = synthetic_cohort(30_000, seed=seed).frame

    assert 0.07 < frame["outcome"].mean() < 0.09
    assert 0.79 < roc_auc_score(frame["outcome"], frame["true_risk"]) < 0.83


def test_outcomes_follow_the_true_risk(cohort):
    risk = cohort.frame["true_risk"]
    log_odds = sm.add_constant(np.log(risk / (1 - risk)))

    fit = sm.Logit(cohort.frame["outcome"], log_odds).fit(disp=False)

    assert (abs(fit.params - [0, 1]) < 3 * fit.bse).all()


def test_true_risk_needs_only_the_first_40_variables_and_the_hospital():
    frame = synthetic_cohort(3_000, variables=40).frame
    effect = frame["hospital"].map(invent_hospitals(16, seed=1).set_index("site")["effect"])

    np.testing.assert_allclose(true_risk(frame, effect.to_numpy()), frame["true_risk"])


def test_risk_is_low_at_both_ends_of_the_pulse(cohort):
    band = pd.cut(cohort.frame["obspulsemanual"], [0, 45, 60, 90, 120, 250])
    slow, _, usual, _, fast = cohort.frame.groupby(band)["true_risk"].mean()

    assert max(slow, fast) < 0.8 * usual


def test_vital_signs_are_plausible_and_move_together(cohort):
    frame = cohort.frame
    correlation = frame[cohort.numeric].corr()

    assert not (frame["obsbpdiastolic"] >= frame["obsbpsystolic"]).any()
    assert 75 < frame["obspulsemanual"].median() < 95
    assert correlation.loc["obspulsemanual", "obsresprate"] > 0.2
    assert correlation.loc["obssp02air", "obsresprate"] < -0.2
    assert correlation.loc["obspulsemanual", "obspulsemanual_next"] > 0.8


def test_hospitals_differ_in_size_and_case_mix(cohort):
    hospitals = cohort.frame.groupby("hospital")["age_years"].agg(["size", "mean"])

    assert len(hospitals) == 16
    assert hospitals["size"].max() > 3 * hospitals["size"].min()
    assert np.ptp(hospitals["mean"]) > 5


def test_some_patients_are_seen_at_several_hospitals_and_stay_the_same_person(cohort):
    differing = cohort.frame.groupby("patient")[["hospital", "pcrgender", "age_years"]].nunique()

    assert cohort.frame["id"].is_unique
    assert (differing["hospital"] > 1).sum() > 500
    assert differing[["pcrgender", "age_years"]].max().tolist() == [1, 1]


def test_a_smaller_cohort_is_the_start_of_a_larger_one(cohort):
    small = synthetic_cohort(500, variables=20).frame

    pd.testing.assert_frame_equal(small, cohort.frame.iloc[:500, :25])


def test_every_hospital_has_its_own_name_and_site():
    hospitals = invent_hospitals(1_000, seed=1)

    assert hospitals["name"].is_unique
    assert hospitals["site"].is_unique


def test_no_invented_site_is_a_real_one(shared):
    real = pd.read_csv(shared / "nhs/codes/yorkshire_ed_sites.csv")
    invented = invent_hospitals(1_000, seed=1)

    assert not set(real["code"].str[:3]) & set(invented["site"].str[:3])
