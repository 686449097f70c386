import random

import pandas as pd
import pytest
from tables import table

import sinepost
from sinepost.errors import InputError
from sinepost.records.code_lists import load_code_lists
from sinepost.records.codes import is_snomed_id
from sinepost.records.outcome import code_outcomes
from sinepost.study.outcome import Outcome

AMBULANCE, WALKED, PATIENT_TRANSPORT = "1048031000000100", "1048071000000103", "1048021000000102"
TREATED, LEFT, LEFT_UNSEEN = "182992009", "1066321000000107", "1066301000000103"
STREAMED_TO_GP, STREAMED_TO_PHARMACY, DIED = "1077021000000100", "1077071000000101", "75004002"
HOME, WARD, TRANSFER, MORTUARY = "306689006", "306706006", "19712007", "305398007"
NO_TEST, URINALYSIS, X_RAY = "1088291000000101", "27171005", "168537006"
NO_TREATMENT, ADVICE, SUTURES = "183964008", "413334001", "18557009"
FRACTURE_CLINIC, GP = "301791000000104", "989501000000106"

FIRST_VISIT = {"department": "01", "category": "1"}
ECDS = FIRST_VISIT | {"arrival_mode": AMBULANCE, "status": TREATED, "destination": HOME}
ECDS |= {"follow_up": None, "investigations": NO_TEST, "treatments": ADVICE}
HES = FIRST_VISIT | {"arrival_mode": "1", "status": "03"}
HES |= {"investigations": "24", "treatments": "222"}


def coded(rows, **settings):
    return code_outcomes(pd.DataFrame(rows, dtype="str"), Outcome(**settings))


def answers(outcomes):
    return [{1: "yes", 0: "no"}.get(value, "unknown") for value in outcomes]


def answer(usual, changes, **settings):
    """Code one attendance, at a hospital that does submit its codes."""
    return answers(coded([usual | changes, usual], **settings).rows["outcome"])[0]


def test_each_row_of_a_mixed_file_is_coded_as_it_would_be_alone():
    hes = [HES | change for change in ({}, {"status": "01"}, {"investigations": "01"})] * 10
    ecds = [ECDS | change for change in ({}, {"destination": WARD}, {"destination": None})]

    mixed = coded(hes + ecds).rows

    assert answers(mixed["outcome"]) == ["yes", "no", "no"] * 10 + ["yes", "no", "unknown"]
    assert mixed.equals(pd.concat([coded(hes).rows, coded(ecds).rows], ignore_index=True))


def test_the_protocols_three_patients_are_yes_yes_no():
    patients = table("""
        AEDEPTTYPE | AEARRIVALMODE | AEATTENDCAT | INVEST2_01 | INVEST2_02 | TREAT2_01 | TREAT2_02 | AEATTENDDISP
        01         | 1             | 1           | 24         |            | 22        |           | 03
        01         | 1             | 1           | 06         | 21         | 30        | 57        | 03
        01         | 1             | 1           | 06         | 01         | 99        |           | 03
    """)  # noqa: E501

    found = sinepost.outcome(patients)

    assert found["non_urgent"].tolist() == [1, 1, 0]
    assert found["non_urgent_reason"][2] == "urgent investigation"


@pytest.mark.parametrize("preset", ["sinepost", "nhs_digital", "study"])
@pytest.mark.parametrize(
    ("usual", "changes"),
    [
        *((ECDS, {"destination": code}) for code in (WARD, TRANSFER, MORTUARY)),
        (ECDS, {"status": LEFT, "destination": WARD}),
        (ECDS, {"status": DIED}),
        (ECDS, {"category": "X"}),
        *((HES, {"status": code}) for code in ("01", "07", "10")),
    ],
)
def test_no_preset_calls_an_admitted_transferred_or_dead_patient_non_urgent(usual, changes, preset):
    assert answer(usual, {}, preset=preset) == "yes"
    assert answer(usual, changes, preset=preset) == "no"


