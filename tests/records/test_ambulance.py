import pandas as pd
import pytest
from tables import table

from sinepost.errors import InputError
from sinepost.records.ambulance import read_ambulance
from sinepost.records.vital_signs import well_known
from sinepost.study.ambulance_layouts import KNOWN, Layout
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import Predictors


@pytest.fixture
def read(saved):
    """Read a table in which `id` is the record's, and a time alone is on 1 July."""

    def epcr(text):
        rows = table(text) if isinstance(text, str) else text
        rows = rows.replace(r"^(\d\d:\d\d)$", r"2019-07-01 \1", regex=True)
        return rows.rename(columns={"id": "unique_epr_id"})

    def run(text, numeric=(), categorical=(), children=(), **settings):
        rows = epcr(text)
        rows = rows if "incdate" in rows else rows.assign(incdate="2019-07-01 09:00")
        children = [{"file": saved(epcr(child))} for child in children]
        extract = AmbulanceExtract(file=saved(rows), children=children, **settings)
        predictors = Predictors(numeric=numeric, categorical=categorical)
        return read_ambulance(extract, predictors, ["ACUITY", "chief_complaint"])

    return run


def values(found):
    predictors = found.predictors.astype(object)
    return predictors.where(predictors.notna(), None).to_dict("list")


def adjusted(found):
    return {(row.column, row.reason): row.count for row in found.adjustments.itertuples()}


OBSERVATIONS = """
    id | obsObserationType | obsTimeCompletedUser | obsPulseManual | obsMentalCapInDoubtStatus
    a  | Subsequent        | 09:40                | 70             |
    a  | Subsequent        | 09:30                | 80             |
    a  | MentalCapacity    | 09:25                |                | 1
    a  | Primary           | 09:20                | 90             |
    b  | Primary           | 09:20                |                |
    b  | Subsequent        | 09:30                | 60             |
    c  | Subsequent        | 1753-01-01 09:10     | 65             |
    c  | Subsequent        | 09:30                | 55             |
"""


def test_the_first_and_next_sets_are_the_same_from_many_rows_or_a_child_table(read):
    names = ["obspulse*", "obsmentalcapindoubtstatus"]
    expected = {
        "obsmentalcapindoubtstatus": [1, None, None],
        "obspulsemanual": [90, None, 55],
        "obspulsemanual_next": [80, 60, 65],
    }

    assert values(read(OBSERVATIONS, names)) == expected
    assert values(read(table(OBSERVATIONS)[::-1], names)) == expected
    assert values(read("id \n c \n a \n b", names, children=[OBSERVATIONS])) == expected


def test_observations_in_no_known_order_are_refused(read):
    with pytest.raises(InputError, match="which came first"):
        read("id | obsresprate \n a | 12 \n a | 20", "obsresprate")


def test_each_item_is_an_indicator_from_whichever_table_has_it(read):
    main = "id | idadrugname \n a | Oxygen \n a | OXYGEN \n b | \n c |"
    drugs = "id | idaDrugName \n a | Aspirin \n c | oxygen \n z | Morphine"

    found = read(main, categorical="idadrugname", children=[drugs])

    assert values(found) == {"idadrugname=aspirin": [1, 0, 0], "idadrugname=oxygen": [1, 0, 1]}
    assert found.adjustments["count"].tolist() == [1]  # the row of no record


def test_what_happened_after_leaving_the_scene_is_left_out(read):
    rows = """
        id | incdcaleftscene | incarrivedestination | idadrugname | idastarttime | obsresprate | obstimecompleteduser
        a  | 09:30           | 09:50                | Aspirin     | 09:30        | 12          | 09:10
        a  | 09:30           | 09:50                | Morphine    | 09:31        | 30          | 09:40
        b  |                 | 09:50                | Morphine    | 09:55        | 30          | 09:55
    """  # noqa: E501
    mobility = """
        id | mobtype                  | mobitemused
        a  | MobilityToAmbulance      | SelfMobile
        a  | MobilityAmbToDestination | Stretcher
    """

    found = read(rows, "obs*", ["idadrugname", "mobitemused"], children=[mobility])

    assert values(found) == {
        "idadrugname=aspirin": [1, 0],
        "mobitemused=selfmobile": [1, 0],
        "obsresprate": [12, None],
        "obsresprate_next": [None, None],
    }
    assert sorted(adjusted(found).values()) == [1, 2, 2]


