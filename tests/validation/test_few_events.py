"""With few events the search is brief, unless the data call for more than small, slow trees."""

import numpy as np
from cohorts import prepare, small_cohort
from scipy.special import expit

from sinepost.validation.choices import Selection
from sinepost.validation.folds import plan_searches
from sinepost.validation.narrow import narrow
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers

WITHOUT = {"cautious_start": None}


def search_without_h00(frame, rounds=40, **narrowing):
    """Return whether it was cautious, its number of fits, and all its scores and choices."""
    cohort, method = prepare(frame, learner={"rounds": rounds}, narrow=narrowing)
    fitter = Fitter(cohort, method.learner, Workers())
    searches = plan_searches(cohort, method.folds)[:-1]
    searches = [search for search in searches if "H00" in search.held_out]
    columns = tuple(range(cohort.matrix.shape[1]))
    selections = [Selection(columns=columns, fold_columns=[columns] * len(searches[0].folds))]
    shortlists, profiles = narrow(fitter, searches, selections, method.narrow)
    tuned, scores = tune(fitter, searches, selections, shortlists, method.tune)
    found = (tuned, profiles.to_dict("list"), scores.to_dict("list"))
    return shortlists[0].cautious, fitter.workers.fits, found


def test_few_events_and_weak_effects_take_fewer_fits():
    frame = small_cohort(base=-2.5, signal=0.4)

    cautious, fits, _ = search_without_h00(frame)

    assert cautious
    assert fits < 0.7 * search_without_h00(frame, **WITHOUT)[1]


def test_a_hospitals_own_events_do_not_count_towards_its_search():
    frame = small_cohort(base=-2.5, signal=0.4)
    frame = frame.iloc[np.r_[: len(frame), np.flatnonzero(frame["hospital"] == "H00").repeat(20)]]
    frame = frame.assign(id=np.arange(len(frame)).astype(str))
    many = frame.assign(event=frame["event"].where(frame["hospital"] != "H00", frame["pain"] % 2))
    assert frame["event"].sum() < 800 < many["event"].sum()

    before = search_without_h00(frame)

    assert before[0]
    assert before == search_without_h00(many.astype({"event": int}))


def test_few_events_that_need_deep_trees_get_the_full_search():
    frame = small_cohort()
    odd = (frame["age"] > 45) ^ (frame["noise"] > -0.4) ^ (frame["pain"] > 1)
    frame["event"] = np.random.default_rng(0).binomial(1, expit(-4 + 3.5 * odd))
    assert frame["event"].sum() < 800

    cautious, _, found = search_without_h00(frame)

    assert not cautious
    assert found == search_without_h00(frame, **WITHOUT)[2]


def test_with_many_events_the_cautious_start_is_never_fitted():
    frame = small_cohort(rows=3000, base=0, signal=0.1)

    assert search_without_h00(frame, 4) == search_without_h00(frame, 4, **WITHOUT)
