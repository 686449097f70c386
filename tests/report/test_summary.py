"""The top of the page says what is true of the risks, and warns of nothing else."""

import re

import numpy as np
import pandas as pd
import pytest
from predictions import simulated
from reports import block, changed, concerns, sources_for, words

CAPPED = {"decision": {"cap": 0.05}}


@pytest.fixture(scope="module")
def true_risks():
    return simulated([4000] * 8)


@pytest.fixture(scope="module")
def sound(true_risks):
    return sources_for(true_risks)


def test_true_risks_raise_no_concern(sound):
    assert concerns(sound) == ""


@pytest.mark.parametrize(
    ("truth", "warning"),
    [
        ({"shift": 0.6}, "Risks are too low on average"),
        ({"shift": -0.6}, "Risks are too high on average"),
        ({"slope": 0.6}, "risks are too extreme"),
        ({"slope": 1.5}, "risks are too close to the average"),
        ({"slope": 0}, "not shown to be better than chance"),
        ({"slope": 0.4}, "only weakly"),
        ({"shift_sd": 0.4}, "may not carry over"),
    ],
)
def test_each_way_of_being_wrong_is_named(truth, warning):
    assert warning in concerns(sources_for(simulated([2000] * 6, **truth)))


def test_a_small_study_is_told_so():
    found = concerns(sources_for(simulated([100] * 4), parameters=50))
    assert "too small for its 50 candidate parameters" in found
    assert re.search(r"Only \d\d of the tested records had the rarer outcome", found)
    assert "Most of the 4 hospitals had under 100" in found


def test_only_an_optimistic_result_is_labelled_so(sound):
    assert "optimistic" not in words(sound)
    assert concerns(changed(sound, optimistic=True)).startswith("These results are optimistic")


def test_a_model_that_fits_only_its_training_records_is_told_so(sound):
    apparent = sound.tables["model/apparent"].assign(c=0.95)
    assert "much better (C 0.950)" in concerns(changed(sound, {"model/apparent": apparent}))


def test_a_group_that_is_served_worse_is_named_and_the_other_is_not():
    women, men = simulated([1500] * 4, 2, slope=0.5, shift=-1.8), simulated([1500] * 4)
    found = concerns(sources_for(pd.concat([women.assign(sex="female"), men.assign(sex="male")])))
    assert "less well in some groups: sex “female”" in found
    assert "too high in some groups: sex “female”" in found
    assert "“male”" not in found
    assert "may be chance" not in found


@pytest.mark.parametrize(("others", "doubted"), [(1, False), (30, True)])
def test_one_odd_group_among_many_is_said_to_be_perhaps_chance(sound, others, doubted):
    groups = sound.tables["evaluate/groups"].iloc[[0] * (others + 1)].reset_index(drop=True)
    groups = groups.assign(level=groups.index.astype("str"), oe=1.0, oe_lower=0.9, oe_upper=1.1)
    # 2.6 standard errors on the log scale: P is 0.009.
    groups.loc[0, ["oe", "oe_lower", "oe_upper"]] = [1.5, 1.105, 2.04]
    found = concerns(changed(sound, {"evaluate/groups": groups}))

    assert "too low in some groups: sex “0” (O:E 1.50" in found
    assert ("may be chance among 31 groups" in found) == doubted


@pytest.mark.parametrize(("share", "exceeded"), [(0.05, False), (0.1, True)])
def test_the_cap_is_judged_on_those_who_could_suffer_the_error(true_risks, share, exceeded):
    risk, is_event = true_risks["risk"], true_risks["outcome"] == 1
    threshold = risk[~is_event].quantile(1 - share)
    sources = sources_for(true_risks.assign(threshold=threshold), **CAPPED)

    said = re.search(
        r"flagged among patients without the outcome was ([\d.]+)%.*?"
        r"without the outcome among those flagged was ([\d.]+)%",
        words(sources),
    )

    wrong_flags = np.mean(~is_event[risk >= threshold])
    assert [*map(float, said.groups())] == pytest.approx([100 * share, 100 * wrong_flags], abs=0.2)
    assert ("The cap of 5% was exceeded" in concerns(sources)) == exceeded


def test_a_cap_on_missed_events_is_judged_on_them(true_risks):
    threshold = true_risks["risk"][true_risks["outcome"] == 1].quantile(0.2)
    decision = {"cap": 0.05, "danger": "false_negative"}
    sources = sources_for(
        true_risks.assign(threshold=threshold), decision=decision, events="who died"
    )
    assert re.search(
        r"exceeded: the share missed among patients who died was (19|20)", concerns(sources)
    )