def test_rows_that_differ_lose_nothing_and_are_counted(read):
    rows = """
        id | obelead | ivasize
        a  | 3Lead   | 3
        a  | 12Lead  | 4
        a  |         | 2
        b  | 3Lead   |
        b  |         |
    """

    found = read(rows, "ivasize", "obelead")

    assert values(found) == {"ivasize": [4, None], "obelead": ["12lead + 3lead", "3lead"]}
    assert list(adjusted(found).values()) == [1, 1]


def test_every_row_is_a_record_or_counted_out(read):
    rows = """
        id | patient_id | pcrage
        a  | P          | 20
        a  |            | 20
           | Q          | 30
        b  | R          | 40
        b  | S          | 40
        c  | T          | 50
    """

    found = read(rows, "age_years")

    assert values(found) == {"age_years": [20, 50]}
    assert found.flow["removed"].tolist() == [0, 1, 2, 1]


def test_ages_are_years_whatever_their_unit(read):
    rows = """
        id | pcrage   | pcragetype
        a  | 80       | Y
        b  | 18       | M
        c  | 26       | w
        d  | 80Y      |
        e  | UnknownY |
        f  | 219      | Y
        g  |          | Y
    """

    found = read(rows, "pcrage")

    assert found.predictors["pcrage"].fillna(-1).round(1).tolist() == pytest.approx(
        [80, 1.5, 0.5, 80, -1, -1, -1]
    )
    assert adjusted(found) == {("pcrage", "outside 0 to 120, so blanked"): 1}


def test_text_in_place_of_an_age_is_located_not_blanked(read):
    with pytest.raises(InputError, match="row 3, column 'pcrage'"):
        read("id | pcrage \n a | 80 \n b | Female", "age_years")


def test_implausible_values_are_blanked_and_counted(read):
    rows = """
        id | obspulsemanual | obsbpsystolic | obsbpdiastolic | obsresprate
        a  | 220            | 120           | 80             | 60
        b  | 221            | 80            | 120            | 61
    """

    found = read(
        rows, ["obspulsemanual", "obsbpdiastolic", "obsresprate"], ranges={"ObsRespRate": [0, 60]}
    )

    assert values(found) == {
        "obsbpdiastolic": [80, None],
        "obspulsemanual": [220, None],
        "obsresprate": [60, None],
    }
    assert adjusted(found) == {
        ("obsbpdiastolic", "above obsbpsystolic, so blanked"): 1,
        ("obspulsemanual", "outside 5 to 220, so blanked"): 1,
        ("obsresprate", "outside 0 to 60, so blanked"): 1,
    }


def test_a_misspelt_guard_is_refused(read):
    with pytest.raises(InputError, match="after_decision names 'triag'"):
        read("id | triage \n a | 1", "*", after_decision="triag")


def test_previous_contact_goes_by_elapsed_time_and_by_every_record(read):
    rows = """
        id | patient_id | incdate          | poctransported
        a  | P          | 2019-10-25 08:00 | 0
        b  | P          | 2019-10-25 09:00 | 1
        c  | P          | 2019-10-26 09:00 | 1
        d  | Q          | 2019-10-26 12:00 | 1
        e  | Q          | 2019-10-27 11:30 | 1
        f  |            | 2019-10-27 12:00 | 1
           | R          | 2019-10-27 12:00 | 1
        g  | R          | 2019-10-27 13:00 | 1
        h  | 0          | 2019-10-27 13:00 | 1
    """

    [contact] = values(read(rows, "previous_contact_24h")).values()

    # a: the first day. c: exactly 24 hours. e: 24.5 hours, as the clocks went back.
    assert contact == [None, 1, 0, 0, 0, None, 1, None]


