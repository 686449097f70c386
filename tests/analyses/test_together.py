"""What the four analyses have in common."""

import os
import pickle
import sys

import pandas as pd
import psutil
import pytest
from cohorts import PREDICTORS, small_cohort
from joblib.externals.loky.backend import resource_tracker

import sinepost
from sinepost.analyses import processes
from sinepost.analyses.main_model import simple_model
from sinepost.analyses.points.analysis import analyse_points
from sinepost.api.frames import FrameStudy
from sinepost.progress import Progress
from sinepost.study.points import Points
from sinepost.validation.cache import Cache
from sinepost.validation.folds import plan_searches
from sinepost.validation.hold_out import hold_out
from sinepost.validation.workers import Workers

ROLES = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id", "time": "day"}
OWN = {
    "compare": PREDICTORS | {"learners": "logistic", "sets": {"all": "*"}, "bootstraps": 200},
    "points": PREDICTORS,
    "update": {"equation": {"intercept": 1, "numeric": {"age": -0.04}}, "bootstraps": 60},
    "triage": PREDICTORS
    | {"repeats": 3, "bootstraps": 10, "test_events": 20, "events_per_parameter": 5}
    | {"search": {"candidates": 2, "folds": 2, "rounds": [5, 5]}},
}


@pytest.fixture(scope="module")
def frame():
    frame = small_cohort(900, hospitals=3).assign(day=pd.date_range("2020-01-01", periods=900))
    return frame.set_axis(frame.index * 10)


@pytest.mark.parametrize("name", OWN)
def test_each_takes_the_same_keywords_and_gives_the_same_on_any_cores(frame, name, monkeypatch):
    monkeypatch.setattr(processes, "PATIENCE_SECONDS", 0)
    shared = ROLES | {"include": {"column": "age", "min": 20}, "seed": 3}

    one, two = (getattr(sinepost, name)(frame, cores=n, **shared, **OWN[name]) for n in (1, 2))

    assert one.flow.set_index("step")["removed"]["age is under 20"] == (frame["age"] < 20).sum()
    assert one.tables["flow"] is one.flow
    for table, expected in one.tables.items():
        pd.testing.assert_frame_equal(getattr(two, table), expected, check_exact=True)
    if name != "triage":
        rows = one.predictions
        assert rows["outcome"].tolist() == frame["event"][rows.index].tolist()


@pytest.mark.parametrize(
    ("name", "keyword", "message"),
    [("update", {"numeric": "pain"}, "under extend"), ("compare", {"model": "lasso"}, "model")],
)
def test_a_keyword_that_would_do_nothing_is_refused(frame, name, keyword, message):
    with pytest.raises(sinepost.InputError, match=message):
        getattr(sinepost, name)(frame, **ROLES, **OWN[name] | keyword)


def test_short_work_starts_no_process():
    assert processes.in_processes(os.getpid, Workers(2))() == os.getpid()


def test_processes_import_no_script_of_the_users_and_end_even_with_a_mistake(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "PATIENCE_SECONDS", 0)
    resource_tracker.ensure_running()  # loky's own helper, which takes no environment from us
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    workers, others = Workers(2), set()
    whose = processes.in_processes(os.getpid, workers)

    def mistaken(_):
        others.add(psutil.Process(workers.run(whose)))
        raise sinepost.InputError("a mistake")

    with pytest.raises(sinepost.InputError):
        workers.for_each(mistaken, "ab", Progress("test", 2))

    assert psutil.Process() not in others
    assert not psutil.wait_procs(others, timeout=20)[1]


def test_a_mistake_survives_the_journey_from_a_process():
    assert pickle.loads(pickle.dumps(sinepost.InputError("a", "b"))).problems == ("a", "b")


def test_a_main_model_of_points_leaves_no_card_to_derive_again(frame, tmp_path):
    given = FrameStudy(frame, "validate", ROLES | PREDICTORS)
    cohort, predictors, study = given.encoded, given.cohort.predictors, given.study
    first, searches = Workers(1, Cache(tmp_path, "code")), plan_searches(cohort, study.folds)
    main = simple_model("points", cohort, predictors, first, searches, Points())
    risks = hold_out(main, cohort, first, searches, study.folds, study.decision).risks

    second = Workers(1, Cache(tmp_path, "code"))
    found = analyse_points(cohort, given.cohort.rows, predictors, Points(), study.folds, second)

    assert (first.fits, second.fits) == (3, 0)
    assert found.predictions["risk"].tolist() == risks["risk"].tolist()