@pytest.mark.parametrize(
    ("usual", "changes", "by_default", "settings", "then"),
    [
        (HES, {"investigations": None}, "yes", {"blanks": "unknown"}, "unknown"),
        (HES, {"investigations": None}, "yes", {"blanks": "urgent"}, "no"),
        (HES, {"investigations": None}, "yes", {"blanks": "none_unless_both"}, "yes"),
        (
            HES,
            {"investigations": None, "treatments": None},
            "yes",
            {"blanks": "none_unless_both"},
            "unknown",
        ),
        (ECDS, {"destination": WARD}, "no", {"destinations": "any"}, "yes"),
        (ECDS, {"destination": None}, "unknown", {"destinations": "not_admitted"}, "yes"),
        (ECDS, {"follow_up": FRACTURE_CLINIC}, "yes", {"follow_up": "gp_or_none"}, "no"),
        (ECDS, {"follow_up": GP}, "yes", {"follow_up": "gp_or_none"}, "yes"),
        (ECDS, {"status": LEFT_UNSEEN}, "no", {"left_early": "any"}, "yes"),
        (HES, {"status": "12", "investigations": "01"}, "no", {"leaving_suffices": True}, "yes"),
        (HES, {"status": "05"}, "no", {"referrals": "unknown"}, "unknown"),
        (HES, {"treatments": "22"}, "yes", {"preset": "nhs_digital"}, "no"),
        (HES, {"investigations": "06,21"}, "yes", {"several_codes": "urgent"}, "no"),
        (HES, {"department": "03"}, "unknown", {"departments": "any"}, "yes"),
        (ECDS, {"arrival_mode": WALKED}, "unknown", {"arrivals": "not_ambulance"}, "yes"),
        (
            ECDS,
            {"arrival_mode": PATIENT_TRANSPORT},
            "yes",
            {"arrivals": "emergency_ambulance"},
            "unknown",
        ),
        (ECDS, {"investigations": X_RAY}, "no", {"extra_investigations": X_RAY}, "yes"),
        (HES, {"treatments": "511"}, "no", {"extra_treatments": "51"}, "yes"),
        (HES, {"treatments": None}, "yes", {"preset": "study", "blanks": "urgent"}, "no"),
    ],
)
def test_each_point_of_disagreement_is_a_setting(usual, changes, by_default, settings, then):
    assert answer(usual, changes) == by_default
    assert answer(usual, changes, **settings) == then


def test_an_attendance_outside_the_definition_is_unknown_even_if_admitted():
    # Keeping only the admitted among them would select patients on their outcome.
    assert answer(HES, {"arrival_mode": "2", "status": "01"}) == "unknown"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"department": "1", "status": "3", "investigations": "6", "treatments": "7"}, "yes"),
        ({"treatments": "2211"}, "yes"),
        ({"treatments": "57 YY"}, "yes"),
        ({"treatments": "999"}, "yes"),
        ({"treatments": ".30"}, "yes"),
        ({"treatments": "511001"}, "no"),
        ({"investigations": "0501N"}, "no"),
        ({"investigations": "024"}, "no"),  # 02 with a suffix, not 24 with a zero
        ({"treatments": "24"}, "no"),  # tetanus, though investigation 24 is "none"
        ({"investigations": "99"}, "no"),  # "other", though treatment 99 is "none"
        ({"investigations": "CX"}, "unknown"),
        ({"investigations": "06 01"}, "unknown"),  # urinalysis with a suffix, or with an X-ray
        ({"treatments": "30/12"}, "unknown"),
        ({"treatments": "12 30"}, "no"),
    ],
)
def test_hes_codes_are_read_through_lost_zeros_and_local_suffixes(changes, expected):
    assert answer(HES, changes) == expected


def test_a_new_code_is_urgent_and_a_mistyped_one_is_unknown_and_both_are_counted():
    new, mistyped = "999003021000000104", "108829100000101"
    rows = [ECDS | {"investigations": code} for code in (new, mistyped, f"{mistyped}, {X_RAY}")]

    found = coded(rows)

    assert answers(found.rows["outcome"]) == ["no", "unknown", "no"]
    assert found.unknown_codes.to_numpy().tolist() == [
        ["investigations", mistyped, "malformed", 2],
        ["investigations", new, "unlisted", 1],
    ]


def test_the_check_digit_passes_every_listed_id_and_catches_every_slip_of_one_digit():
    lists = load_code_lists(Outcome())
    ids = {code for (coding, _), codes in lists.items() for code in codes if len(code) > 3}
    slips = {
        NO_TEST[:place] + digit + NO_TEST[place + 1 :]
        for place in range(len(NO_TEST))
        for digit in "0123456789"
    }

    assert len(ids) == 178
    assert all(map(is_snomed_id, ids))
    assert [code for code in slips if is_snomed_id(code)] == [NO_TEST]
    assert not any(map(is_snomed_id, ["86944007", "16830006", "1066321000000100"]))


def visits(site, month, count, **changes):
    return [HES | {"site": site, "time": f"2019-{month:02}-15"} | changes] * count


