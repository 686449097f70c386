from collections import Counter

import numpy as np
import pytest
from cohorts import prepare, small_cohort, validate

from sinepost import InputError
from sinepost.progress import Progress
from sinepost.validation.folds import FINAL, describe_folds, plan_searches, rows_of
from sinepost.validation.layouts import choose_layout, deal
from sinepost.validation.refits import each_hold_out
from sinepost.validation.workers import Workers


def plan(frame, **settings):
    cohort, method = prepare(frame, **settings)
    return cohort, plan_searches(cohort, method.folds)


def scored_rows(fold):
    return fold.split.scored[fold.split.views[fold.view]]


@pytest.mark.parametrize(
    ("hospitals", "folds"), [(16, 5), (300, 5), (15, 5), (5, 5), (4, 5), (16, 3)]
)
def test_lines_through_a_cell_cut_the_other_cells_into_folds(hospitals, folds):
    layout = choose_layout(hospitals, folds)

    for cell in range(layout.cells):
        through = [line for line in layout.lines if cell in line]
        others = Counter(other for line in through for other in line if other != cell)
        assert len(through) == min(folds, hospitals - 1)
        assert others == Counter(set(range(layout.cells)) - {cell})
    assert {cell for line in layout.covering for cell in line} == set(range(layout.cells))


def test_hospitals_are_dealt_into_cells_of_like_size():
    sizes = np.random.default_rng(0).integers(8, 270, 350)

    totals = np.bincount(deal(sizes, 16), weights=sizes)

    assert totals.max() / totals.min() < 1.02


def test_twenty_fits_serve_sixteen_hold_outs_and_the_final_model():
    _, searches = plan(small_cohort())

    assert [len(search.folds) for search in searches] == [5] * 16 + [4]
    assert len({fold.split.digest for search in searches for fold in search.folds}) == 20


@pytest.mark.parametrize("seed", range(12))
def test_no_patient_is_on_both_sides_at_either_level(seed):
    random = np.random.default_rng(seed)
    frame = small_cohort(hospitals=[2, 3, 4, 9, 16, 40][seed % 6], seed=seed)
    frame.loc[random.random(len(frame)) < 0.1, "person"] = None
    cohort, searches = plan(frame, folds={"by": ["hospital", "random"][seed // 6]})

    held_out = [name for search in searches for name in search.held_out]
    assert sorted(held_out) == [FINAL, *sorted(set(frame["hospital"]))]
    for search in searches:
        outer = {p for name in search.held_out for p in cohort.patient[rows_of(cohort, name)]}
        for fold in search.folds:
            training = set(cohort.patient[fold.split.training])
            scored = set(cohort.patient[scored_rows(fold)])
            assert training and scored
            assert not (training & scored or training & outer or scored & outer)
        every_scored = np.concatenate([scored_rows(fold) for fold in search.folds])
        assert sorted(every_scored) == list(np.flatnonzero(search.training))


def test_every_row_left_out_of_an_inner_fold_is_counted():
    frame = small_cohort()
    _, searches = plan(frame)

    counts = describe_folds(searches).set_index("held_out")

    own = frame["hospital"].value_counts().reindex(counts.index, fill_value=0)
    assert (counts.drop(columns="fold").sum(axis="columns") + own == len(frame)).all()
    assert counts["shared_patient_rows_not_scored"].sum() > 0


def test_random_folds_are_stratified():
    cohort, searches = plan(small_cohort(hospitals=3), method="protocol")

    events = [cohort.outcome[scored_rows(fold)].sum() for fold in searches[0].folds]

    assert max(events) - min(events) <= 1


@pytest.mark.parametrize("base", [-3.5, 3.5])
def test_thinning_keeps_the_rarer_outcome_and_weights_the_other(base):
    frame = small_cohort(rows=60_000, base=base)
    cohort, thinned = plan(frame)
    _, whole = plan(frame, folds={"thin_to": None})

    part, full = thinned[0].folds[0].split, whole[0].folds[0].split

    rare = cohort.outcome == (base < 0)
    assert len(part.training) < len(full.training) / 2
    assert rare[part.training].sum() == rare[full.training].sum()
    assert part.training_weights.sum() == pytest.approx(len(full.training), rel=0.05)


def test_a_fold_without_events_is_left_out_for_every_candidate():
    frame = small_cohort(hospitals=4)
    frame.loc[frame["hospital"] == "H00", "event"] = 0

    result = validate(frame)

    assert (result.choices["inner_c"] > 0.6).all()
    assert result.performance["cluster"].tolist() == ["H00", "H01", "H02", "H03"]


def test_events_in_one_hospital_only_are_refused_by_name():
    frame = small_cohort(hospitals=3)
    frame.loc[frame["hospital"] != "H01", "event"] = 0

    with pytest.raises(InputError, match="Without H01, the rest has too few events"):
        plan(frame)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hospital": "one", "person": "one"}, "The test set is empty"),
        ({"event": 0}, "the same outcome"),
        ({"person": "one"}, "fewer patients than hospitals"),
    ],
)
def test_a_cohort_that_cannot_be_split_is_refused_with_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        plan(small_cohort().assign(**change))


@pytest.mark.parametrize(("count", "most", "models"), [(5, 64, 64), (3, 30, 28), (5, None, 200)])
def test_many_hospitals_share_models_that_have_seen_none_of_them(count, most, models):
    frame = small_cohort(rows=3000, hospitals=200)
    cohort, method = prepare(frame, folds={"count": count, "max_hold_outs": most})
    searches = plan_searches(cohort, method.folds)
    search_of = {name: search for search in searches for name in search.held_out}

    *answers, final = each_hold_out(
        cohort, Workers(), method.folds, lambda *given: given, Progress("fit", 1)
    )

    assert len({name for name, _, _ in answers}) == models
    assert final[0] == FINAL and final[1].all()
    for place, (name, training, held_out) in enumerate(answers):
        own = cohort.cluster == place
        assert held_out[own].all()
        assert not np.isin(cohort.patient[training], cohort.patient[own]).any()
        assert search_of[name] is search_of[cohort.clusters[place]]
        assert training.mean() > 0.9
