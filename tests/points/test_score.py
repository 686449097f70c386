import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import PREDICTORS, small_cohort
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import sinepost
from sinepost.errors import InputError

ROLES = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}


def derive(frame, **settings):
    return sinepost.points(frame, **ROLES | PREDICTORS | settings)


def points_of(result, variable):
    own = result.points[result.points["variable"] == variable]
    return dict(zip(own["level"], own["points"], strict=True))


def with_outcome(frame, logit):
    drawn = np.random.default_rng(1).random(len(frame)) < expit(logit)
    return frame.assign(event=drawn.astype(int))


@pytest.fixture(scope="module")
def frame():
    return small_cohort(3000, hospitals=4)


@pytest.fixture(scope="module")
def result(frame):
    return derive(frame)


@pytest.mark.parametrize("selection", ["stepwise", "forward", "backward", "lasso"])
def test_a_known_score_is_recovered_with_its_edges(selection):
    frame = small_cohort(40_000, hospitals=2)
    truth = 2 * (frame["age"] >= 50) + 1 * (frame["age"] >= 80) + 3 * (frame["complaint"] == "fit")
    truth += 2 * frame["pulse"].isna()

    found = derive(
        with_outcome(frame, truth / 2 - 2),
        selection=selection,
        criterion="bic",
        unit=0.5,
        reference={"age": 20, "complaint": "Cut"},
    )

    assert set(found.lines["variable"]) == {"age", "complaint", "pulse"}
    ages = {"Under 50": 0, "50 to 79": 2, "80 or more": 3}
    assert ages.items() <= points_of(found, "age").items()
    assert (sinepost.predict(found.model, frame)["points"] == truth).all()
    assert found.model.risks(frame) == pytest.approx(expit(truth / 2 - 2), abs=0.02)


def test_the_table_matches_statsmodels_on_the_rows(frame):
    found = derive(
        frame,
        predictors=["age", "complaint"],
        selection="none",
        bands={"age": [40, 65]},
        reference={"age": 30, "complaint": "chest pain"},
    )
    bands = pd.cut(frame["age"], [0, 39, 64, 200], labels=["Under 40", "40 to 64", "65 or more"])
    design = pd.concat(
        [pd.get_dummies(x, drop_first=True, dtype=float) for x in (bands, frame["complaint"])],
        axis=1,
    )
    fit = sm.Logit(frame["event"], sm.add_constant(design)).fit(disp=0)

    table = found.points.set_index("level").loc[list(design)]
    assert table["coefficient"].tolist() == pytest.approx(fit.params[1:].tolist())
    assert table[["lower", "upper"]].to_numpy() == pytest.approx(np.exp(fit.conf_int()[1:]), 1e-5)
    assert table["p"].tolist() == pytest.approx(fit.pvalues[1:].tolist(), rel=1e-4)
    assert table["points"].tolist() == (fit.params[1:] / 0.2).round().tolist()
    assert table["n"].tolist() == design.sum().tolist()
    line = sm.Logit(frame["event"], sm.add_constant(design @ table["points"])).fit(disp=0)
    assert found.model.risks(frame) == pytest.approx(line.predict())


def test_a_hospital_is_scored_by_the_card_that_the_others_alone_give(frame, result):
    own = frame["hospital"] == "H01"
    others = frame[~frame["person"].isin(frame.loc[own, "person"])]

    expected = sinepost.predict(derive(others).model.replace(max_missing=None), frame[own])

    found = result.predictions.loc[expected.index]
    assert found["points"].tolist() == expected["points"].tolist()
    assert found["risk"].tolist() == expected["risk"].tolist()
    c = result.performance.set_index("cluster").loc["H01", "c"]
    assert c == pytest.approx(roc_auc_score(found["outcome"], found["points"]))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"selection": "lasso"},
        {"folds": {"hold_out": "random", "test_share": 0.5}},
    ],
)
def test_flipping_held_out_outcomes_changes_no_bit_of_their_scores(frame, settings):
    before = derive(frame, **settings).predictions.sort_index()
    split = "folds" in settings
    flipped = before["risk"].notna() if split else frame["hospital"] == "H02"

    after = derive(frame.assign(event=frame["event"] ^ flipped), **settings).predictions
    after = after.sort_index()

    columns = ["points", "risk"]
    pd.testing.assert_frame_equal(
        before[flipped][columns], after[flipped][columns], check_exact=True
    )
    if split:
        assert flipped.mean() == pytest.approx(0.5, abs=0.01)
    else:
        assert not before[~flipped]["risk"].equals(after[~flipped]["risk"])


