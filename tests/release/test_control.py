import re

import numpy as np
import pandas as pd
import pytest
from planted import SIZES, controlled, planted, private_tables
from predictions import awkward

from sinepost.records.adjustments import Adjustments
from sinepost.release.control import RULES, control
from sinepost.study.release import Release


@pytest.fixture(scope="module")
def private():
    return private_tables(planted(), pool=True)


@pytest.fixture(scope="module")
def released(private):
    return controlled(private).tables


def text_of(tables):
    return "".join(table.to_csv() for table in tables.values()).casefold()


def assert_counts_are_rounded(tables):
    for name, table in tables.items():
        counts = table[[c for c in RULES[name].counts if c in table and c != "required"]]
        values = counts.to_numpy(float, na_value=0)
        assert ((values == 0) | ((values >= 10) & (values % 5 == 0))).all(), name


def test_every_count_is_zero_or_large_and_rounded(private, released):
    assert set(released) == set(private)
    assert_counts_are_rounded(released)


def test_rates_follow_the_rounded_counts(released):
    for name, rate, count, total in [
        ("describe/clusters", "share", "events", "n"),
        ("describe/missingness", "share", "missing", "n"),
        ("evaluate/calibration", "observed", "events", "n"),
        ("evaluate/performance", "oe", "events", "expected"),
    ]:
        table = released[name].dropna(subset=count)
        assert list(table[rate]) == pytest.approx(list(table[count] / table[total]), abs=1e-4)
    at = released["evaluate/thresholds"]
    wrong = at["false_positives"] / (at["false_positives"] + at["true_positives"])
    assert list(at["false_discovery_rate"]) == pytest.approx(list(wrong), abs=1e-6)


def test_what_is_large_survives_nearly_unchanged(private, released):
    before, after = (t["evaluate/performance"].set_index("cluster") for t in (private, released))
    roc = released["evaluate/roc"].query("cluster.isna()")
    exact = private["evaluate/roc"].query("cluster.isna()")

    assert after["hidden"].to_dict() == {name: name in ("EPWORTH", "FILEY") for name in SIZES}
    assert after["c"][:4].to_list() == pytest.approx(before["c"][:4].to_list(), abs=0.0005)
    areas = [-np.trapezoid(t["true_positive_rate"], t["false_positive_rate"]) for t in (roc, exact)]
    assert areas[0] == pytest.approx(areas[1], abs=0.005)


def test_a_small_hospital_shows_no_measure_and_no_reason(released):
    row = released["evaluate/performance"].set_index("cluster").loc["FILEY"]

    assert row.dropna().to_dict() == {"note": "hidden", "hidden": True}


def test_a_table_or_column_without_a_rule_stays_inside(private):
    table = private["evaluate/performance"].assign(nhs_number="MARKER")
    found = controlled(private | {"evaluate/performance": table, "evaluate/new": table})

    assert "marker" not in text_of(found.tables)
    assert found.withheld == {"evaluate/new": "no rule allows it to leave"}


def test_rare_names_leave_in_no_table_or_setting(private):
    step = private["cohort/flow"].replace({"age is under 18": "complaint is not fall or Leprosy"})
    variables = ["pulse", "drug_antivenom"]
    tables = private | {
        "cohort/flow": step,
        "model/variables": pd.DataFrame({"variable": variables, "share": 0.5}),
        "fit/variables": pd.DataFrame({"held_out": "ASHBY", "variable": variables}),
    }
    account = {
        "labels": {"drug_antivenom": "Snake"},
        "notes": ["It used drug_antivenom."],
        "analyses": {"include": {"values": ["Leprosy"]}},
    }
    found = controlled(tables, account)

    for name in ("leprosy", "antivenom", "snake"):
        assert name in text_of(tables) + str(account).lower()
        assert name not in text_of(found.tables) + str(found.account).lower()
    assert list(found.tables["model/variables"]["variable"]) == ["pulse"]


def test_a_dose_that_few_were_given_is_not_named():
    frame = planted()
    frame["antivenom_mg"] = frame["drug_antivenom"] * frame.index

    assert "antivenom" not in text_of(controlled(private_tables(frame, ["antivenom_mg"])).tables)


def test_a_rare_item_of_a_list_is_not_named():
    frame = planted()
    items = np.where(frame.index % 2, "a;b", "a")
    frame["history"] = pd.Series(np.where(frame.index < 5, "b;kuru", items), dtype="str")
    private = private_tables(frame, ["history"])

    assert "kuru" in text_of(private)
    assert "kuru" not in text_of(controlled(private).tables)


