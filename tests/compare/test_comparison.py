from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from cohorts import PREDICTORS, small_cohort
from predictions import paired_difference
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score, roc_curve

import sinepost
from sinepost.analyses.compare.populations import Population, vary_linked
from sinepost.features.missingness import screen_predictors
from sinepost.study.compare import Variation
from sinepost.study.missingness import Missingness
from sinepost.validation.cache import Cache
from sinepost.validation.workers import Workers

ROLES = {"outcome": "event", "cluster": "hospital", "patient": "person", "key": "id"}
QUICK = {
    "bootstraps": 200,
    "trees": 10,
    "leaf_rows": [100, 30],
    "depths": [2],
    "learner": {"rounds": 8},
}
EVERY_LEARNER = {"learners": ["logistic", "splines", "lasso", "forest", "xgboost"]}
ONE_SET = {"sets": {"all": "*"}}
ONE_MODEL = ONE_SET | {"learners": "xgboost"}


def compare(frame, **settings):
    return sinepost.compare(frame, **(ROLES | PREDICTORS | QUICK | settings))


def row_of(table, learner, predictors):
    return table.set_index(["learner", "predictors"]).loc[learner, predictors]


@pytest.fixture(scope="module")
def frame():
    frame = small_cohort(5000, hospitals=4)
    triage = 5 - pd.qcut(frame["true_risk"], 5, labels=False)
    return frame.assign(triage=triage.mask(frame.index % 5 == 0))


@pytest.fixture(scope="module")
def found(frame):
    scores = {"column": "triage", "direction": "lower"}
    return compare(frame, learners=["splines", "xgboost"], scores=scores)


def test_with_no_sets_named_age_and_sex_come_first_and_the_rest_add_to_them(found):
    assert found.comparison[["learner", "predictors"]].to_numpy().tolist() == [
        ["splines", "age and sex"],
        ["splines", "all"],
        ["xgboost", "age and sex"],
        ["xgboost", "all"],
        ["score", "triage"],
    ]
    added = found.differences.query("between == 'sets'")
    assert added["predictors"].tolist() == ["all", "all"]
    assert (added["difference_lower"] > 0).all()
    assert added["difference"].tolist() == pytest.approx(
        found.comparison["c"].diff()[[1, 3]].tolist(), abs=0.003
    )
    assert found.comparison.query("predictors == 'all'")["chosen_in_training"].sum() == 1


def test_the_tables_follow_from_the_held_out_risks(frame, found):
    risk, outcome = found.predictions["splines: all"].sort_index(), frame["event"]
    chosen = found.choices.query("learner == 'splines' and predictors == 'all'")
    flagged = risk >= frame["hospital"].map(chosen.set_index("held_out")["threshold"])
    (tn, fp), (fn, tp) = confusion_matrix(outcome, flagged)
    pooled = sinepost.evaluate(
        frame.assign(risk=risk), outcome="event", risk="risk", cluster="hospital"
    ).pooled.set_index("measure")
    deciles = outcome.groupby(pd.qcut(risk, 10)).mean()

    row, rates = (row_of(table, "splines", "all") for table in (found.comparison, found.thresholds))

    assert row[["c", "oe", "slope"]].tolist() == pytest.approx(
        pooled["estimate"][["c", "oe", "slope"]].tolist()
    )
    assert row["auroc"] == pytest.approx(roc_auc_score(outcome, risk))
    assert row["auprc"] == pytest.approx(average_precision_score(outcome, risk))
    assert rates[
        ["sensitivity", "specificity", "ppv", "npv", "accuracy"]
    ].tolist() == pytest.approx(
        [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn), (tp + tn) / 5000]
    )
    points = found.calibration.query("learner == 'splines' and predictors == 'all'")
    assert points["observed"].tolist() == pytest.approx(deciles.tolist(), abs=0.003)


def test_the_threshold_from_training_is_nearly_the_best_in_hindsight(frame, found):
    false, true, _ = roc_curve(frame["event"], found.predictions["splines: all"].sort_index())

    rates = row_of(found.thresholds, "splines", "all")

    shortfall = (true - false).max() - (rates["sensitivity"] + rates["specificity"] - 1)
    assert 0 < shortfall < 0.03