BARRED = ["patient_id", "incident_number", "pocdestination", "pocdepartment", "poctransported"]
BARRED += ["pochandoverecg", "pocprealertsbar", "DISCHARGE_STATUS", "INVEST2_01", "non_urgent"]
WITH_BARRED = pd.DataFrame([dict.fromkeys(["id", "pocendcode", "pcrgender", *BARRED], "1")])


def test_what_is_known_only_later_is_refused_by_name(read):
    names = [*BARRED, "ACUITY", "incdate", "pochandover*"]

    with pytest.raises(InputError) as error:
        read(WITH_BARRED, categorical=names)

    assert [problem.split("'")[1] for problem in error.value.problems] == names
    assert all("Remove it" in problem for problem in error.value.problems)


def test_no_pattern_picks_up_what_is_known_only_later(read):
    found = read(WITH_BARRED, categorical="*")

    assert list(found.predictors) == ["pcrgender", "pocendcode", "previous_contact_24h"]


def test_a_column_that_both_extracts_have_is_used_only_if_named_in_full(read):
    rows = "id | Chief_Complaint | complaint_group \n a | fall | injury"

    assert list(read(rows, categorical="*complaint*").predictors) == ["complaint_group"]
    assert list(read(rows, categorical="chief_complaint").predictors) == ["chief_complaint"]


def test_no_pattern_picks_up_an_id_a_time_or_the_journey_among_the_real_columns(read, shared):
    known = pd.read_csv(shared / "nhs/samples/yas_columns.csv")
    columns = known["column"][known["table"] == "tbl_YAS_EPR"]
    rows = pd.DataFrame({"id": ["a"], **dict.fromkeys(columns)}).assign(incdate="09:00")

    chosen = set(read(rows, categorical="*").predictors)

    assert {"pocendcode", "obspulsemanual_next", "initialpresentation", "age_years"} < chosen
    words = ("time", "date", "poc", "hand", "dest", "scene", "_id", "callsign", "dob", "referral")
    assert {name for name in chosen if any(word in name for word in words)} == {
        "icpcatheterfirsttime",
        "icpcatheterfirsttimesize",
        "pocendcode",
    }


def test_a_service_is_added_by_its_layout_alone(saved, monkeypatch):
    other = Layout(
        roles={"record": ["case"], "time": ["called"], "age": ["years"], "left_scene": ["left"]},
        after_decision=["fate_*"],
        ids_and_times=["drug_at"],
        items=["drug"],
        timed_by={"drug": "drug_at"},
        ranges={"beats": (5, 220)},
        vital_signs={"beats": "pulse"},
    )
    joined = KNOWN.joined(other)
    for name, own in vars(joined).items():
        monkeypatch.setitem(vars(KNOWN), name, own)
    rows = table("""
        case | years | beats | drug     | drug_at | fate_code
        a    | 44    | 400   | aspirin  | 09:10   | 1
        a    | 44    | 400   | morphine | 09:50   | 1
        b    | 71    | 80    |          |         | 2
    """)
    rows = rows.assign(called="2019-07-01 09:00", left="2019-07-01 09:30")
    extract = AmbulanceExtract(file=saved(rows.assign(drug_at="2019-07-01 " + rows["drug_at"])))

    found = read_ambulance(extract, Predictors(numeric=["age_years", "beats"], categorical="*"))

    made = found.predictors.drop(columns="previous_contact_24h").fillna(-1).to_dict("list")
    assert made == {"age_years": [44, 71], "beats": [-1, 80], "drug=aspirin": [True, False]}
    assert well_known("beats")[:3] == ("Pulse", "beats/min", (5, 220))