def test_pseudonyms_replace_every_name_and_hide_their_order(private):
    frame = planted()
    frame["taken_to"] = np.roll(frame["cluster"].str.lower() + " infirmary", 40)
    frame["region"] = np.where(frame["cluster"] < "C", "north", "south")
    tables = private_tables(
        frame.astype({"taken_to": "category", "region": "category"}), ["taken_to", "region"]
    )
    found = controlled(tables, {"title": "Visits to Ashby and BRIGG"}, pseudonyms=True)
    key = found.pseudonyms.set_index("cluster")["pseudonym"]
    text = text_of(found.tables) + str(found.account).casefold()

    assert [name for name in [*SIZES, "north"] if name.casefold() in text] == []
    assert found.account["title"] == f"Visits to {key['ASHBY']} and {key['BRIGG']}"
    sizes = found.tables["evaluate/performance"].set_index("cluster")["n"]
    assert list(sizes.index) == [f"Anon {n}" for n in range(1, 7)]
    assert sizes[key["ASHBY"]] == 1500
    other = control(tables, {}, Release(pseudonyms=True), b"another").pseudonyms
    assert list(other["cluster"]) != list(key.index)


def test_a_name_is_found_however_it_is_typed_and_its_case_moves_no_pseudonym():
    def released(name):
        tables = private_tables(planted(sizes={name: 300, "Brigg": 300, "Filey": 300}), ["pulse"])
        found = controlled(tables, {"title": "At ST. JAMES’S, not Brigghouse"}, pseudonyms=True)
        return found.account["title"], list(found.pseudonyms["cluster"].str.lower())

    title, order = released("St James's")

    assert title == f"At Anon {1 + order.index(max(order))}, not Brigghouse"
    assert released("ST JAMES'S") == (title, order)


def test_the_users_own_words_name_no_rare_level_or_tiny_hospital():
    tables = private_tables(planted(sizes=SIZES | {"Rose Cottage": 2}))
    analyses = ["without Leprosy", "without rose cottage"]
    tables["compare/sets"] = pd.DataFrame({"predictors": analyses, "variable": "pulse"})
    account = {
        "title": "Falls, cuts and leprosy at Ashby",
        "labels": {"pulse": "Pulse (Rose Cottage's monitor)"},
        "analyses": {"compare": {"sets": dict.fromkeys(analyses, "pulse")}},
    }
    found = controlled(tables, account)

    assert not re.search("leprosy|cottage", text_of(found.tables) + str(found.account).lower())
    assert re.fullmatch(r"Falls, cuts and \[withheld \w+] at Ashby", found.account["title"])
    assert [*found.account["analyses"]["compare"]["sets"]] == [
        *found.tables["compare/sets"]["predictors"]
    ]


def test_a_hospital_of_a_few_patients_is_never_named():
    found = controlled(private_tables(planted(sizes=SIZES | {"J SMITH HOME": 2})))

    assert "smith" not in text_of(found.tables)
    assert len(found.tables["evaluate/performance"]) == 7


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_a_hospital_called_unknown_leaves_that_word_alone(pseudonyms):
    tables = controlled(
        private_tables(planted(sizes=SIZES | {"UNKNOWN": 2})), pseudonyms=pseudonyms
    ).tables

    assert "Outcome unknown" in set(tables["cohort/flow"]["step"])


def test_record_tables_merge_hide_and_leave_out_a_stray_destination(private):
    links = {
        "hospital": [*SIZES, "12 ACACIA AVE"],
        "conveyed": [2000] * 6 + [2],
        "linked": [1603] * 6 + [1],
    }
    gaps = {
        "from_minutes": [0, 15, 30, 345],
        "to_minutes": [15, 30, 45, 360],
        "links": [2, 40, 91, 1],
    }
    reasons = {"outcome": [0, 0, 0, 1], "reason": [*"abcd"], "attendances": [3, 900, 60, 20]}
    given = {"link/rates": links, "link/gaps": gaps, "outcome/by_reason": reasons}
    tables = controlled(
        private | {name: pd.DataFrame(table) for name, table in given.items()}
    ).tables

    assert tables["link/rates"][["hospital", "linked"]].to_numpy().tolist() == [
        [name, 1605] for name in list(SIZES)[:4]
    ]
    assert tables["link/gaps"].to_numpy().tolist() == [[0, 30, 40], [30, 360, 90]]
    assert tables["outcome/by_reason"]["hidden"].to_list() == [True, False, True, False]


