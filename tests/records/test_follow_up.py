import io

import numpy as np
import pandas as pd
import pytest

from sinepost.errors import InputError
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import read_ready
from sinepost.study.cohort import CohortColumns
from sinepost.study.follow_up import CodeList
from sinepost.study.loading import check_settings
from sinepost.study.predictors import Predictors
from sinepost.study.synthetic import ChestPain
from sinepost.synthetic.chest_pain import chest_pain

COMPOSITE = ["infarction", "death", "revascularisation"]
STREAM = chest_pain(ChestPain(episodes=5000), seed=1)


@pytest.fixture
def follow(tmp_path):
    def follow(
        episodes=STREAM.episodes,
        admissions=STREAM.admissions,
        deaths=STREAM.deaths,
        *,
        diagnoses=None,
        **settings,
    ):
        for name, records in (("admissions", admissions), ("deaths", deaths)):
            records.to_csv(tmp_path / f"{name}.csv", index=False)
        admitted = {"file": tmp_path / "admissions.csv", "patient": "patient"}
        records = [
            admitted
            | {"system": "icd10", "date": "admitted", "codes": "diag_*"}
            | (diagnoses or {}),
            admitted | {"system": "OPCS-4", "date": "operated", "codes": "opertn_*"},
            admitted | {"file": tmp_path / "deaths.csv", "system": "deaths", "date": "died"},
        ]
        linked = {"records": records, "complete_through": "2020-10-31"} | settings
        roles = {"key": "episode", "patient": "patient", "cluster": "hospital", "time": "arrived"}
        columns = check_settings(CohortColumns, roles | {"follow_up": linked}, source="test")
        return read_ready(table_of_frame(episodes, "episodes"), columns, Predictors())

    return follow


def outcomes(ready):
    return ready.cohort.rows.set_index("key")["outcome"]


def removed(ready):
    flow = ready.cohort.flow
    steps = flow["step"].str.removeprefix("Outcome unknown: ")
    return {step: n for step, n in zip(steps, flow["removed"], strict=True) if n}


def csv(text):
    return pd.read_csv(io.StringIO(text), dtype=str, skipinitialspace=True)


@pytest.mark.parametrize("events", [["infarction"], COMPOSITE])
def test_the_generators_outcomes_are_recovered_and_short_follow_up_is_unknown(follow, events):
    truth = STREAM.truth.set_index("episode")[events].max(axis=1)
    short = (STREAM.episodes["arrived"] >= "2020-10-02").to_numpy()

    ready = follow(outcome=events)

    assert outcomes(ready).to_dict() == truth[~short].to_dict()
    assert truth[short].any()
    assert removed(ready) == {"follow-up is incomplete": short.sum()}
    assert len(ready.unknown) == short.sum()


def test_windows_positions_and_faults_by_hand(follow):
    admissions = csv("""patient, admitted, diag_10, diag_2, diag_1, operated, opertn_1
        sameday, 2020-01-10, , , i21.4, ,
        day30, 2020-02-09, , , I22X, ,
        day31, 2020-02-10, , , I214, ,
        before, 2020-01-09, , , I214, ,
        secondary, 2020-01-10, I214, , R074, ,
        listed, 2020-01-10, , ,"||R074 ,I231", ,
        hernia, 2020-01-10, , , K409, 2020-01-10, -
        angiogram, 2020-01-10, , , I209, 2020-01-11, K634
        stent, 2020-01-10, , , I209, 2020-01-11,"K634;K751"
        undated, 1800-01-01, , , I214, ,
        uncoded, 2020-01-10, , , R69X6, ,
        icd9, 2020-01-10, , , 410.1, ,
        0000, 2020-01-10, , , I214, ,""")
    deaths = csv("patient, died\ndied, 2020-01-20\nghost, 2019-12-01")
    names = [*admissions["patient"], *deaths["patient"], "well"]
    episodes = pd.DataFrame({"episode": names, "patient": names, "hospital": "a"})
    tables = episodes.assign(arrived="2020-01-10 23:30"), admissions, deaths

    primary, anywhere = (follow(*tables, outcome=COMPOSITE, position=p) for p in ("primary", "any"))

    events = {"sameday", "day30", "stent", "died"}
    assert set(outcomes(primary).loc[lambda y: y == 1].index) == events
    assert set(outcomes(anywhere).loc[lambda y: y == 1].index) == events | {"secondary", "listed"}
    assert removed(primary) == {
        "no patient id": 1,
        "linked to an earlier death": 1,
        "a record of an event has no date": 1,
        "a record in the window has no readable code": 2,
    }
    counted = primary.followed.events[["primary", "only_secondary"]]
    assert counted.to_numpy().tolist() == [[2, 2], [1, 0], [1, 0], [4, 2]]


