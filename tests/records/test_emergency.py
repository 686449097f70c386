import pandas as pd
import pytest
from tables import table

from sinepost.errors import InputError
from sinepost.records.emergency import read_emergency
from sinepost.records.emergency_layouts import LAYOUTS, recognise
from sinepost.records.emergency_table import open_emergency
from sinepost.study.extracts import EmergencyExtract

X_RAY, URINALYSIS, NO_TEST = "168537006", "27171005", "1088291000000101"
USUAL = {"SITE": "a1", "DISCHARGE_STATUS": "182992009", "TREATMENT_CODE_1": "183964008"}
USUAL |= {"ARRIVAL_DATE": "2019-07-01", "ARRIVAL_TIME": "10:00:00", "INVESTIGATION_CODE_1": NO_TEST}


def read(**settings):
    extract = EmergencyExtract(**settings)
    return read_emergency(open_emergency(extract), extract)


def dars(text, without=()):
    rows = table(text)
    return rows.assign(**{n: v for n, v in USUAL.items() if n not in [*rows, *without]})


def investigations(found):
    lists = found.attendances.set_index("record")["investigations"].fillna("")
    return {record: set(text.replace(",", " ").split()) for record, text in lists.items()}


def test_codes_are_the_same_in_all_four_shapes(saved):
    expected = {"1": {X_RAY, NO_TEST}, "2": set(), "3": {URINALYSIS}}
    main = saved(dars("EC_Ident \n 1 \n 2 \n 3", without=["INVESTIGATION_CODE_1"]))
    numbered = f"""
        EC_Ident | investigation_code_10 | INVESTIGATION_CODE_1 | INVESTIGATION_DATE_1
        1        | {X_RAY}               | {NO_TEST}            | 2019-07-01
        2        |                       | NULL                 |
        3        | {URINALYSIS}          |                      | 2019-07-01
    """
    listed = f"""
        EC_Ident | Der_EC_Investigation_All
        1        | {X_RAY}, {NO_TEST}
        2        |
        3        | {URINALYSIS}
    """
    wide = f"""
        EC_Ident | EC_Investigation_01 | EC_Investigation_02
        3        | {URINALYSIS}        |
        1        | {X_RAY}             | {NO_TEST}
    """
    long = f"""
        PRIMARYKEY_ID | SNOMED_ID | code
        1             | 1         | {X_RAY}
        3             | 1         | {URINALYSIS}
        1             | 2         | {NO_TEST}
        9             | 1         | {X_RAY}
    """

    found = [
        read(file=saved(dars(numbered))),
        read(file=saved(dars(listed, without=["INVESTIGATION_CODE_1"]))),
        read(file=main, investigations={"file": saved(wide)}),
        read(file=main, investigations={"file": saved(long)}),
    ]

    assert [investigations(shape) for shape in found] == [expected] * 4
    assert found[3].adjustments[["reason", "count"]].to_numpy().tolist() == [
        ["child rows of no attendance, so left out", 1]
    ]


def test_a_child_table_of_other_ids_is_refused_not_read_as_no_investigations(saved):
    child = saved(f"EC_Ident | code \n 9 | {X_RAY}")

    with pytest.raises(InputError, match="belong together"):
        read(file=saved(dars("EC_Ident \n 1")), investigations={"file": child})


def test_hes_times_ages_and_placeholder_dates(saved):
    rows = table("""
        AEKEY | ARRIVALDATE | ARRIVALTIME | ARRIVALAGE
        1     | 2019-07-01  | 34          | 7003.0
        2     | 2019-07-01  | 2359        | 28.0
        3     | 1800-01-01  | 0000        | 999.0
    """).assign(SITETRET="a1", AEATTENDDISP="03", INVEST2_01="24", TREAT2_01="99")

    found = read(file=saved(rows)).attendances

    assert found["time"].astype("str").fillna("").str[11:16].tolist() == ["00:34", "23:59", ""]
    assert found["age_years"].fillna(-1).tolist() == [0, 28, -1]
    assert set(found["site"]) == {"a1"}


def test_any_other_layout_is_read_through_a_mapping(saved):
    rows = table("""
        id | unit | came             | left | edinvest_01 | edinvest_02 | edtreat_01
        1  | A1   | 2019-07-01 10:00 | 03   | 06          | 21          | 99
    """)
    columns = {"record": "id", "site": "Unit", "arrival": "came", "status": "left"}
    columns |= {"investigations": "edinvest_#", "treatments": "edtreat_#"}

    assert investigations(read(file=saved(rows), columns=columns)) == {"1": {"06", "21"}}


def test_the_trust_can_stand_in_for_the_site(saved):
    found = read(file=saved(dars("PROVIDER_CODE \n RXF")), columns={"site": "provider_code"})

    assert found.attendances["site"].tolist() == ["RXF"]