def test_the_bootstrap_interval_is_as_wide_as_delongs(frame, found):
    risk = found.predictions["splines: all"].sort_index()
    against_chance = paired_difference(frame["event"], risk, 0 * risk, patient=frame["person"])

    row = row_of(found.comparison, "splines", "all")

    width = against_chance.upper - against_chance.lower
    assert row["auroc_upper"] - row["auroc_lower"] == pytest.approx(width, rel=0.15)


def test_a_score_is_judged_in_its_own_direction_on_the_rows_that_have_it(frame, found):
    rows = frame.assign(risk=found.predictions["xgboost: all"]).dropna(subset="triage")
    expected = paired_difference(
        rows["event"], rows["risk"], -rows["triage"], rows["hospital"], rows["person"]
    )

    score = row_of(found.comparison, "score", "triage")
    pair = row_of(found.differences.query("between == 'score'"), "xgboost", "all")

    assert score[["n", "blank"]].tolist() == [4000, 1000]
    assert score["auroc"] == pytest.approx(roc_auc_score(rows["event"], -rows["triage"]))
    assert np.isnan(score["slope"])
    assert row_of(found.thresholds, "score", "triage")["threshold"] == 2.5
    assert pair[["difference", "p", "n"]].tolist() == pytest.approx(
        [expected.estimate, expected.p, 4000]
    )


@pytest.mark.parametrize(
    ("hospitals", "settings"),
    [(4, EVERY_LEARNER), (40, {"learners": "xgboost"}), (2, {"learners": "lasso"})],
    ids=["every learner", "held out together", "random folds"],
)
def test_a_hospital_has_no_say_in_its_own_model_or_threshold(hospitals, settings):
    frame = small_cohort(800, hospitals)
    own = frame["hospital"] == "H01"
    flipped = frame.assign(event=frame["event"].mask(own, 1 - frame["event"]))

    before, after = (compare(rows, **ONE_SET, **settings) for rows in (frame, flipped))

    risks = [found.predictions.sort_index().filter(like=": ") for found in (before, after)]
    choices = [found.choices.query("held_out == 'H01'") for found in (before, after)]
    pd.testing.assert_frame_equal(risks[0][own], risks[1][own], check_exact=True)
    pd.testing.assert_frame_equal(*choices, check_exact=True)
    assert (risks[0][~own] != risks[1][~own]).any().all()


def test_a_test_sets_predictors_shape_no_decile_knot_or_level():
    frame = small_cohort(800, hospitals=1)
    before = compare(frame, **ONE_SET, **EVERY_LEARNER)
    tested = before.predictions.sort_index()["lasso: all"].notna()
    changed = tested & (frame.index % 2 == 0)
    other = frame.assign(
        age=frame["age"].mask(changed, 500), complaint=frame["complaint"].mask(changed, "burn")
    )

    after = compare(other, **ONE_SET, **EVERY_LEARNER)

    same = [found.predictions.sort_index()[~changed] for found in (before, after)]
    pd.testing.assert_frame_equal(*same, check_exact=True)
    pd.testing.assert_frame_equal(before.choices, after.choices, check_exact=True)
    row = before.comparison.iloc[0]
    assert row["c"] == pytest.approx(row["auroc"])
    assert (row["n"], row["never_held_out"]) == (tested.sum(), (~tested).sum())
    assert tested.mean() == pytest.approx(0.3, abs=0.01)


def test_neither_row_order_nor_cores_changes_a_bit():
    frame = small_cohort(600, hospitals=1)

    first = compare(frame, **ONE_SET)
    second = compare(frame.sample(frac=1, random_state=0), **ONE_SET, cores=3)

    for table in fields(first):
        pair = getattr(first, table.name), getattr(second, table.name)
        pd.testing.assert_frame_equal(*pair, check_exact=True)


