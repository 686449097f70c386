from functools import cache

import numpy as np
import pandas as pd
import pytest
from planted import controlled, planted, private_tables

from sinepost.stats.thresholds import CELLS, Confusion

MODEL = {"learner": "logistic", "predictors": "all"}
EVENTS = np.array([1, 3, 9, 14, 22, 25, 31, 40, 52, 66])


def measures(n, events, **names):
    return MODEL | names | {"n": n, "events": events, "c": 0.8, "oe": events / 260}


def errors(cells, **names):
    row = MODEL | names | dict(zip(CELLS, cells, strict=True))
    for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy"):
        rate = float(Confusion(*np.array(cells, float)).rate(name))
        row |= {name: rate, f"{name}_lower": rate - 0.1, f"{name}_upper": rate + 0.1}
    return row


@pytest.fixture(scope="module")
def release():
    """The threshold flags the top three deciles and two more events. Three scores are blank."""
    ends = {"oe_lower": 0.9, "oe_upper": 1.1}
    scores = [{"learner": "score", "predictors": name} for name in ("news", "triage")]
    compared = [
        measures(2000, 263),
        measures(1997, 262, **scores[0]),
        measures(400, 44, **scores[1]),
    ]
    varied = {"less a cottage": (1960, 260), "young": (300, 12), "wider": (2004, 263)}
    tables = {
        "comparison": pd.DataFrame(compared).assign(**ends),
        "sensitivity": pd.DataFrame(
            [measures(*counts, analysis=name) for name, counts in varied.items()]
        ).assign(**ends),
        "thresholds": pd.DataFrame(
            [
                errors((160, 460, 103, 1277)),
                errors((150, 500, 112, 1235), **scores[0]),
                errors((22, 100, 22, 256), **scores[1]) | {"threshold": 3},
            ]
        ),
        "calibration": pd.DataFrame(MODEL | {"n": 200, "events": EVENTS, "risk": EVENTS / 200}),
    }
    private = private_tables(planted()) | {f"compare/{n}": table for n, table in tables.items()}
    released = cache(lambda **settings: controlled(private, **settings).tables)
    return lambda name, **settings: released(**settings)[f"compare/{name}"]


def test_a_population_within_a_few_patients_of_another_keeps_its_c_but_not_its_size(release):
    comparison, sensitivity = release("comparison"), release("sensitivity")

    assert list(comparison["n"].fillna(0)) == [2000, 0, 400]
    assert list(release("thresholds")["hidden"]) == [False, True, False]
    assert list(sensitivity["n"].fillna(0)) == [0, 300, 0]
    assert list(comparison["c"]) == [0.8] * 3


def test_a_population_with_few_events_has_no_measures(release):
    assert list(release("sensitivity")["c"].isna()) == [False, True, False]


def test_ratios_and_intervals_give_back_only_the_rounded_counts(release):
    triage = release("thresholds").iloc[-1]

    assert release("comparison")["oe"][0] == round(265 / 260, 2) != round(263 / 260, 2)
    assert triage["ppv"] == pytest.approx(20 / 120, abs=1e-6)
    assert (triage["ppv_lower"], triage["ppv_upper"]) == (0.07, 0.27)


def test_deciles_are_merged_so_that_none_is_lost_or_close_to_the_threshold(release):
    table = release("calibration", round_to=1)
    above = table["events"][::-1].cumsum()

    assert (table["n"].sum(), table["events"].sum()) == (2000, 263)
    assert table["events"].min() >= 20
    assert (above - 160).abs().min() > 7
    assert list(table["risk"]) == pytest.approx(list(table["observed"]), abs=0.001)