def test_an_existing_models_own_threshold_is_judged_by_both_errors(true_risks):
    sources = sources_for(true_risks.assign(threshold=0.05), model="external")
    missed = np.mean(true_risks["risk"][true_risks["outcome"] == 1] < 0.05)
    said = re.search(r"missed among patients with the outcome was ([\d.]+)%", words(sources))
    assert float(said[1]) == pytest.approx(100 * missed, abs=0.2)
    assert concerns(sources) == ""


def test_poor_linkage_and_a_doubtful_outcome_are_warned_of(sound):
    def with_extracts(linked, difference, on_blanks):
        compared = {"linked_n": 900, "linked_mean": 60, "unlinked_n": 100, "unlinked_mean": 50}
        outcomes = {"linked": 900, "non_urgent": 100, "urgent": 790, "unknown": 10, "share": 0.1}
        rows = {
            "link/rates": {"hospital": "A", "conveyed": 1000, "linked": linked},
            "link/linked_against_unlinked": {
                "characteristic": "age_years",
                "standardised_difference": difference,
                **compared,
            },
            "outcome/by_hospital": {
                "cluster": "A",
                "rests_on_blank": on_blanks,
                "share_without_blanks": 0.1,
                **outcomes,
            },
        }
        return concerns(changed(sound, {name: pd.DataFrame([row]) for name, row in rows.items()}))

    assert with_extracts(950, 0.05, 5) == ""
    found = with_extracts(600, -0.3, 40)
    assert "Only 60% of conveyed patients were linked" in found
    assert "differ in age in years" in found
    assert "40% of non-urgent attendances are so only because a blank" in found


def test_pooled_oe_is_not_passed_off_as_a_count_of_all_events():
    small = simulated([400] * 4, shift=1.2)
    predictions = pd.concat([small, simulated([20_000]).assign(cluster="large")])
    said = re.search(r"Averaged over hospitals, [^.]* were (\d+)", words(sources_for(predictions)))
    assert int(said[1]) > 150 * predictions["outcome"].sum() / predictions["risk"].sum()


def test_nothing_is_promised_about_a_new_hospital_from_two():
    said = words(sources_for(simulated([800] * 2)))
    assert "pooled in two stages" in said
    assert "This study cannot say" in said


@pytest.mark.parametrize(("hold_out", "test_set"), [("hospital", "random"), ("time", "latest")])
def test_a_test_set_is_not_passed_off_as_held_out_hospitals(hold_out, test_set):
    sources = sources_for(simulated([2000]), folds={"hold_out": hold_out})
    said = words(sources)
    assert re.search(rf"The test set was (a|the) {test_set}", said)
    assert "No hospital was held out" in concerns(sources)
    assert not re.search(
        r"held out in turn|each hospital in turn|[Pp]ooled|prediction interval|whole hospitals",
        said,
    )


@pytest.mark.parametrize("hold_out", ["random", "time"])
def test_a_test_sets_results_by_hospital_say_nothing_of_a_new_one(sound, hold_out):
    split = changed(sound, folds={"hold_out": hold_out})
    claims = r"in turn after|held out in turn|prediction interval|New (large )?hospital|, expect"

    assert re.search(claims, words(sound))
    assert not re.search(claims, words(split))
    assert "No hospital was held out" in concerns(split)
    assert "Performance in each hospital" in words(split)


def test_an_existing_model_is_not_said_to_be_fitted_or_held_out(sound):
    own = ("fit", "model", "eliminate", "narrow", "missingness", "describe/sample_size")
    absent = {name: pd.DataFrame() for name in sound.tables if name.startswith(own)}
    said = words(changed(sound, absent, model="external"))
    assert "nothing was fitted" in said
    assert not re.search(r"held.out|Apparent|final model|training records", said)


def test_the_study_names_its_own_outcome_and_clusters(sound):
    said = words(changed(sound, cluster="region", events="who died", non_events="who lived"))
    assert "in one region, one who died and one who lived" in said
    assert not re.search("hospital|avoidable", said, re.IGNORECASE)


@pytest.mark.parametrize("here_is_protocol", [False, True])
def test_optimism_is_protocol_less_nested_whichever_study_shows_it(sound, here_is_protocol):
    pooled = sound.tables["pool/pooled"]
    other = pooled.assign(
        estimate=pooled["estimate"] + (-0.04 if here_is_protocol else 0.04),
        study_method="nested" if here_is_protocol else "protocol",
        optimistic=not here_is_protocol,
    )
    both = changed(sound, {"beside/pooled": other}, optimistic=here_is_protocol)
    assert block(both, "optimism").columns["Optimism"][0] == "0.040"


def test_hospitals_held_out_in_groups_are_said_to_be():
    said = words(sources_for(simulated([150] * 22), folds={"max_hold_outs": 21}))

    assert "held out a few at a time, in up to 21 groups" in said
    assert "were held out in groups, not singly" in said
    assert not re.search("held out in turn|in turn after", said)