def test_a_second_run_refits_only_what_has_changed(tmp_path, monkeypatch):
    frame, pools = small_cohort(600, hospitals=1), []

    def workers(cores):
        pools.append(Workers(cores, Cache(tmp_path, "code")))
        return pools[-1]

    monkeypatch.setattr("sinepost.api.compare.Workers", workers)
    first, again = (compare(frame, learners="logistic") for _ in range(2))
    compare(frame.assign(pulse=frame["pulse"] + 1e-9), learners="logistic")
    compare(frame, learners="logistic", min_level_rows=200)

    assert [pool.fits for pool in pools] == [12, 0, 6, 12]
    pd.testing.assert_frame_equal(first.predictions, again.predictions, check_exact=True)
    pd.testing.assert_frame_equal(first.choices, again.choices, check_exact=True)


def test_hold_outs_share_their_inner_fits(monkeypatch):
    workers = Workers()
    monkeypatch.setattr("sinepost.api.compare.Workers", lambda cores: workers)

    compare(small_cohort(1600, hospitals=16), **ONE_MODEL)

    assert workers.fits == 20 + 16


def test_many_hospitals_are_held_out_in_sixteen_groups_unless_asked():
    frame = small_cohort(800, hospitals=40)

    grouped, singly = (
        compare(frame, **ONE_MODEL, folds={"max_hold_outs": most}) for most in (32, 40)
    )

    assert (1 / grouped.choices["held_out_together"]).sum() == pytest.approx(16)
    assert (singly.choices["held_out_together"] == 1).all()
    assert (singly.choices["training_rows"] > grouped.choices["training_rows"]).all()
    assert grouped.predictions.notna().all(axis=None)


def test_tuning_goes_deep_only_where_the_risk_needs_it():
    random = np.random.default_rng(0)
    frame = small_cohort(4000, hospitals=1, signal=0)
    high = frame[["age", "pain", "noise"]] > frame[["age", "pain", "noise"]].quantile(0.3)
    risk = np.where(high.all(axis=1) & (frame["sex"] == "male"), 0.97, 0.03)
    settings = ONE_MODEL | {"depths": [1, 2, 4], "learner": {"rounds": 12}}

    deep = compare(frame.assign(event=(random.random(4000) < risk) * 1), **settings)
    noise = compare(frame, **settings)

    assert deep.choices["max_depth"].item() == 4
    assert noise.choices["max_depth"].item() == 1
    assert noise.comparison["c_lower"].item() < 0.5 < noise.comparison["c_upper"].item()


def test_a_sensitivity_analysis_is_the_comparison_made_on_that_cohort():
    frame = small_cohort(900, hospitals=1)
    frame["other"] = frame["event"].mask(frame["pain"] == 0, 0).mask(frame.index < 9)
    adults, men = {"column": "age", "min": 30}, {"column": "sex", "values": "male"}
    variations = {"men": {"include": men}, "wider": {"lift": "Age", "outcome": "other"}}

    variations = {name: change | {"learners": "XGBoost"} for name, change in variations.items()}

    found = compare(
        frame, **ONE_SET, learners=["lasso", "xgboost"], include=adults, sensitivity=variations
    )

    alone = [
        compare(frame, **ONE_MODEL, include=[adults, men]),
        compare(frame, **ONE_MODEL, outcome="other"),
    ]
    assert found.sensitivity["analysis"].tolist() == ["men", "wider"]
    assert found.sensitivity["c"].tolist() == [one.comparison["c"].item() for one in alone]
    flow = found.sensitivity_flow.set_index(["analysis", "step"])
    assert flow.loc[("wider", "Outcome unknown"), "removed"] == 9


def test_a_linked_cohort_is_narrowed_by_columns_of_the_ambulance_extract():
    rows = pd.DataFrame(
        {"key": list("abcde"), "cluster": list("xxyyy"), "outcome": [1, 0, 1, 0, 1]}
    )
    predictors = pd.DataFrame({"age": [20.0, 30, 40, 50, 60]})
    main = Population(rows, predictors, screen_predictors(predictors, Missingness())[0], predictors)
    extract = pd.DataFrame({"miles": [1, 9, 9, 9, None], "died": ["no", "yes", None, "no", "no"]})
    further = SimpleNamespace(read=lambda kinds: extract[list(kinds)])
    far = {"include": {"column": "miles", "min": 5}}

    same, other = (
        vary_linked(main, further, Variation(**far, outcome=outcome)) for outcome in (None, "died")
    )

    assert same.rows.to_numpy().tolist() == [["b", "x", 0], ["c", "y", 1], ["d", "y", 0]]
    assert other.rows.to_numpy().tolist() == [["b", "x", 1], ["d", "y", 0]]
    assert other.predictors["age"].tolist() == other.scores["age"].tolist() == [30, 50]
    assert other.flow["removed"].sum() == 3


