"""One population's table less another's, by someone who knows every shown count exactly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from planted import SIZES, bounds, controlled, planted, private_tables
from streams import stream, update

from sinepost.analyses.compare.tables import RATES
from sinepost.records.flow import Flow
from sinepost.validation.describe import describe_cohort


class Checker:
    """Holds what released rows say of the patients in each combination of the `axes`."""

    def __init__(self, patients, *axes):
        self.patients, self.known, axes = patients, [], [*axes, "outcome"]
        self.cells = pd.DataFrame(product(*(patients[a].unique() for a in axes)), columns=axes)

    def learn(self, table, among=True, axis=None, column=None):
        """Each row counts those `among` whom `axis` is its `column`. "others" are the unnamed."""
        for row in [] if table is None else table.to_dict("records"):
            where, name = np.full(len(self.cells), among), row.get(column or axis)
            if "others" in str(name):
                where &= ~self.cells[axis].isin(table[column or axis])
            elif pd.notna(name):
                where &= self.cells[axis] == name
            for count, part in (("n", True), ("events", self.cells["outcome"] == 1)):
                if pd.notna(row.get(count)):
                    self.known.append((where & part, row[count]))

    def narrowed(self, *margins):
        """Return the small counts of these margins that could not be anything from 1 to 7."""
        found = {}
        for margin in margins:
            counts = self.patients.groupby(margin, as_index=False).size()
            for *names, count in counts[counts["size"] <= 7].itertuples(index=False):
                found[*names, count] = bounds(self.known, (self.cells[margin] == names).all(axis=1))
        assert found
        return {cell: ends for cell, ends in found.items() if ends[0] > 1 or ends[1] < 7}


def first(frame, rows, count):
    return frame.index.isin(frame.index[rows][:count])


def left_out(frame, events):
    """Return 200 non-events and so many events, of which 3 are at BRIGG and 2 have had a fit."""
    is_event, fit = frame["outcome"] == 1, frame["complaint"] == "fit"
    usual = frame["complaint"].isin(["fall", "cut"]) & frame["cluster"].isin(["ASHBY", "DALTON"])
    return (
        first(frame, usual & ~is_event, 200)
        | first(frame, usual & is_event & (frame["cluster"] == "ASHBY"), events - 3)
        | first(frame, is_event & fit & (frame["cluster"] == "BRIGG"), 2)
        | first(frame, is_event & (frame["complaint"] == "fall") & (frame["cluster"] == "BRIGG"), 1)
    )


@pytest.mark.parametrize("events", [3, 60])
def test_the_cohort_less_the_tested_patients_gives_no_small_count(events):
    frame = planted()
    frame = frame.assign(
        tested=~left_out(frame, events), level=frame["complaint"].astype("str").fillna("unknown")
    )
    private = private_tables(frame.assign(risk=frame["risk"].where(frame["tested"])), ["complaint"])
    tables, checker = (
        controlled(private, round_to=1).tables,
        Checker(frame, "cluster", "level", "tested"),
    )
    checker.learn(tables.get("describe/clusters"), axis="cluster")
    checker.learn(tables.get("describe/characteristics"), axis="level")
    checker.learn(tables["evaluate/performance"], checker.cells["tested"], "cluster")
    checker.learn(tables["evaluate/groups"], checker.cells["tested"], "level")

    assert checker.narrowed(*([a, "tested", "outcome"] for a in ("cluster", "level"))) == {}
    assert tables["evaluate/performance"].set_index("cluster")["events"].notna()["BRIGG"]


@pytest.mark.parametrize("events", [3, 60])
def test_linked_patients_less_the_cohort_give_no_small_count(events):
    linked = planted()
    linked["eligible"] = ~left_out(linked, events)
    coded = pd.crosstab(linked["cluster"], linked["outcome"]).set_axis(
        ["urgent", "non_urgent"], axis=1
    )
    reasons = {"outcome": [0, 1], "reason": ["admitted", "minor"], "attendances": list(coded.sum())}
    private = private_tables(linked[linked["eligible"]].reset_index(), ["pulse"]) | {
        "outcome/by_hospital": coded.assign(unknown=0, rests_on_blank=0).reset_index(),
        "outcome/by_reason": pd.DataFrame(reasons),
        "link/rates": pd.DataFrame(
            {"hospital": [*SIZES], "linked": SIZES.values(), "conveyed": 2000}
        ),
    }
    tables, checker = controlled(private, round_to=1).tables, Checker(linked, "cluster", "eligible")
    checker.learn(tables["describe/clusters"], checker.cells["eligible"], "cluster")
    checker.learn(tables["link/rates"].rename(columns={"linked": "n"}), True, "cluster", "hospital")
    if events > 7:
        by_hospital = tables["outcome/by_hospital"]
        counts = {"linked": "n", "non_urgent": "events"}
        checker.learn(by_hospital.rename(columns=counts), axis="cluster")
        checker.learn(pd.DataFrame({"n": [len(linked)], "events": [coded["non_urgent"].sum()]}))

    assert checker.narrowed(["cluster", "eligible", "outcome"], ["cluster", "eligible"]) == {}
    assert ("outcome/by_reason" in tables) == ("outcome/by_hospital" in tables) == (events > 7)


@pytest.fixture(scope="module")
def cohort():
    return private_tables(planted(), ["pulse"])


def flow_of(source, start, steps):
    flow, ends = Flow(source, start, start="Read"), np.cumsum(list(steps.values()))
    for step, end in zip(steps, ends, strict=True):
        flow.exclude(step, np.arange(start) < end)
    return flow.table()


def test_a_step_that_another_table_counts_covers_for_no_small_one(cohort):
    steps = {"Under 18": 300, "Hospital not known": 3, "Outcome not known: no status": 40}
    reasons = {
        "outcome": [0, 1, None],
        "reason": ["a", "b", "no status"],
        "attendances": [5000, 2000, 40],
    }
    private = cohort | {
        "cohort/flow": flow_of("ambulance", sum(SIZES.values()) + 343, steps),
        "outcome/by_reason": pd.DataFrame(reasons),
    }

    assert list(controlled(private).tables["cohort/flow"]["removed"].fillna(-1)) == [0, -1, -1, 40]


def test_an_analysis_that_starts_from_the_cohort_does_not_show_an_end_near_it(cohort):
    def shown(**steps):
        flow = flow_of("triage", sum(SIZES.values()), steps)
        return (
            controlled(cohort | {"triage/flow": flow}).tables["triage/flow"]["remaining"].iloc[-1]
        )

    assert pd.isna(shown(further=3))
    assert shown(aside=297, further=3) == sum(SIZES.values()) - 300


def test_an_analysis_without_one_hospital_does_not_count_the_cover_for_a_hidden_one(cohort):
    each = cohort["describe/clusters"].set_index("cluster")[["n", "events"]]
    model = {"learner": "logistic", "predictors": "all", "c": 0.8}
    without = (each.sum() - each.loc[["EPWORTH", "DALTON"]]).reset_index(names="analysis")
    private = cohort | {
        "compare/comparison": each.sum().to_frame().T.assign(**model),
        "compare/sensitivity": without.assign(**model),
    }

    assert list(controlled(private).tables["compare/sensitivity"]["hidden"]) == [True, False]


def slivers(*cuts):
    """Count the events, and the non-events, between neighbouring cuts of one ranking."""
    return np.diff(np.sort(np.vstack(cuts).astype(float), axis=0), axis=0)


def above(table):
    """A hidden row leaves the cuts below it unknown."""
    n, events = table[["n", "events"]].to_numpy(float, na_value=np.nan).T
    return np.column_stack([events, n - events])[::-1].cumsum(axis=0)


def test_no_few_patients_lie_between_the_main_models_bands_and_those_of_its_twins(cohort):
    ranked = planted().sort_values("risk")
    sums = {"n": ("risk", "size"), "events": ("outcome", "sum"), "risk": ("risk", "mean")}
    deciles, totals = (
        ranked.groupby(np.arange(len(ranked)) * parts // len(ranked)).agg(**sums)
        for parts in (10, 40)
    )
    model = {"learner": "logistic", "predictors": "all"}
    rates = {rate + end: 0.5 for rate in RATES for end in ("", "_lower", "_upper")}
    private = cohort | {
        "compare/calibration": deciles.assign(**model),
        "compare/comparison": deciles[["n", "events"]].sum().to_frame().T.assign(**model),
        "compare/sensitivity": deciles[:0],
        "compare/thresholds": cohort["evaluate/errors"][:1].assign(**model, **rates),
        "points/scores": totals.assign(
            score=totals.index,
            band=(totals.index // 10).astype("str"),
            expected=totals.eval("n * risk"),
        ),
    }
    tables = controlled(private, round_to=1).tables
    main = tables["evaluate/bands"].query("cluster.isna()").eval("n = events + non_events")

    for name in ("compare/calibration", "points/scores"):
        assert len(tables[name]) > 1
        assert not np.isin(slivers(above(main), above(tables[name])), range(1, 8)).any()
        assert np.isin(slivers(above(main), above(private[name])), range(1, 8)).any()


@pytest.fixture(scope="module", params=[0, 3], ids=["all learnt", "three left out"])
def updated(request):
    """The first quarter has 3 events, and a later one is the next smallest."""
    frame = stream(5000).rename(columns={"ami": "outcome", "hospital": "cluster"})
    frame["period"] = pd.to_datetime(frame["arrived"]).dt.to_period("Q").astype("str")
    quarters = np.unique(frame["period"])
    is_first, is_event = frame["period"] == quarters[0], frame["outcome"] == 1
    frame = frame[~(is_first & is_event) | first(frame, is_first & is_event, 3)]
    frame = frame[(frame["period"] != quarters[6]) | (frame.index % 3 > 0)].reset_index(drop=True)
    frame["later"] = frame["period"] >= quarters[4]
    frame["learnt"] = ~first(frame, frame["later"] & (frame["outcome"] == 1), request.param)
    frame["later"] &= frame["learnt"]
    found = update(
        frame[frame["learnt"]],
        outcome="outcome",
        cluster="cluster",
        compare_from=str(pd.Period(quarters[4]).start_time.date()),
        schedule={"static_months": 0},
        bands=[0.012, 0.05, 0.5],
    )
    described = describe_cohort(
        frame.assign(time=pd.Timestamp("2020")), frame[["age"]].astype(float), []
    )
    private = {f"describe/{name}": table for name, table in described.items()}
    private |= {f"update/{name}": table for name, table in found.tables.items()}
    return frame, private, controlled(private, round_to=1).tables


def test_an_updates_episodes_less_the_later_ones_or_from_the_cohort_give_no_small_count(updated):
    frame, _, tables = updated
    checker = Checker(frame, "cluster", "period", "learnt")
    learnt = checker.cells["learnt"]
    later = checker.cells["period"].isin(frame["period"][frame["later"]]) & learnt
    checker.learn(tables["describe/clusters"], axis="cluster")
    checker.learn(tables["update/overall"], learnt)
    checker.learn(tables["update/periods"], learnt, "period")
    checker.learn(tables["update/clusters"], learnt, "cluster")
    checker.learn(tables["update/comparison"][:1], later)

    margins = (["learnt", *by, "outcome"] for by in ([], ["period"], ["cluster"]))
    assert checker.narrowed(*margins) == {}
    assert tables["update/overall"]["c"].notna().all()
    assert tables["update/periods"]["n"].notna().mean() > 0.5


def test_a_small_risk_group_does_not_follow_from_the_later_episodes(updated):
    _, private, tables = updated
    exact, shown = (
        found["update/reclassification"].query("method == 'unchanged'")
        for found in (private, tables)
    )
    patients = pd.DataFrame(
        [
            (row.from_band, int(at < row.events))
            for row in exact.itertuples()
            for at in range(row.n)
        ],
        columns=["from_band", "outcome"],
    )
    checker = Checker(patients, "from_band")
    checker.learn(tables["update/comparison"][:1])
    checker.learn(shown, axis="from_band")

    assert checker.narrowed(["from_band", "outcome"]) == {}


def test_no_few_patients_lie_between_an_updates_risk_groups_and_its_deciles(updated):
    def between(tables):
        # Made once, a new intercept or slope keeps patients in their order.
        alike = "method in ('unchanged', 'intercept', 'recalibration')"
        deciles = tables["update/calibration"].query(alike).groupby("method")
        moves = tables["update/reclassification"].query(alike).groupby("method")
        return slivers(*(above(rows) for _, rows in [*deciles, *moves]))

    _, private, tables = updated

    assert np.isin(between(private), range(1, 8)).any()
    assert not np.isin(between(tables), range(1, 8)).any()
