import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from streams import EXTEND, TMACS, coefficients, stream, tmacs_inputs, tmacs_log_odds, update

import sinepost
from sinepost.stats.bootstrap import resamples
from sinepost.stats.regression import fit_logistic, refit_nearby

METHODS = ["unchanged", "intercept", "recalibration", "extension", "refit", "dynamic"]


@pytest.fixture(scope="module")
def drifted():
    return update(stream(14_000), patient="patient", extend=EXTEND)


def regression(outcome, columns, offset=None, old=None):
    """Give the `old` log odds for an update, which weighs the surest episodes less."""
    weights = None if old is None else np.minimum(1, 10 / np.abs(old))
    design = np.column_stack([np.ones(len(outcome)), *columns])
    return sm.GLM(
        np.asarray(outcome), design, sm.families.Binomial(), offset=offset, var_weights=weights
    ).fit(tol=1e-12)


def true_oe(risks, frame):
    """Against the true risks, so that the outcomes' own noise is left out."""
    return frame["true_risk"][risks.index].sum() / risks.sum()


def test_dynamic_updating_restores_calibration_where_no_change_does_not():
    # The last year begins four memories after the drift. With 14,000 episodes it is only 1.5.
    frame = stream(40_000)

    found = update(frame, schedule={"static_months": 0})

    last_year = found.predictions[found.predictions["time"] >= "2019-11-01"]
    assert true_oe(last_year["unchanged"], frame) < 0.65
    assert true_oe(last_year["dynamic"], frame) == pytest.approx(1, abs=0.07)
    assert coefficients(found.model)[-1] == pytest.approx(0.07, abs=0.012)


def test_the_dynamic_method_lags_only_as_its_memory_and_the_delay_make_it(drifted):
    frame, risks = stream(14_000), drifted.predictions["dynamic"]
    inputs, old = tmacs_inputs(frame), tmacs_log_odds(frame)
    exact = pd.Series(np.nan, frame.index)
    for month, rows in frame.loc[risks.index].groupby(frame["arrived"].dt.to_period("M")):
        known = (frame["arrived"] < month.start_time + pd.Timedelta(days=15 - 60)).sum()
        memory = (1 - 1 / 2464) ** np.arange(known)[::-1]
        fit = fit_logistic(inputs[:known], frame["ami"][:known], memory, offset=old[:known])
        exact[rows.index] = expit(old + sm.add_constant(inputs) @ fit.coefficients)[rows.index]

    assert true_oe(risks, frame) == pytest.approx(true_oe(exact.dropna(), frame), abs=0.02)
    methods = drifted.comparison.set_index("method")
    assert list(methods.index) == METHODS
    assert methods.loc["dynamic", "brier_difference_upper"] < 0


def test_the_memory_is_the_protocols_unless_the_models_outcome_is_rarer():
    def memory(**fields):
        model = sinepost.load_model("tmacs").replace(**fields)
        return update(stream()[:40], model).tables["summary"]["sample_size"].item()

    assert (memory(), memory(average_risk=0.3), memory(average_risk=0.01)) == (2464, 2464, 17_000)


def test_every_row_of_the_frame_is_accounted_for():
    frame = stream(1500)
    frame["ami"] = frame["ami"].mask(frame.index % 5 == 0)
    frame.loc[[1, 2], "hospital"] = None

    flow = update(frame).tables["flow"]

    assert flow["removed"][flow["removed"] > 0].tolist() == [2, 300]
    assert flow["remaining"].iloc[[0, -1]].tolist() == [1500, 1198]


def test_the_tables_describe_the_same_patients_risks(drifted):
    rows, tables = drifted.predictions, drifted.tables
    outcome, old, new = rows["outcome"], rows["unchanged"], rows["dynamic"]
    dynamic = drifted.comparison.set_index("method").loc["dynamic"]
    benefit = tables["net_benefit"].query("method == 'dynamic' and threshold == 0.05").iloc[0]
    moved = tables["reclassification"].query("method == 'dynamic' and from_band == 'low'")
    ruled_out = outcome[(old >= 0.02) & (old < 0.05) & (new < 0.02)]

    def net_benefit(risk):
        return ((risk >= 0.05) * np.where(outcome, 1, -0.05 / 0.95)).mean()

    assert set(drifted.comparison["n"]) == {(stream(14_000)["arrived"] >= "2017-06-01").sum()}
    assert dynamic["brier"] == pytest.approx(((outcome - new) ** 2).mean())
    assert dynamic["oe"] == pytest.approx(outcome.sum() / new.sum())
    assert dynamic["c_difference"] == pytest.approx(
        roc_auc_score(outcome, new) - roc_auc_score(outcome, old), abs=1e-5
    )
    assert benefit["net_benefit"] == pytest.approx(net_benefit(new))
    assert benefit["difference"] == pytest.approx(net_benefit(new) - net_benefit(old))
    assert moved.iloc[0][["to_band", "n", "events"]].tolist() == [
        "very low",
        len(ruled_out),
        ruled_out.sum(),
    ]