def test_a_pattern_cannot_make_the_main_outcome_a_predictor_of_another():
    frame = small_cohort(900, hospitals=1, signal=0)[["event", "age", "noise"]]
    frame = frame.rename(columns={"event": "x_event", "age": "x_age"}).assign(copy=frame["event"])
    given = {"outcome": "x_event", "numeric": ["x_*"], "sensitivity": {"copy": {"outcome": "copy"}}}

    found = sinepost.compare(frame, **given, **QUICK, **ONE_MODEL)

    assert found.sensitivity["c"].item() < 0.6


def test_histories_count_by_their_first_three_characters():
    random = np.random.default_rng(0)
    frame = small_cohort(1200, hospitals=1)
    diabetes = np.char.add("E11.", random.integers(0, 1000, 1200).astype(str))
    frame["history"] = np.where(frame["event"], np.char.add("I10; ", diabetes), "I10")
    sets = {"first": "noise", "history": "history"}

    found = compare(frame, icd10=["history"], learners=["logistic", "lasso"], sets=sets)

    assert found.comparison.query("predictors == 'history'")["c"].tolist() == [1, 1]
    assert row_of(found.comparison, "logistic", "history")["separated"] == 1
    assert found.sets.query("not used")["predictors"].isna().sum() == 5


def test_impossible_values_are_counted_and_taken_as_missing_in_every_analysis():
    frame = small_cohort(900, hospitals=1).assign(news=lambda rows: rows["pain"] * 2)
    frame.loc[[0, 1, 2, 3, 9], "sex"] = ["male"] * 3 + ["female"] * 2
    typed = {"pulse": (frame.index < 4, 880), "news": (frame.index > 892, 99)}
    wrong = frame.assign(**{name: frame[name].mask(*own) for name, own in typed.items()})
    blank = frame.assign(**{name: frame[name].mask(own[0]) for name, own in typed.items()})
    men = {"men": {"include": {"column": "sex", "values": "male"}}}

    found, expected = (
        compare(rows, **ONE_SET, learners="splines", scores="news", sensitivity=men)
        for rows in (wrong, blank)
    )

    for table in ("predictions", "comparison", "sensitivity"):
        pd.testing.assert_frame_equal(getattr(found, table), getattr(expected, table))
    assert found.comparison["blank"].iloc[-1] > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sets": {"first": ["age", "puls"]}}, "'first' names puls, which is not among"),
        ({"sets": {"first": "*", "second": "age"}}, "'second' adds nothing"),
        (
            {"sets": {"first": "pulse"}, "missingness": {"max_missing_share": 0.01}},
            "all that 'first' adds is too often missing",
        ),
        ({"scores": "news"}, "news"),
        ({"scores": "complaint"}, "complaint"),
        ({"scores": ["pain", {"column": "Pain", "direction": "lower"}]}, "a column twice"),
        ({"variables": {"age": {"possible": [0, 20]}}}, "Most values of age are outside 0 to 20"),
        ({"learners": []}, "learners"),
        ({"lerners": "lasso"}, "lerners"),
        ({"numeric": [], "categorical": []}, "at least one"),
        (
            {"learners": "lasso", "sensitivity": {"a": {"lift": "x", "learners": "splines"}}},
            "'a' names splines",
        ),
        ({"sensitivity": {"a": {}}}, "give an outcome, or conditions"),
        ({"sensitivity": {"a": {"lift": "age"}}}, "'a': cohort.include has no condition on age"),
        ({"sensitivity": {"a": {"outcome": "pain"}}}, "'a': pain is the outcome"),
        ({"sensitivity": {"a": {"include": {"column": "age", "min": 200}}}}, "'a': No record"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(sinepost.InputError, match=message):
        compare(small_cohort(300), **settings)