@pytest.mark.parametrize("seed", range(3))
def test_outcomes_equal_a_row_by_row_search(follow, seed):
    random = np.random.default_rng(seed)

    def dated(n, column):
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(100, size=n), "D")
        return pd.DataFrame(
            {"patient": [f"p{x}" for x in random.integers(40, size=n)], column: days}
        )

    episodes = dated(150, "arrived").assign(episode=[f"e{n}" for n in range(150)], hospital="a")
    admissions = dated(200, "admitted").assign(diag_1=random.choice(["I214", "I209", "J45"], 200))
    own = {"mine": {"system": "ICD-10", "codes": ["I21.4", "J40-J47"]}}

    ready = follow(episodes, admissions, outcome="mine", events=own, days=7)

    assert outcomes(ready).to_dict() == {
        episode.episode: any(
            record.patient == episode.patient
            and record.diag_1 != "I209"
            and 0 <= (record.admitted - episode.arrived).days <= 7
            for record in admissions.itertuples()
        )
        for episode in episodes.itertuples()
    }


def without(hospital, first, last):
    records = STREAM.admissions
    its_own = STREAM.episodes["hospital"][records.index] == hospital
    return records[~(its_own & records["admitted"].between(first, last))]


def test_months_that_a_hospital_did_not_send_are_unknown_not_free_of_events(follow):
    ready = follow(admissions=without("Northgate", "2018-03-01", "2018-05-31"))

    times = ready.cohort.rows.query("cluster == 'NORTHGATE'")["time"]
    assert ready.followed.unsent["month"].tolist() == ["2018-03", "2018-04", "2018-05"]
    assert not times.between("2018-01-30", "2018-06-01").any()
    assert (
        outcomes(ready) == STREAM.truth.set_index("episode")["infarction"][outcomes(ready).index]
    ).all()


def test_a_hospital_that_sent_nothing_is_unknown_throughout(follow):
    ready = follow(admissions=without("Westmoor", "2000", "2030"))

    assert set(ready.cohort.rows["cluster"]) == {"Northgate", "Riverside"}
    assert set(ready.followed.unsent["cluster"]) == {"Westmoor"}


def test_the_slow_start_of_a_long_window_is_not_taken_for_missing_records(follow):
    episodes = chest_pain(ChestPain(episodes=20_000), seed=1).episodes.drop_duplicates("patient")
    wait = pd.to_timedelta(np.random.default_rng(1).integers(365, size=len(episodes)), "D")
    deaths = episodes[["patient"]].assign(died=episodes["arrived"] + wait)[::3]

    ready = follow(episodes, deaths=deaths, outcome="death", days=365)

    assert list(removed(ready)) == ["follow-up is incomplete"]


def test_records_that_stop_before_they_are_said_to_are_noticed(follow):
    ready = follow(admissions=STREAM.admissions.query("admitted < '2020-04-10'"))

    assert ready.cohort.rows["time"].max() < pd.Timestamp("2020-04-02")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.assign(patient="x" + t["patient"]), {}, "No patient in admissions.csv"),
        (lambda t: t.assign(diag_01="22298006", diag_02=""), {}, "have that system's form"),
        (lambda t: t.assign(diag_01="K751", diag_02=""), {}, "may be OPCS-4"),
        (lambda t: t.assign(opertn_01=t["diag_01"]), {"outcome": COMPOSITE}, "begin with I"),
        (lambda t: t, {"diagnoses": {"codes": "opertn_01"}}, "is not ICD-10"),
        (lambda t: t, {"outcome": "stroke"}, "stroke is not one of"),
    ],
)
def test_records_of_the_wrong_people_or_system_are_refused(follow, change, settings, message):
    with pytest.raises(InputError, match=message):
        follow(admissions=change(STREAM.admissions), **settings)


@pytest.mark.parametrize(
    ("code_list", "message"),
    [
        ({"codes": "I21"}, "system is required"),
        ({"system": "OPCS-4", "codes": "I21"}, "I21 is not a code of OPCS-4"),
        ({"system": "ICD-10", "codes": "I23-I21"}, "not a code of ICD-10"),
        ({"system": "ICD-10", "codes": ["I21", "K40-50", "K63", "K75"]}, "they are OPCS-4"),
    ],
)
def test_a_code_list_must_be_of_the_system_that_it_names(code_list, message):
    with pytest.raises(InputError, match=message):
        check_settings(CodeList, code_list, source="test")
