"""The comparison, against the counts and the pattern of its paper."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import CHECKOUT

import sinepost
from sinepost.analyses.compare.entries import Entry
from sinepost.analyses.compare.tables import measure

# Table 1's patients from alert to coma, and then those it leaves out: discharged, then admitted.
CONSCIOUSNESS = np.array([[1619, 427, 85, 36, 279], [1338, 642, 228, 218, 273]])


@pytest.fixture(scope="module")
def found():
    """The paper's 5,530 arrivals, with its 385 young children and 96 deaths."""
    level = np.repeat(np.tile([0, 1, 2, 3, np.nan], 2), CONSCIOUSNESS.ravel())
    admitted = np.repeat([0, 1], CONSCIOUSNESS.sum(axis=1))
    adults = pd.DataFrame({"age": 7, "level": level, "admitted": admitted, "same": 0})
    arrivals = pd.concat([adults, adults[:385].assign(age=6)], ignore_index=True)
    arrivals["alive"] = arrivals["admitted"].mask(arrivals.index.isin(range(3000, 3096)), 0)
    return sinepost.compare(
        arrivals.reset_index(),
        outcome="admitted",
        key="index",
        include={"column": "age", "min": 7},
        categorical="level",
        learners="logistic",
        scores=["level", "same"],
        sensitivity={"without deaths": {"outcome": "alive"}},
        bootstraps=200,
    )


def test_the_papers_arrivals_give_its_cohort_and_a_test_set_of_its_size(found):
    model, flow = found.comparison.iloc[0], found.sensitivity_flow.set_index("step")

    assert flow.loc["age is under 7", ["removed", "remaining"]].tolist() == [385, 5145]
    assert model[["never_held_out", "n"]].tolist() == pytest.approx([3601, 1544], abs=1)
    assert model["events"] / model["n"] == pytest.approx(0.525, abs=0.025)
    assert found.sensitivity["n"][0] == model["n"]
    assert model["events"] - found.sensitivity["events"][0] == pytest.approx(0.3 * 96, abs=10)


def test_the_552_with_no_level_of_consciousness_are_modelled_but_have_no_score(found):
    model, score, _ = found.comparison.to_dict("records")

    assert model["blank"] == 0
    assert score["blank"] == model["n"] - score["n"] == pytest.approx(0.3 * 552, abs=25)
    risks = found.predictions["logistic: all"].dropna()
    assert np.unique(risks) == pytest.approx(
        np.sort(CONSCIOUSNESS[1] / CONSCIOUSNESS.sum(axis=0)), abs=0.03
    )


def test_the_auprc_of_chance_is_the_share_admitted(found):
    chance = found.comparison.iloc[-1]

    assert chance["auprc"] == pytest.approx(chance["events"] / chance["n"])


@pytest.mark.parametrize(
    ("sensitivity", "specificity", "ppv", "npv", "accuracy"),
    [
        (0.760, 0.731, 0.752, 0.737, 0.746),
        (0.724, 0.774, 0.776, 0.722, 0.749),
        (0.720, 0.777, 0.776, 0.718, 0.745),
        (0.736, 0.743, 0.757, 0.721, 0.739),
    ],
)
def test_the_papers_table_4_follows_from_its_test_set(sensitivity, specificity, ppv, npv, accuracy):
    """It had 810 admissions among 1,544 patients. Its PPVs are all a little low."""
    place = np.arange(1544)
    flagged = np.where(
        place < 810, place < round(810 * sensitivity), place >= 810 + round(734 * specificity)
    )
    cohort = SimpleNamespace(
        outcome=place < 810, cluster=0 * place, clusters=["test"], patient=place, seed=1
    )
    entry = Entry(
        "paper",
        "",
        "",
        0.25 + flagged / 2,
        np.full(1544, 0.5),
        choices={"test": {"inner_log_loss": 1}},
    )

    found = measure([entry], cohort, 200)[1].iloc[0]

    assert 0.002 < found["ppv"] - ppv < 0.006
    assert found["npv"] == pytest.approx(npv, abs=0.005)
    assert found["accuracy"] == pytest.approx(accuracy, abs=0.0025)
    # The paper's intervals for accuracy are 0.044 to 0.052 wide.
    assert found["accuracy_upper"] - found["accuracy_lower"] == pytest.approx(0.048, abs=0.008)


def test_real_ambulance_arrivals_show_the_papers_pattern(shared):
    study = yaml.load((CHECKOUT / "examples/nhamcs_compare.yaml").read_text(), yaml.BaseLoader)
    visits = pd.read_csv(shared / "cohorts/nhamcs_2010/ed2010_tidy.csv.gz")
    del study["cohort"]["file"], study["compare"]["sensitivity"]

    found = sinepost.compare(
        visits,
        **(study["cohort"] | study["predictors"] | study["compare"]),
        missingness=study["missingness"],
        learners="lasso",
        folds={"count": 3},
    )

    complaint, vital_signs, history = found.differences.query("between == 'sets'").itertuples()
    assert complaint.difference > vital_signs.difference > vital_signs.difference_lower > 0
    assert abs(history.difference) < 0.01
    assert found.comparison["blank"].tolist() == [0, 0, 0, 0, 1406]