def test_other_services_columns_are_read_through_a_mapping(saved):
    rows = """
        Case | Day        | Clock | Years | Handed over | Triage
        a    | 2019-07-01 | 0930  | 44    | yes         | red
    """
    columns = {"record": "case", "time": "day", "time_of_day": "clock", "age": "years"}
    extract = AmbulanceExtract(file=saved(rows), columns=columns, after_decision="handed*")

    found = read_ambulance(extract, Predictors(numeric="age_years", categorical="*"))

    assert found.records["time"].tolist() == [pd.Timestamp("2019-07-01 09:30")]
    assert list(found.predictors) == ["age_years", "previous_contact_24h", "triage"]


@pytest.mark.parametrize(("units", "years"), [("YY", [80, 18]), ("YM", [80, 1.5])])
def test_the_unit_y_is_not_taken_for_yes(read, units, years):
    rows = f"id | pcrage | pcragetype \n a | 80 | {units[0]} \n b | 18 | {units[1]}"

    assert values(read(rows, "age_years")) == {"age_years": years}


def test_a_value_is_left_out_if_any_reading_of_the_times_puts_it_on_the_journey(read):
    rows = """
        id | incdcaleftscene         | obstimecompleteduser    | obsresprate
        a  | 2019-10-27 01:20        | 2019-10-27 01:40        | 11
        b  | 2019-10-27 01:40        | 2019-10-27 01:20        | 12
        c  | 2019-10-27 01:20        | 2019-10-27 00:55        | 13
        d  | 2019-10-27 02:05        | 2019-10-27 01:55        | 14
        e  | 2019-10-27 01:10 +00:00 | 2019-10-27 01:50 +01:00 | 15
        f  | 09:20                   | 09:30                   | 16
        f  | 09:40                   | 09:30                   | 16
    """

    assert values(read(rows, "obsresprate")) == {"obsresprate": [None, None, 13, 14, 15, None]}


def test_a_next_set_in_columns_of_its_own_is_judged_by_its_own_time(read):
    rows = """
        id | incdcaleftscene | obstimecompleteduser | obstimecompleteduser_next | obsgcse_next
        a  | 09:30           | 09:10                | 09:20                     | 4
        b  | 09:30           | 09:10                | 09:40                     | 3
    """

    assert values(read(rows, "obsgcse_next")) == {"obsgcse_next": [4, None]}


def test_timed_values_with_no_time_of_leaving_are_counted_or_refused(read):
    rows = "id | obsgcse | obstimecompleteduser | drug | at \n a | 4 | 09:10 | x | 09:10"

    assert adjusted(read(rows, "obsgcse")) == {
        ("obstimecompleteduser", "no time of leaving the scene, so kept"): 1
    }
    with pytest.raises(InputError, match=r"columns\.left_scene"):
        read(rows, categorical="drug", timed_by={"drug": "at"})


def test_a_pattern_passes_over_what_dispatch_records_after_the_scene(read):
    dispatch = """
        id | ChiefComplaint | TimeLeftScene | TimeAtDest | TimeClear | HospitalAttended
        a  | Fall           | 09:30         | 09:50      | 10:20     | Northfield
    """

    found = read("id \n a", categorical="*", children=[dispatch])

    assert set(found.predictors) == {"chiefcomplaint", "previous_contact_24h"}


def test_a_crew_cannot_have_left_before_the_call(read):
    rows = """
        id | incdate          | incdcaleftscene  | obstimecompleteduser | obsresprate
        a  | 2019-10-27 01:50 | 2019-10-27 01:20 | 2019-10-27 01:10     | 11
    """

    assert values(read(rows, "obsresprate")) == {"obsresprate": [11]}


def test_rows_that_differ_in_age_are_counted(read):
    found = read("id | pcrage \n a | 5 \n a | 50", "age_years")

    assert adjusted(found) == {("age_years", "rows differ, so the highest was taken"): 1}