def coded_by_month(rows):
    frame = pd.DataFrame(rows, dtype="str").astype({"time": "datetime64[us]"})
    return code_outcomes(frame, Outcome())


def test_a_hospital_that_submitted_no_investigations_has_no_outcomes():
    silent = visits("A", 7, 9, investigations=None)
    silent += visits("A", 7, 1, investigations=None, status="01")
    other = visits("B", 7, 1, investigations=None) + visits("B", 7, 1)

    found = coded_by_month(silent + other)

    assert answers(found.rows["outcome"]) == ["unknown"] * 10 + ["yes"] * 2
    assert found.rows["rests_on_blank"].tolist() == [False] * 10 + [True, False]
    assert found.rows["reason"][0] == "hospital did not submit investigations"
    assert coded_by_month(silent).rows.equals(found.rows[:10])


@pytest.mark.parametrize(
    "changes", [{"destination": None}, {"status": None}, {"category": "9"}, {"treatments": "LOCAL"}]
)
def test_a_hospital_that_can_show_only_its_urgent_attendances_has_no_outcomes(changes):
    rows = [ECDS | changes, ECDS | changes | {"investigations": X_RAY}] * 5

    assert answers(coded(rows).rows["outcome"]) == ["unknown"] * 10


@pytest.mark.parametrize("preset", ["sinepost", "nhs_digital", "study"])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"investigations": None}, "unknown"),
        ({"destination": None}, "unknown"),
        ({"investigations": None, "treatments": None, "destination": WARD}, "no"),
        ({"investigations": X_RAY, "treatments": None}, "no"),
        ({"status": STREAMED_TO_GP, "destination": None}, "yes"),
    ],
)
def test_a_lone_attendance_is_unknown_only_if_it_rests_on_its_blank(changes, expected, preset):
    assert answers(coded([ECDS | changes], preset=preset).rows["outcome"]) == [expected]


@pytest.mark.parametrize("usual", [HES, ECDS])
def test_the_word_none_is_a_value_but_does_not_pass_for_submitting(usual):
    row = usual | {"investigations": "None", "treatments": "none"}

    assert answers(coded([row], blanks="urgent").rows["outcome"]) == ["yes"]
    assert answers(coded([row] * 10).rows["outcome"]) == ["unknown"] * 10


def test_labels_in_place_of_codes_are_refused():
    with pytest.raises(InputError, match="status in words"):
        coded([HES | {"status": "Discharged"}])


def test_treatments_are_found_in_whichever_of_their_two_forms_is_filled_in():
    patients = table("""
        AEDEPTTYPE | AEARRIVALMODE | AEATTENDCAT | INVEST2_01 | TREAT2_01 | TREAT3_01 | AEATTENDDISP
        01         | 1             | 1           | 24         | 12        |           | 03
        01         | 1             | 1           | 24         | 22        | 222       | 03
    """)

    assert sinepost.outcome(patients, preset="nhs_digital")["non_urgent"].tolist() == [0, 1]


def test_months_in_which_a_hospital_stopped_submitting_have_no_outcomes():
    rows = visits("A", 7, 20) + visits("A", 8, 1, treatments=None) + visits("A", 9, 20)
    rows += visits("A", 10, 6, treatments=None) + visits("A", 11, 6, treatments=None)

    found = coded_by_month(rows)

    assert answers(found.rows["outcome"]) == ["yes"] * 41 + ["unknown"] * 12
    assert found.unsubmitted["month"].tolist() == ["2019-10", "2019-11"]


def test_a_stray_code_or_a_minor_injuries_unit_does_not_pass_for_submitting():
    rows = visits("A", 7, 99, treatments=None) + visits("A", 7, 1)
    rows += visits("A", 7, 50, department="03")

    assert coded_by_month(rows).rows["outcome"].isna().all()


def test_a_code_list_overrides_the_shipped_one(saved):
    changes = saved(f"""
        coding | field          | code         | group
        ecds   | investigations | {X_RAY}      | non_urgent
        ECDS   | investigations | {URINALYSIS} | urgent
    """)

    assert answer(ECDS, {"investigations": X_RAY}, code_list=changes) == "yes"
    assert answer(ECDS, {"investigations": URINALYSIS}, code_list=changes) == "no"


def test_every_mistake_in_a_code_list_is_named(saved):
    changes = saved("""
        coding | field          | code             | group
        ecds   | investigations | 1088291000000100 | non_urgent
        hes    | treatments     | 21               | fine
        hes    | destination    | 21               | discharged
    """)

    with pytest.raises(InputError) as error:
        coded([HES], code_list=changes, extra_treatments="7")

    places = [problem.split(":")[0].split(", ")[-1] for problem in error.value.problems]
    assert places == ["row 2", "row 3", "row 4", "outcome.extra_treatments"]


