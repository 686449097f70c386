"""Attempts to get hidden counts back, by someone who knows every shown count exactly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from planted import bounds, controlled, planted, private_tables

from sinepost.release.cells import Cells
from sinepost.release.flow import protect_flow
from sinepost.release.screen import Screen
from sinepost.study.release import Release
from sinepost.validation.pool import pool_errors


@pytest.fixture
def unprotected(monkeypatch):
    """Hide the small cells alone, with nothing to cover for them."""
    monkeypatch.setattr(
        Cells, "is_exposed", lambda _, hidden, **__: np.zeros(hidden.shape[1], bool)
    )


def attack(frame):
    """Bound every small count of the table of hospital by complaint by outcome, and its margins."""
    tables = controlled(private_tables(frame), round_to=1).tables
    rows = frame.assign(level=frame["complaint"].astype("str").fillna("unknown"))
    axes = ["cluster", "level", "outcome"]
    cells = pd.DataFrame(product(*(rows[axis].unique() for axis in axes)), columns=axes)
    everyone, event, known = np.ones(len(cells), bool), cells["outcome"] == 1, []

    def learn(where, row):
        for column, part in (("n", everyone), ("events", event)):
            if pd.notna(row.get(column)):
                known.append((where & part, row[column]))

    def at(name):
        return everyone if pd.isna(name) else cells["cluster"] == name

    def learn_levels(table, where):
        named = cells["level"].isin(table["level"])
        for row in table.to_dict("records"):
            is_merged = "others" in row["level"]
            learn(where & (~named if is_merged else cells["level"] == row["level"]), row)

    for name in ("describe/clusters", "evaluate/performance", "evaluate/errors"):
        for row in tables[name].to_dict("records"):
            learn(at(row["cluster"]), row)
    for name in ("describe/characteristics", "evaluate/groups", "evaluate/group_errors"):
        learn_levels(tables[name].query("group == 'complaint'"), everyone)
    for name, table in (
        tables["describe/by_cluster"].query("group == 'complaint'").groupby("cluster")
    ):
        learn_levels(table, at(name))
    for row in tables["describe/missingness"].query("variable == 'complaint'").to_dict("records"):
        learn(at(row["cluster"]) & (cells["level"] == "unknown"), {"n": row["missing"]})

    found = {}
    for margin in (["level"], ["cluster", "outcome"], ["level", "outcome"], ["cluster", "level"]):
        counts = rows.groupby(margin, as_index=False).size()
        for *names, count in counts[counts["size"] <= 7].itertuples(index=False):
            found[*names, count] = bounds(known, (cells[margin] == names).all(axis=1))
    return found


@pytest.mark.parametrize("seed", range(3))
def test_linear_programming_narrows_no_small_count(seed):
    found = attack(planted(seed))

    assert {("FILEY", 1, 3), ("leprosy", 4)} <= set(found)
    assert {cell: ends for cell, ends in found.items() if ends[0] > 1 or ends[1] < 7} == {}


def test_the_same_attack_succeeds_when_only_the_small_cells_are_hidden(unprotected):
    found = attack(planted())

    assert found["FILEY", 1, 3] == (3, 3)
    assert found["leprosy", 4] == (4, 4)


def slivers(tables):
    """Count the patients between any two known cuts: overall, in a hospital, and in the rest."""
    bands, errors = tables["evaluate/bands"].fillna({"cluster": ""}), tables["evaluate/errors"]
    errors = errors.dropna(subset="threshold").fillna({"cluster": ""}).set_index("cluster")
    found = []
    for column, flagged in (("events", "true_positives"), ("non_events", "false_positives")):
        above = {
            name: own.set_index("from_risk")[column].astype(float)[::-1].cumsum()
            for name, own in bands.groupby("cluster")
        }
        for name, counts in above.items():
            cuts = [0, *counts, *errors[flagged].reindex([name]).dropna()]
            found += [*np.diff(np.sort(cuts))]
        overall = above.pop("")
        found += [*(overall - sum(above.values())).dropna().diff().dropna().abs()]
        found += [*tables["evaluate/thresholds"][flagged].diff().dropna().abs()]
    return np.array(found)


@pytest.mark.parametrize("seed", range(4))
def test_no_few_patients_lie_between_neighbouring_thresholds_or_curve_points(seed):
    frame = planted(seed)
    private = private_tables(frame.assign(threshold=0.412) if seed % 2 else frame)
    released = controlled(private, round_to=1).tables

    assert released["evaluate/bands"]["cluster"].nunique() >= 2
    assert not np.isin(slivers(released), range(1, 8)).any()
    assert np.isin(slivers(private), range(1, 8)).any()


def flow_bounds(seed):
    random = np.random.default_rng(seed)
    removed = np.array([0, *random.choice([0, 1, 2, 7, 8, 9, 40], random.integers(1, 6))])
    remaining = 900 - removed.cumsum()
    flow = pd.DataFrame({"source": "s", "step": "", "removed": removed, "remaining": remaining})
    shown = protect_flow(flow, Screen({}, Release(round_to=1)))
    # The unknowns are each step's removals, and then the cohort, whose size other tables give.
    places = np.arange(removed.size + 1)
    known = [(places == removed.size, remaining[-1])]
    known += [(places == at, count) for at, count in shown["removed"].dropna().items()]
    known += [(places > at, count) for at, count in shown["remaining"].dropna().items()]
    return [bounds(known, places == at) for at in np.flatnonzero((removed > 0) & (removed < 8))]


def test_no_small_step_of_a_flow_follows_from_the_others():
    found = [ends for seed in range(40) for ends in flow_bounds(seed)]

    assert len(found) > 30
    assert all(low <= 1 and high >= 7 for low, high in found)


def test_a_step_does_follow_when_it_alone_is_hidden(unprotected):
    assert any(low == high for seed in range(10) for low, high in flow_bounds(seed))


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_cell_could_be_any_small_number_even_knowing_which_cells_are_small(seed):
    random, cells = np.random.default_rng(seed), Cells(Release().rules)
    for _ in range(200):
        counts = np.append(random.choice([0, 1, 1, 7, 7, 8, 9, 30], 4), [500, 600])
        hidden = counts[cells.rows_to_hide(counts[:, None])]
        smalls, larges = (hidden <= 7).sum(), (hidden > 7).sum()
        for value in range(1, 8) if smalls else ():
            others = hidden.sum() - value
            assert smalls - 1 + 8 * larges <= others <= (np.inf if larges else 7 * (smalls - 1))


def test_the_measures_give_back_only_the_rounded_count():
    frame = planted()
    events = frame.index[(frame["cluster"] == "DALTON") & (frame["outcome"] == 1)]
    estimates = []
    for kept in (28, 32):
        changed = frame.assign(outcome=frame["outcome"].mask(frame.index.isin(events[kept:]), 0))
        private = private_tables(changed)
        both = [tables["evaluate/performance"] for tables in (private, controlled(private).tables)]
        estimates.append([table.set_index("cluster").loc["DALTON"] for table in both])
    (exact_28, shown_28), (exact_32, shown_32) = estimates

    assert exact_28["oe"] * exact_28["expected"] == pytest.approx(28)
    assert shown_28["oe"] * shown_28["expected"] == pytest.approx(30, abs=0.01)
    assert shown_28[["oe", "oe_lower", "events"]].equals(shown_32[["oe", "oe_lower", "events"]])
    assert exact_32["intercept"] - exact_28["intercept"] > 0.12
    assert abs(shown_32["intercept"] - shown_28["intercept"]) < 0.011


def test_a_few_hospitals_pooled_errors_say_nothing_that_their_rounded_counts_do_not():
    frame = planted()
    small = frame.index[(frame["cluster"] == "FILEY") & (frame["outcome"] == 1)]
    cover = frame.index[(frame["cluster"] == "EPWORTH") & (frame["outcome"] == 1)][:3]
    exact, shown = [], []
    for flagged, missed in ((small[1:], cover[1:]), (cover[1:], small[1:])):
        frame.loc[flagged, "risk"], frame.loc[missed, "risk"] = 0.9, 0.1
        private = private_tables(frame)
        exact.append(pool_errors(private["evaluate/errors"]))
        shown.append(controlled(private | {"pool/errors": exact[-1]}).tables["pool/errors"])
    ends = ["estimate", "lower", "upper", "pi_lower", "pi_upper"]

    assert not exact[0][ends].round(3).equals(exact[1][ends].round(3))
    assert shown[0].equals(shown[1])
    assert list(shown[0]["estimate"]) == pytest.approx(list(exact[0]["estimate"]), abs=0.02)
