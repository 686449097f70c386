"""The published score, against the tables of its paper."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import sinepost
from sinepost.analyses.points.score import whole_points
from sinepost.stats.concordance import c_statistic
from sinepost.stats.regression import fit_logistic

BASELINE = {
    "age": 16,
    "ambulance": "no",
    "triage_category": 5,
    "admitted_30_days": "no",
    "arrival_time": "03:00",
    "presenting_problem": "General symptoms",
}
# Table 2: an input, a value for it, its coefficient, its odds ratio and its points.
PRINTED = [
    ("age", 20, 0.19, 1.21, 1),
    ("age", 59, 0.61, 1.85, 3),
    ("age", 60, 1.20, 3.31, 6),
    ("age", 80, 1.79, 6.01, 9),
    ("ambulance", "yes", 0.77, 2.17, 4),
    ("triage_category", 1, 4.47, 87.13, 24),
    ("triage_category", 2, 2.99, 19.84, 16),
    ("triage_category", 3, 2.08, 7.97, 11),
    ("triage_category", 4, 1.10, 3.00, 5),
    ("admitted_30_days", "yes", 0.66, 1.93, 3),
    ("arrival_time", "08:00", 0.21, 1.23, 1),
    ("arrival_time", "18:00", 0.01, 1.01, 0),
    ("presenting_problem", "Abdominal, gastrointestinal", 0.33, 1.39, 2),
    ("presenting_problem", "Cardiovascular", -0.71, 0.49, -3),
    ("presenting_problem", "Febrile illness", 0.65, 1.91, 3),
    ("presenting_problem", "Injury", -0.75, 0.47, -4),
    ("presenting_problem", "Respiratory", 0.01, 1.01, 0),
    ("presenting_problem", "Musculoskeletal", -0.57, 0.56, -3),
    ("presenting_problem", "Neurological", -0.25, 0.78, -1),
    ("presenting_problem", "Mental health", -0.32, 0.72, -2),
    ("presenting_problem", "Toxicological", -0.30, 0.74, -2),
    ("presenting_problem", "ENT/eye/head and neck", -1.17, 0.31, -6),
    ("presenting_problem", "Administrative", -0.57, 0.57, -3),
    ("presenting_problem", "Genitourinary", -0.16, 0.85, -1),
    ("presenting_problem", "Social", 0.19, 1.21, 1),
    ("presenting_problem", "Endocrine", -0.03, 0.97, 0),
    ("presenting_problem", "Obstetrics, Gynaecology", -0.55, 0.58, -3),
    ("presenting_problem", "Skin, allergy", -0.30, 0.74, -2),
    ("presenting_problem", "Other medical", 0.99, 2.70, 5),
]
# Table 1: those not admitted, then those admitted.
AGE = [[43187, 217827, 137922, 82207, 29292], [11555, 72519, 82491, 105495, 78337]]
TRIAGE = [[726, 43046, 156133, 242420, 68101], [8606, 95212, 162974, 78319, 5285]]
TOTALS = np.array([510435, 350397])


def score(*changes):
    return sinepost.predict("start", pd.DataFrame([BASELINE | change for change in changes]))


def test_each_answer_scores_its_printed_points():
    found = score({}, *({name: value} for name, value, *_ in PRINTED))

    assert found["points"].tolist() == [0, *(row[-1] for row in PRINTED)]


def test_a_unit_of_0_19_gives_all_but_two_printed_points_and_none_does_better():
    coefficients, odds_ratios, points = np.array([row[2:] for row in PRINTED]).T

    differ = np.flatnonzero(whole_points(coefficients, 0.19) != points)

    assert [PRINTED[at][1] for at in differ] == [4, "Cardiovascular"]
    units = 1 / np.arange(4, 7, 0.005)
    assert max((whole_points(coefficients, unit) == points).sum() for unit in units) == 27
    assert (np.exp(coefficients - 0.005) <= odds_ratios + 0.005).all()
    assert (np.exp(coefficients + 0.005) >= odds_ratios - 0.005).all()


def test_a_worked_patient_scores_33():
    patient = dict(zip(BASELINE, [85, "Y", 2, True, "10:00", "respiratory"], strict=True))

    found = sinepost.predict("start", patient)

    assert (found["points"], found["risk"]) == (33, 0.96)


def test_totals_span_minus_6_to_46_and_take_only_the_published_risks():
    answers = [
        [BASELINE[name], *(row[1] for row in PRINTED if row[0] == name)] for name in BASELINE
    ]

    found = sinepost.predict("start", pd.DataFrame(product(*answers), columns=list(BASELINE)))

    spans = found.groupby("risk")["points"].agg(["min", "max"])
    assert list(spans.itertuples(name=None)) == [
        (0.03, -6, 0),
        (0.14, 1, 10),
        (0.47, 11, 20),
        (0.81, 21, 30),
        (0.96, 31, 40),
        (0.99, 41, 46),
    ]
    assert sinepost.load_model("start").score.intercept is None


def test_bands_end_where_the_next_begin():
    times = ["07:59", "08:00", "17:59", "18:00", "23:00", "00:00"]

    assert score(*({"arrival_time": t} for t in times))["points"].tolist() == [0, 1, 1, 0, 0, 0]
    assert score(*({"age": a} for a in (19.9, 39, 40, 79.5)))["points"].tolist() == [0, 1, 3, 6]


@pytest.mark.parametrize(
    "change",
    [{"age": 15}, {"triage_category": 6}, {"presenting_problem": "?!"}, {"ambulance": None}],
)
def test_a_patient_the_paper_does_not_cover_gets_no_score(change):
    found = score({}, change)

    assert found["points"].isna().tolist() == found["risk"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "values", "counts", "expected"),
    [
        ("triage_category", [1, 2, 3, 4, 5], TRIAGE, 0.7224),
        ("age", [16, 20, 40, 60, 80], AGE, 0.6920),
    ],
)
def test_one_items_points_give_table_1s_c(name, values, counts, expected):
    points = score(*({name: value} for value in values))["points"]
    outcome = np.repeat([0, 1], np.sum(counts, axis=1))

    c = c_statistic(outcome, np.repeat(np.tile(points, 2), np.ravel(counts)))

    assert c == pytest.approx(expected, abs=5e-5)


def regress(exposed):
    """Fit Table 1's counts of those with a finding, and return the fit and the null's."""
    cells = np.array([TOTALS - exposed, exposed])
    given = cells[:, 1] / cells.sum(axis=1), cells.sum(axis=1)
    return fit_logistic(np.array([[0], [1]]), *given), fit_logistic(np.empty((2, 0)), *given), cells


def test_table_1s_counts_give_the_crude_odds_ratio_and_the_null_aic():
    fit, null, _ = regress([105123, 181714])

    assert np.exp(fit.coefficients[1]) == pytest.approx(4.153, abs=5e-4)
    # Table 2 prints twice this, as if it had been fitted to both halves.
    assert 2 - 2 * null.log_likelihood == pytest.approx(1_163_442, abs=1)


@pytest.mark.parametrize(("exposed", "p"), [([251571, 173218], 0.17), ([47144, 32956], 0.008)])
def test_table_1s_p_values_follow_from_its_counts(exposed, p):
    fit, null, cells = regress(exposed)

    test = chi2_contingency(cells, correction=False, lambda_="log-likelihood")

    assert 2 * (fit.log_likelihood - null.log_likelihood) == pytest.approx(test.statistic)
    assert test.pvalue == pytest.approx(p, rel=0.05)