def test_delong_is_given_only_where_the_order_of_patients_can_change(drifted):
    tested = drifted.comparison.dropna(subset="delong_p")

    assert list(tested["method"]) == ["extension", "refit", "dynamic"]


@pytest.mark.parametrize("flipped_from", ["2017-04-01", "2018-08-17"])
def test_no_prediction_uses_an_outcome_before_its_date(flipped_from):
    frame, settings = stream(), {"extend": EXTEND, "coding_days": 14}
    later = frame["arrived"] >= flipped_from
    known = pd.Timestamp(flipped_from) + pd.Timedelta(days=30 + 14 + 1)

    first = update(frame, **settings, compare_from="2017-01-01").predictions
    flipped = frame.assign(ami=frame["ami"] ^ later)
    second = update(flipped, **settings, compare_from="2017-01-01").predictions

    differs = first[METHODS] != second[METHODS]
    assert not differs[first["time"] < known].any(axis=None)
    assert differs[METHODS[1:]].any().all()
    if flipped_from > "2018":  # After probation, the outcome is used as soon as it is known.
        assert first["time"][differs["dynamic"]].min() < known + pd.Timedelta(days=3)


@pytest.mark.parametrize(
    ("schedule", "changes"),
    [
        ({}, ["2016-09", "2016-12", "2017-03", "2017-06", "2017-07", "2017-08"]),
        (
            {"probation_months": 8, "review_months": 4, "then_months": 6},
            ["2016-10", "2017-02", "2017-08", "2018-02", "2018-08", "2019-02"],
        ),
    ],
)
def test_dynamic_updates_follow_the_schedule(schedule, changes):
    frame = stream().assign(**dict.fromkeys(TMACS, 1))
    frame.loc[:9, "ami"] = 1  # so that the first review has events enough

    rows = update(frame, schedule=schedule, compare_from="2016-06-01").predictions

    changed = rows["time"][rows["dynamic"].diff().fillna(0) != 0]
    assert list(changed.dt.strftime("%Y-%m").unique()[:6]) == changes


def test_static_updates_are_the_regressions_that_they_claim_to_be():
    frame = stream(14_000)
    outcome, old, inputs = frame["ami"], tmacs_log_odds(frame), tmacs_inputs(frame)

    models = update(frame, extend={"numeric": ["age"], "prior_sd": 1000}).models

    before, (intercept, slope) = (
        np.array([-4.766, *TMACS.values()]),
        regression(outcome, [old], old=old).params,
    )
    shift, extension = (
        regression(outcome, [], old, old),
        regression(outcome, [frame["age"]], old, old),
    )
    refit = regression(outcome, [inputs, frame["age"]], old=old)
    found = {method: coefficients(model) for method, model in models.items()}
    assert found["intercept"] == pytest.approx([-4.766 + shift.params[0], *TMACS.values()])
    assert found["recalibration"] == pytest.approx(slope * before + intercept * np.eye(8)[0])
    assert found["extension"][1:] == pytest.approx([*TMACS.values(), extension.params[1]])
    assert found["refit"] == pytest.approx(refit.params, abs=0.005)
    plain = regression(outcome, [old]).params
    assert (intercept, slope) == pytest.approx(plain, abs=1e-3)
    covariance = np.array(models["refit"].learning.covariance)
    assert np.sqrt(covariance.diagonal()) == pytest.approx(refit.bse, rel=0.01)


def test_one_huge_troponin_without_an_infarction_wrecks_no_method():
    frame = stream()
    usual = update(frame).models
    frame.loc[2000, ["troponin_t_ng_l", "ami"]] = "90000", 0

    for method, model in update(frame).models.items():
        assert coefficients(model)[-1] == pytest.approx(coefficients(usual[method])[-1], rel=0.15)


def test_the_penalty_shrinks_new_predictors_and_missing_ones_have_a_term():
    frame = stream()
    frame["age"] = frame["age"].mask(frame.index % 7 == 0)
    extend = {"numeric": "age", "categorical": "hospital"}

    free, shrunk = (update(frame, extend=extend | {"prior_sd": sd}) for sd in (10, 0.05))

    terms = free.tables["coefficients"].query("method == 'extension'")["term"]
    assert list(terms[8:]) == ["age", "age missing", "hospital = riverside", "hospital = westmoor"]
    assert (
        0
        < coefficients(shrunk.models["extension"])[8]
        < coefficients(free.models["extension"])[8] / 3
    )
    assert sinepost.predict(free.models["extension"], frame)["risk"].notna().all()