@pytest.mark.parametrize(("blank_already", "shown"), [(0, [30]), (3, []), (20, [30])])
def test_blanks_less_the_values_that_were_blanked_give_no_small_count(blank_already, shown):
    frame = planted()
    frame["Temp"] = np.where(frame.index < 30 + blank_already, np.nan, frame.index % 40)
    frame["K"] = frame["drug_antivenom"]
    noted = Adjustments("cohort")
    for name in ("Temp", "K"):
        noted.note_outside(name, (0, 45), 30)
    tables = private_tables(frame, ["Temp", "K"]) | {"cohort/adjustments": noted.table()}
    released = controlled(tables).tables["cohort/adjustments"]

    assert list(released["column"]) == ["temp"]
    assert list(released["count"].dropna()) == shown


@pytest.mark.parametrize(("respelt", "shown"), [(0, []), (42, [40])])
def test_a_cohort_with_nothing_blanked_releases_its_adjustments(private, respelt, shown):
    noted = Adjustments("cohort")
    noted.note("Hospital", "another spelling", respelt)
    released = controlled(private | {"cohort/adjustments": noted.table()}).tables

    assert list(released["cohort/adjustments"]["count"]) == shown


def test_a_few_patients_without_a_risk_cannot_be_counted_from_the_cohorts_size():
    frame = planted()
    found = controlled(private_tables(frame.assign(risk=frame["risk"].mask(frame.index < 3))))

    assert {"describe/clusters", "describe/characteristics"} <= set(found.withheld)
    assert found.tables["evaluate/flow"]["remaining"].isna().to_list() == [True, False]
    assert pd.isna(found.tables["cohort/flow"]["remaining"].iloc[-1])


def test_opensafely_sums_rounded_counts_and_hides_a_hospital_with_no_events():
    frame = planted()
    private = private_tables(frame.assign(outcome=frame["outcome"] * (frame["cluster"] != "FILEY")))
    hes, strict = (controlled(private, profile=name).tables for name in ("HES", "OpenSAFELY"))
    events = [t["evaluate/performance"].set_index("cluster")["events"] for t in (hes, strict)]
    levels = strict["describe/characteristics"].dropna(subset="n")

    assert events[0]["FILEY"] == 0
    assert pd.isna(events[1]["FILEY"])
    assert (levels["n"] == levels["events"] + levels["non_events"]).all()


def test_a_table_over_the_profiles_limit_stays_inside(private):
    long = pd.DataFrame({"held_out": "ASHBY", "variable": ["pulse"] * 5001})

    assert (
        "5,000 rows"
        in controlled(private | {"fit/variables": long}, profile="opensafely").withheld[
            "fit/variables"
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_studies_release_no_small_count(seed):
    rows = awkward(seed)
    frame = planted()[: len(rows)].assign(**rows)
    frame = frame.drop(columns=["threshold"] * (seed % 2))
    frame["complaint"] = frame["complaint"].cat.remove_unused_categories()
    profile = "opensafely" if seed % 3 == 0 else "hes"

    assert_counts_are_rounded(controlled(private_tables(frame, pool=True), profile=profile).tables)


def test_pseudonyms_leave_no_hospital_to_be_known_by_its_postcodes():
    frame = planted()
    frame["district"] = pd.Categorical(np.roll(pd.factorize(frame["cluster"])[0], 40).astype(str))
    private = private_tables(frame, ["district", "pulse"])
    named, renamed = (
        set(controlled(private, pseudonyms=on).tables["describe/by_cluster"]["variable"])
        for on in (False, True)
    )

    assert named - renamed == {"district"}


def test_wards_do_not_add_up_to_a_hidden_hospital():
    frame = planted()
    frame["ward"] = pd.Categorical(frame["cluster"] + np.where(frame.index % 2, " east", " west"))
    table = controlled(private_tables(frame, ["ward", "pulse"])).tables["describe/characteristics"]

    assert set(table["variable"]) == {"complaint", "pulse"}


def test_no_summary_comes_close_to_one_patients_value():
    frame = planted()
    frame["troponin"] = frame["pulse"].mask(frame.index == 9, 50_000)
    few = frame.groupby("outcome").cumcount() < np.where(frame["outcome"], 9, 200)
    frame["lactate"] = (frame.index / 100).where(few)
    table = controlled(private_tables(frame, ["troponin", "lactate"])).tables
    troponin, lactate = (
        table["describe/characteristics"].query("kind == 'number'").set_index("variable").loc[name]
        for name in ("troponin", "lactate")
    )

    assert troponin.filter(regex="^(mean|sd)").isna().all()
    assert troponin["median"] == 85
    assert lactate[["q1_events", "median_events", "q3_events"]].isna().all()
    assert lactate[["mean_events", "median_non_events"]].notna().all()


def test_a_rare_level_is_not_named_by_the_settings_that_group_it(private):
    points = {"groups": {"complaint": {"Skin": ["rash", "lepro*"]}}, "unit": 0.2}

    assert "lepro" not in str(controlled(private, {"analyses": {"points": points}}).account)