def test_the_most_complete_copy_of_an_attendance_is_kept_whatever_the_order(saved):
    rows = dars(f"""
        EC_Ident | STUDY_ID | ARRIVAL_TIME | INVESTIGATION_CODE_2 | Der_Dupe_Flag
        1        | P        | 10:00:00     |                      | 0
        2        | P        | 10:00:30     | {X_RAY}              | 0
        2        | P        | 10:00:30     | {X_RAY}              | 0
        3        | P        | 10:00:00     | {X_RAY}              | 1
        4        | P        | 10:01:00     |                      | 0
        5        |          | 10:00:00     |                      | 0
        6        |          | 10:00:00     |                      | 0
    """)

    found, backwards = read(file=saved(rows)), read(file=[saved(rows[:2:-1]), saved(rows[2::-1])])

    assert found.attendances["record"].tolist() == ["5", "6", "2", "4"]
    assert found.flow["removed"].tolist() == [0, 1, 2]
    assert found.record_ids.query("attendance == 2")["record"].tolist() == ["1", "2", "3"]
    assert backwards.attendances.equals(found.attendances)


def test_ids_that_share_a_lasting_id_or_an_attendance_are_one_person(saved):
    rows = dars("""
        RECORD_IDENTIFIER | STUDY_ID | TOKEN_PERSON_ID | ARRIVAL_TIME
        1                 | C        | T               | 09:00:00
        2                 | B        | T               | 10:00:00
        2                 | A        |                 | 10:00:00
        3                 | D        | 0               | 11:00:00
        4                 | E        | 0               | 12:00:00
    """)

    found = read(file=saved(rows))

    assert found.aliases.to_dict() == {"B": "A", "C": "A"}
    assert found.attendances["person"].tolist() == ["A", "A", "D", "E"]


def test_hospitals_that_number_their_own_rows_are_not_mixed_up(saved):
    main = saved(dars("EC_Ident | STUDY_ID | SITE \n 1 | P | A1 \n 1 | Q | B1"))

    assert read(file=main).attendances["person"].tolist() == ["P", "Q"]
    with pytest.raises(InputError, match="one record id at several sites"):
        read(file=main, investigations={"file": saved(f"EC_Ident | code \n 1 | {X_RAY}")})


@pytest.mark.parametrize("damaged", ["1088291000000100", "1.08829E+15", f"{X_RAY},1.08829E+15"])
def test_a_code_damaged_by_a_spreadsheet_stops_the_run_and_is_not_quoted(saved, damaged):
    rows = dars(f"STUDY_ID | INVESTIGATION_CODE_2 \n P | 1048031000000100 \n Q | {damaged}")

    with pytest.raises(InputError) as error:
        read(file=saved(rows))

    [problem] = error.value.problems
    assert "row 3" in problem
    assert "INVESTIGATION_CODE_2" in problem
    assert damaged not in problem


def test_codes_formatted_as_numbers_are_refused_not_read_as_lists(saved):
    with pytest.raises(InputError, match="groups of three"):
        read(file=saved(dars("DISCHARGE_STATUS \n 182,992,009")))


def test_every_problem_is_reported_at_once(saved):
    rows = dars("AGE_AT_ARRIVAL \n forty", without=["SITE", "DISCHARGE_STATUS"])

    with pytest.raises(InputError) as error:
        read(file=saved(rows))

    site, status, age = error.value.problems
    assert "extracts.emergency.columns.site" in site
    assert "extracts.emergency.columns.status" in status
    assert "AGE_AT_ARRIVAL" in age


def test_with_dates_alone_two_attendances_in_a_day_are_not_duplicates(saved):
    rows = dars("STUDY_ID \n P \n P", without=["ARRIVAL_TIME"]).assign(RECORD_IDENTIFIER=["1", "2"])

    assert len(read(file=saved(rows)).attendances) == 2


def test_a_layout_is_added_by_its_names_alone(saved, monkeypatch):
    names = {"site": "Place", "arrival": "Came", "status": "Went", "treatments": "Did"}
    layout = {role: [name] for role, name in names.items()} | {"investigations": ["Test_#"]}
    monkeypatch.setitem(LAYOUTS, "another", layout)
    rows = """
        Place | Came             | Went | Test_1 | Test_2 | Did
        A1    | 2019-07-01 10:00 | 03   | 06     | 21     | 99
    """

    [found] = read(file=saved(rows)).attendances.itertuples()

    assert (found.site, found.status, found.investigations) == ("A1", "03", "06,21")


def test_the_real_dars_header_needs_no_mapping(shared, tmp_path):
    header = (shared / "nhs/samples/dars_ecds_header.txt").read_text().strip().split("|")
    coded = {name: X_RAY for name in header if name.startswith(("INVESTIGATION", "TREATMENT"))}
    row = dict.fromkeys(header, "1") | USUAL | coded | {"TOKEN_PERSON_ID": "T"}
    pd.DataFrame([row]).to_csv(tmp_path / "ecds.txt", sep="|", index=False)

    [found] = read(file=tmp_path / "ecds.txt").attendances.to_dict("records")

    assert recognise(open_emergency(EmergencyExtract(file=tmp_path / "ecds.txt"))) == "DARS ECDS"
    assert found["investigations"] == found["treatments"] == ",".join([X_RAY] * 12)
    assert (found["person"], found["time"]) == ("T", pd.Timestamp("2019-07-01 10:00"))
    assert {"department", "category", "arrival_mode", "destination", "follow_up"} < found.keys()
