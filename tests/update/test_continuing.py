import json

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK
from scipy.special import logit
from streams import EXTEND, coefficients, stream, update

import sinepost


def assert_same(first, second):
    def numbers(model):
        return [model.update.intercept, model.update.slope] if model.update else coefficients(model)

    assert numbers(first) == pytest.approx(numbers(second), rel=1e-10)
    np.testing.assert_allclose(first.learning.covariance, second.learning.covariance, rtol=1e-8)
    assert first.learning.state == second.learning.state


def saved(model, folder):
    (folder / "model.json").write_bytes(model.to_bytes())
    return folder / "model.json"


@pytest.mark.parametrize("cut", ["2016-07-19", "2018-02-11", "2020-10-20"])
@pytest.mark.parametrize("overlap_days", [0, 45])
@pytest.mark.parametrize("dates_only", [False, True])
def test_two_batches_give_the_same_model_as_one(tmp_path, cut, overlap_days, dates_only):
    frame = stream(1500)
    if dates_only:
        frame["arrived"] = frame["arrived"].dt.normalize()
    second = frame[frame["arrived"] >= pd.Timestamp(cut) - pd.Timedelta(days=overlap_days)]

    first = update(frame[frame["arrived"] < cut]).model
    continued = update(second[::-1], saved(first, tmp_path)).model

    assert_same(continued, update(frame).model)
    assert continued.learning.state["episodes"] == 1500


def test_the_same_episodes_again_change_nothing():
    first = update(stream()).model

    again = update(stream(), first)

    assert again.model.to_bytes() == first.to_bytes()
    assert again.tables["flow"].iloc[-1][["removed", "remaining"]].tolist() == [3000, 0]


def test_episodes_that_were_still_in_follow_up_are_learnt_from_the_next_batch():
    frame = stream()
    early = frame[frame["arrived"] < "2019-01-01"]
    pending = early["arrived"] >= "2018-11-01"
    # As in a live database, the events are filled in before the non-events.
    first = update(early.assign(ami=early["ami"].mask(pending & (early["ami"] == 0)))).model

    assert early["ami"][pending].any()
    assert str(first.learning.learnt_through) < "2018-11-01"
    assert_same(update(frame[frame["arrived"] >= "2018-10"], first).model, update(frame).model)
    with pytest.raises(sinepost.InputError, match="Include every episode from 2018-10"):
        update(frame[len(early) :], first)
    assert update(frame[len(early) :], first, allow_gap=True).model.learning.state["waiting"] == 0


def test_one_hospitals_late_outcomes_are_waited_for():
    frame = stream()
    early = frame[frame["arrived"] < "2019-01-01"]
    late = (early["arrived"] >= "2018-10-01") & (early["hospital"] == "Riverside")

    first = update(early.assign(ami=early["ami"].mask(late))).model

    assert_same(update(frame, first).model, update(frame).model)


def test_a_waiting_episode_that_turns_out_to_lack_an_input_is_no_gap():
    frame = stream()
    frame.loc[1995, "troponin_t_ng_l"] = None

    first = update(frame[:2000].assign(ami=frame["ami"][:1990])).model

    assert_same(update(frame[1990:], first).model, update(frame).model)


def test_later_episodes_can_be_left_for_the_next_batch():
    first = update(stream(), learn_through="2019-12-31").model

    assert first.learning.state["waiting"] == (stream()["arrived"] >= "2020").sum()
    assert_same(update(stream(), first).model, update(stream()).model)


def test_a_continued_model_is_compared_only_once_all_that_it_learnt_was_known():
    frame = stream()
    first = update(frame[frame["arrived"] < "2019-01-01"]).model

    continued = update(frame, first, compare_from="2019-01-01")

    gap = continued.predictions["time"].min() - pd.Timestamp(first.learning.learnt_through)
    assert 61 <= gap.days < 65


def test_copies_from_overlapping_exports_are_learnt_once():
    frame = stream()

    doubled = update(pd.concat([frame, frame[1000:1200]]), patient="patient")

    assert_same(doubled.model, update(frame).model)
    assert doubled.tables["flow"].set_index("step")["removed"]["A copy of another episode"] == 200