def test_the_bootstrap_equals_a_plain_loop_over_patients():
    frame = stream(1500)
    old, outcome = tmacs_log_odds(frame), frame["ami"].to_numpy()
    patient, patients = pd.factorize(frame["patient"], sort=True)
    extend = {"numeric": ["age"], "prior_sd": 1000}

    def measures(rows, log_odds):
        y, risk = outcome[rows], expit(log_odds[rows])
        slope = regression(y, [log_odds[rows]]).params[1]
        c = roc_auc_score(y, log_odds[rows])
        return np.array([c, np.mean((y - risk) ** 2), y.sum() / risk.sum(), slope])

    optimism, ages = [], []
    for counts in next(resamples(len(patients), 6, seed=4)).T:
        rows = np.repeat(np.arange(len(frame)), counts[patient].astype(int))
        intercept, age = regression(
            outcome[rows], [frame["age"].iloc[rows]], old[rows], old[rows]
        ).params
        new = old + intercept + age * frame["age"].to_numpy()
        optimism.append(measures(rows, new) - measures(slice(None), new))
        ages.append(age)

    tables = update(frame, patient="patient", extend=extend, bootstraps=6, seed=4).tables

    found = tables["validation"].query("method == 'extension'")
    assert found["optimism"].tolist() == pytest.approx(np.mean(optimism, axis=0), abs=1e-5)
    limits = tables["coefficients"].query("method == 'extension' and term == 'age'")
    assert limits[["lower", "upper"]].iloc[0].tolist() == pytest.approx(
        np.quantile(ages, [0.025, 0.975]), abs=1e-6
    )


def test_nothing_depends_on_the_order_of_rows_even_with_equal_times():
    frame = stream(1500)
    frame["arrived"] = frame["arrived"].dt.to_period("M").dt.start_time
    shuffled = frame.sample(frac=1, random_state=1)

    first, second = (update(each, extend=EXTEND, bootstraps=5) for each in (frame, shuffled))

    assert first.model.to_bytes() == second.model.to_bytes()
    assert first.predictions.to_numpy().tolist() == second.predictions.to_numpy().tolist()
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)


def test_a_typed_equation_is_updated_as_the_shipped_one_is():
    typed = {"intercept": -4.766, "numeric": TMACS, "below_limit": {"troponin_t_ng_l": "half"}}

    found = update(stream(), None, equation=typed)

    assert coefficients(found.model) == pytest.approx(coefficients(update(stream()).model))


def test_a_typed_equation_takes_categories_and_counts_out_other_levels():
    frame = stream()
    typed = {"intercept": -3, "categorical": {"hospital": {"Northgate": 0, "RIVERSIDE": 0.5}}}

    found = update(frame, None, equation=typed)

    risks = found.predictions.groupby("cluster")["unchanged"].max()
    assert logit(risks).to_dict() == pytest.approx({"Northgate": -3, "Riverside": -2.5})
    assert found.tables["flow"]["removed"].sum() == (frame["hospital"] == "Westmoor").sum()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extend": {"numeric": "ami"}}, "ami is the outcome"),
        ({"extend": {"numeric": "Vomiting"}}, "in the model already"),
        ({"extend": {"categorical": "episode"}}, "no level of episode has 10 episodes"),
        ({"compare_from": "2030-01-01"}, "No episode is as late"),
        ({"learn_through": "2001-01-01"}, "No episode is as early"),
        ({"keep": "extension"}, "name its new predictors"),
        ({"bands": [0.2, 0.1]}, "higher than the last"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(sinepost.InputError, match=message):
        update(stream(), **settings)


@pytest.mark.parametrize("rows", [1, 2, 40])
@pytest.mark.parametrize("outcome", [0, 1, None])
def test_too_few_episodes_for_a_static_update_still_give_a_dynamic_one(rows, outcome):
    frame = stream()[:rows]

    found = update(frame if outcome is None else frame.assign(ami=outcome), bootstraps=5)

    assert list(found.models) == ["dynamic"]
    assert found.drift.empty
    assert found.tables["summary"]["static_waited"].item()


@pytest.mark.parametrize("fault", ["none", "separated", "aliased", "far"])
def test_the_bootstraps_quick_refit_agrees_with_the_guarded_one(fault):
    random = np.random.default_rng(1)
    x = np.full(300, 0.7) if fault == "aliased" else random.normal(size=300)
    events = (x > 0 if fault == "separated" else random.random(300) < expit(x)) * 1.0
    start = np.array([0, 40.0 if fault == "far" else 1.0])

    found = refit_nearby(np.vstack([np.ones(300), x]), events, np.ones(300), start)

    guarded = fit_logistic(x[:, None], events).coefficients
    assert found == pytest.approx(guarded, rel=1e-5, abs=1e-5)


def test_a_review_that_knows_of_under_ten_events_changes_no_risk():
    frame = stream(3000)
    early = frame["arrived"] < frame["arrived"].min() + pd.Timedelta(days=45)
    frame.loc[early, "ami"] = 0

    found = update(frame, compare_from=str(frame["arrived"].min().date()))

    risks = found.predictions
    half_a_year = risks["time"] < frame["arrived"].min() + pd.Timedelta(days=170)
    assert risks["dynamic"][half_a_year].tolist() == risks["unchanged"][half_a_year].tolist()
    assert (risks["dynamic"] != risks["unchanged"]).iloc[-1]