def test_a_missing_column_names_the_setting_that_does_without_it():
    rows = [{name: code for name, code in ECDS.items() if name != "destination"}]

    with pytest.raises(InputError, match=r"set outcome\.destinations to 'any'"):
        coded(rows)
    assert answers(coded(rows, destinations="any").rows["outcome"]) == ["yes"]


def plain_ecds(row):
    if row["department"] != "01" or row["arrival_mode"] not in (AMBULANCE, PATIENT_TRANSPORT):
        return "unknown"
    status, destination = row["status"], row["destination"]
    if (
        row["category"] == "2"
        or status in (DIED, STREAMED_TO_PHARMACY, LEFT_UNSEEN)
        or destination not in (HOME, None)
        or set(row["investigations"]) - {NO_TEST, URINALYSIS}
        or set(row["treatments"]) - {NO_TREATMENT, ADVICE}
    ):
        return "no"
    if None in (status, row["category"]) or (status == TREATED and destination is None):
        return "unknown"
    return "yes"


def plain_study(row):
    """The study's own preparation, step by step, where later steps override earlier ones."""
    if row["department"] != "01":
        return "unknown"
    allowed = {"investigations": {"06", "21", "22", "24"}}
    allowed["treatments"] = {"07", "22", "30", "56", "57", "99"}
    tests = [
        {code[:2] for code in row[field]} <= codes if row[field] else None
        for field, codes in allowed.items()
    ]
    result = "unknown"
    if False in tests or row["status"] in ("01", "07"):
        result = "no"
    if tests == [True, True] and row["status"] in ("02", "03"):
        result = "yes"
    if row["status"] == "12":
        result = "yes"
    if row["category"] in ("2", "3"):
        result = "no"
    return "unknown" if row["category"] == "9" and result == "yes" else result


ECDS_CHOICES = {
    "department": ["01"] * 8 + ["03", None],
    "category": ["1"] * 8 + ["2", None],
    "arrival_mode": [AMBULANCE] * 7 + [PATIENT_TRANSPORT, WALKED, None],
    "status": [TREATED] * 5 + [LEFT, LEFT_UNSEEN, STREAMED_TO_GP, STREAMED_TO_PHARMACY, DIED, None],
    "destination": [HOME] * 5 + [WARD, TRANSFER, None, None],
    "investigations": [NO_TEST, URINALYSIS, URINALYSIS, X_RAY],
    "treatments": [NO_TREATMENT, ADVICE, ADVICE, SUTURES],
}
HES_CHOICES = {
    "department": ["01"] * 8 + ["03", "99"],
    "category": ["1"] * 7 + ["2", "3", "9"],
    "arrival_mode": ["1", "2", "9"],
    "status": ["02", "03", "03", "12", "01", "07", "04", "13", "99"],
    "investigations": ["06", "21", "22", "24", "01", "99"],
    "treatments": ["07", "22", "221", "30", "57", "99", "24", "031"],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("choices", "plain", "preset"),
    [(ECDS_CHOICES, plain_ecds, "sinepost"), (HES_CHOICES, plain_study, "study")],
)
def test_random_attendances_are_coded_as_a_plain_version_codes_them(choices, plain, preset, seed):
    draw = random.Random(seed)
    lists = ("investigations", "treatments")
    rows = [
        {field: draw.choice(codes) for field, codes in choices.items()}
        | {field: draw.choices(choices[field], k=draw.randrange(4)) for field in lists}
        for _ in range(3000)
    ]
    expected = [plain(row) for row in rows]

    found = coded(
        [row | {field: ", ".join(row[field]) or None for field in lists} for row in rows],
        preset=preset,
    )

    assert min(map(expected.count, ("yes", "no", "unknown"))) > 100
    assert answers(found.rows["outcome"]) == expected


def test_a_ward_in_snomed_beside_hes_codes_is_still_an_admission():
    attendances = table("""
        AEDEPTTYPE | AEATTENDCAT | AEARRIVALMODE | AEATTENDDISP | INVEST2_01 | TREAT2_01 | DISCHARGE_DESTINATION
        01         | 1           | 1             | 03           | 24         | 99        | 306706006
        01         | 1           | 1             | 03           | 24         | 99        | 306689006
    """)  # noqa: E501

    assert sinepost.outcome(attendances)["non_urgent"].tolist() == [0, 1]