def test_an_episode_whose_event_was_coded_between_two_exports_is_learnt_once_as_an_event():
    frame = stream()
    exports = pd.concat([frame[:1200].assign(ami=frame["ami"][:1000]).fillna(0), frame[1000:]])

    assert_same(update(exports, patient="patient").model, update(frame).model)


@pytest.mark.parametrize("typed", ["1970-01-01", "2019-04-01", "2081-03-02"])
def test_a_mistyped_date_moves_neither_the_schedule_nor_the_time_learnt_through(typed):
    frame = stream()[stream()["arrived"] < "2019-01-01"]
    frame.loc[700, "arrived"] = pd.Timestamp(typed)

    found = update(frame)

    assert_same(found.model, update(frame.drop(index=700)).model)
    assert found.tables["flow"].query("removed > 0")["step"].item().startswith("A stray date")


def test_outcomes_that_come_after_later_ones_were_learnt_are_counted():
    frame = stream()

    first = update(frame[:2000].assign(ami=frame["ami"].drop(index=[5, 1500, 1501, 1999])))
    second = update(frame, first.model)

    counts = [each.tables["summary"][["passed_over", "too_late"]] for each in (first, second)]
    assert pd.concat(counts).to_numpy().tolist() == [[3, 0], [0, 3]]


def test_the_file_does_not_grow_with_its_patients():
    def values(content):
        if isinstance(content, dict):
            content = list(content.values())
        return sum(map(values, content)) if isinstance(content, list) else 1

    small, large = (update(stream()[:n], patient="patient", key="episode") for n in (5, 3000))

    assert values(json.loads(small.model.to_bytes())) == values(json.loads(large.model.to_bytes()))
    assert b"0000" not in large.model.to_bytes().split(b'"state"')[1].split(b"prior")[0]


def test_the_file_predicts_what_the_comparison_would_have_next():
    frame, settings = stream(), {"follow_up_days": 0, "coding_days": 0}
    day = frame[frame["arrived"].dt.normalize() == frame["arrived"][2000].normalize()]

    model = update(frame[: day.index[0]], **settings).model

    expected = update(frame, **settings).predictions["dynamic"][day.index]
    assert sinepost.predict(model, day)["risk"].tolist() == pytest.approx(expected.tolist())


def test_trees_are_updated_through_their_linear_predictor(tmp_path):
    frame, numeric = stream(), ["sweating", "ecg_ischaemia", "vomiting"]
    columns = {"outcome": "ami", "cluster": "hospital", "numeric": numeric}
    trees = sinepost.validate(stream(seed=2, drift=False), **columns, **QUICK).model
    before = logit(sinepost.predict(trees, frame)["risk"])

    whole = update(frame, trees, extend=EXTEND)
    continued = update(frame, saved(update(frame[:1000], trees).model, tmp_path))

    layer = whole.model.update
    after = logit(sinepost.predict(whole.model, frame)["risk"])
    assert after.tolist() == pytest.approx((layer.intercept + layer.slope * before).tolist())
    assert_same(continued.model, whole.model)
    for method in ("intercept", "recalibration", "extension", "refit"):
        risks = sinepost.predict(whole.models[method], frame)["risk"]
        assert risks.sum() == pytest.approx(frame["ami"].sum())


def test_an_extended_model_can_go_on_to_learn_dynamically():
    frame = stream()
    extension = update(frame[:2000], extend=EXTEND, keep="extension").model

    continued = update(frame, extension)

    assert continued.tables["flow"]["remaining"].iloc[-1] == 1000
    assert (coefficients(continued.model) != coefficients(extension)).tolist() == [True] * 12


def test_a_damaged_state_is_refused(tmp_path):
    content = json.loads(update(stream()[:100]).model.to_bytes())
    content["learning"]["covariance"][0][0] = -1
    (tmp_path / "model.json").write_text(json.dumps(content))

    with pytest.raises(sinepost.InputError, match="damaged"):
        update(stream(), tmp_path / "model.json")