def test_the_score_is_validated_alike_as_the_main_model():
    frame = small_cohort(1200, hospitals=27)
    given = {"outcome": "event", "cluster": "hospital", "patient": "person", "numeric": "age"}

    own, main = sinepost.points(frame, **given), sinepost.validate(frame, **given, model="points")

    assert own.predictions["risk"].tolist() == main.predictions["risk"].tolist()
    assert own.model.score == main.model.score


def test_row_order_and_cores_change_nothing(frame, result):
    again = derive(frame.sample(frac=1, random_state=0), cores=3)

    assert again.model.to_bytes() == result.model.to_bytes()
    for name, table in vars(result).items():
        if name != "model":
            pd.testing.assert_frame_equal(getattr(again, name), table, check_exact=True)


def test_noise_gives_a_held_out_c_of_a_half_though_it_fills_a_card():
    frame = small_cohort(1500, hospitals=3, signal=0)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 40))).add_prefix("x")

    found = derive(frame.join(noise), numeric=list(noise))

    assert roc_auc_score(frame["event"], found.model.risks(frame.join(noise))) > 0.6
    assert found.pooled.set_index("measure").loc["c", "estimate"] == pytest.approx(0.5, abs=0.04)


def test_a_card_may_be_empty():
    frame = small_cohort(600, hospitals=2, signal=0)

    found = derive(frame, predictors=["sex"], criterion="bic")

    assert found.points.empty and found.cut_offs.empty
    assert found.model.risks(frame) == pytest.approx(frame["event"].mean())
    assert "No predictor earned a point" in found.card


def test_held_out_tables_count_every_patient_once(frame, result):
    rows = result.predictions
    for table in (result.scores, result.bands):
        assert table[["n", "events"]].sum().tolist() == [len(frame), frame["event"].sum()]
    line = result.summary.iloc[0]
    edge = expit(line["intercept"] + line["slope"] * (result.bands["highest"][0] + 0.5))
    low = rows[rows["risk"] < edge]
    assert result.bands.iloc[0][["n", "observed"]].tolist() == [len(low), low["outcome"].mean()]
    flagged = result.scores[::-1][["n", "events"]].cumsum()[::-1][1:].to_numpy()
    assert result.cut_offs["ppv"].tolist() == pytest.approx(flagged[:, 1] / flagged[:, 0])
    cut_off = rows["cluster"].map(result.choices.set_index("held_out")["cut_off"])
    sensitivity = (rows["points"] >= cut_off)[rows["outcome"] == 1].mean()
    assert result.youden["sensitivity"].item() == pytest.approx(sensitivity)


def test_the_cut_off_has_the_best_youden_index_in_training(frame, result):
    total = sinepost.predict(result.model, frame)["points"]
    index = {t: roc_auc_score(frame["event"], total >= t) for t in total.unique()}

    assert result.youden["score"].item() == max(index, key=index.get)


def test_true_and_false_predictors_keep_their_points_whatever_their_names():
    frame = small_cohort(20_000, hospitals=2)
    frame = frame.assign(fall=frame["age"] > 60, fall_history=frame["sex"] == "male")
    frame = with_outcome(frame, 2 * frame["fall"] + frame["fall_history"] - 2)
    cases = pd.DataFrame({"fall": ["TRUE"] * 2 + ["FALSE"] * 2, "fall_history": [True, False] * 2})

    found = derive(
        frame,
        numeric=[],
        categorical=["fall", "fall_history"],
        unit=1,
        reference={"fall": "FALSE", "fall_history": "no"},
    )

    assert sinepost.predict(found.model, cases)["points"].tolist() == [3, 2, 1, 0]


def test_rare_levels_score_as_other_and_are_never_named(frame):
    rare = frame.index < 200
    complaints = frame["complaint"].mask(rare, "seen by Dr " + frame["id"])
    changed = with_outcome(frame.assign(complaint=complaints), 3 * rare - 2 + frame["age"] / 50)

    found = derive(changed, groups={"complaint": {"Injury": ["Fall", "cu*"]}})

    points = points_of(found, "complaint")
    assert list(points) == ["Injury", "chest pain", "fit", "rash", "Any other", "Not recorded"]
    assert points["Any other"] > 10 and points["Not recorded"] == points["Injury"] == 0
    assert "seen by" not in found.model.to_bytes().decode() + found.card
    pair = frame.iloc[[0, 0]].assign(complaint=["never seen", "cut"])
    assert -sinepost.predict(found.model, pair)["points"].diff().iloc[1] == points["Any other"]


def test_where_a_blank_means_none_the_card_has_no_line_for_not_recorded(frame):
    given = frame["pain"] > 0
    changed = frame.assign(complaint=frame["complaint"].where(given))

    found = derive(
        with_outcome(changed, 2 * given - 2),
        predictors=["complaint"],
        selection="none",
        missingness={"blank_means_none": ["complaint"]},
    )

    assert "Not recorded" not in set(found.lines["level"])
    points = points_of(found, "complaint")
    assert points["fall"] - points["none"] == pytest.approx(2 / 0.2, abs=2)


def test_a_level_with_no_events_gets_finite_points(frame):
    found = derive(frame.assign(event=frame["event"] * (frame["complaint"] != "fit")))

    assert found.summary["separated"].item()
    assert -40 < points_of(found, "complaint")["fit"] < -15


def test_a_thin_band_joins_its_neighbour_and_a_kept_item_stays(frame):
    found = derive(
        frame, bands={"pulse": [30, 70, 100, 160]}, always=["noise", "pulse"], max_items=3
    )

    assert list(points_of(found, "pulse")) == [
        "Under 70",
        "70 to 99",
        "100 or more",
        "Not recorded",
    ]
    assert "noise" in set(found.points["variable"])
    assert found.choices["items"].max() == 3


def test_each_value_of_a_list_is_a_question_of_its_own(frame):
    copd, asthma = frame["pain"] > 2, frame["sex"] == "male"
    history = np.where(copd, "COPD; ", "") + np.where(asthma, "asthma", "")
    changed = with_outcome(frame.assign(history=history, pain=1.0), 2 * copd - 1)

    found = derive(
        changed, multiple=["history"], unit=1, missingness={"blank_means_none": ["history"]}
    )

    assert points_of(found, "history") == {"copd": 2}
    assert (sinepost.predict(found.model, changed)["points"] == 2 * copd).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bands": {"agee": [40]}}, "points.bands names 'agee'"),
        ({"bands": {"sex": [1]}}, "is for a number, and sex is not"),
        ({"bands": {"age": [60, 40]}}, "from the lowest to the highest"),
        ({"bands": {"age": [400, 800]}}, "every patient in one band"),
        ({"reference": {"sex": "m"}}, "one of its levels or groups"),
        ({"reference": {"age": "young"}}, "should be a number"),
        ({"groups": {"complaint": {"Heart": ["angina"]}}}, "'angina', which no patient has"),
        ({"risk_bands": [5, 10]}, "less than 1"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(frame, settings, message):
    with pytest.raises(InputError, match=message):
        derive(frame, **settings)


def test_events_in_only_one_hospital_are_refused(frame):
    with pytest.raises(InputError, match="needs both outcomes"):
        derive(frame.assign(event=frame["event"] * (frame["hospital"] == "H00")))


def test_a_card_that_several_hospitals_share_counts_once():
    frame = small_cohort(1500, hospitals=40)

    found = sinepost.points(
        frame, outcome="event", cluster="hospital", numeric="age", folds={"max_hold_outs": 32}
    )

    assert found.stability[["chosen", "hold_outs"]].to_numpy().tolist() == [[32, 32]]
    assert len(found.choices) == 41
    assert found.predictions["risk"].notna().all()
