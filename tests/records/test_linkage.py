import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from tables import table

from sinepost.errors import InputError
from sinepost.records.linkage_quality import linkage_gaps, linkage_rates, linked_against_unlinked

UK = ZoneInfo("Europe/London")
SHORT = {"id": "unique_epr_id", "who": "patient_id", "at": "incdate", "call": "incident_number"}
SHORT_ED = {"id": "AEKEY", "who": "STUDY_ID", "at": "ARRIVALDATE", "age": "ARRIVALAGE"}
SHORT_ED |= {"call": "AMBULANCE_INCIDENT_NUMBER"}


@pytest.fixture
def linked(study_of, stages):
    """Link tables with short names, in which a time alone is on 1 July."""

    def spelt(rows, names):
        rows = table(rows) if isinstance(rows, str) else rows
        return rows.replace(r"^(\d\d:\d\d)$", r"2019-07-01 \1", regex=True).rename(columns=names)

    def run(ambulance, emergency, **sections):
        found = stages(study_of(spelt(ambulance, SHORT), spelt(emergency, SHORT_ED), **sections))
        keys = found.read.records["key"].take(found.coded["record"])
        ids = found.read.attendances["record"].take(found.coded["attendance"])
        found.pairs = dict(zip(keys, ids, strict=True))
        return found

    return run


def test_the_arrival_is_over_0_and_under_6_hours_later_and_the_nearest_wins(linked):
    ambulance = """
        id | who | at
        a  | P   | 10:00
        b  | Q   | 10:00
        c  | R   | 10:00
        d  | S   | 10:00
        e  | S   | 11:00
    """
    emergency = """
        id | who | at
        1  | P   | 10:00
        2  | P   | 16:00
        3  | Q   | 15:59
        4  | R   | 12:00
        5  | R   | 11:00
        6  | S   | 12:00
    """

    found = linked(ambulance, emergency)

    assert found.pairs == {"b": "3", "c": "5", "e": "6"}
    assert found.removed == {
        "No attendance within 6 hours": 1,
        "The attendance is nearer to another record": 1,
        "No ambulance record": 3,
    }


@pytest.mark.parametrize("blank", ["", "NULL", "0", "unknown", "9999999999"])
def test_a_blank_id_links_to_nothing(linked, blank):
    ambulance = f"id | who | at \n a | A | 10:00 \n b | {blank} | 10:00 \n c | {blank} | 10:10"
    emergency = f"id | who | at \n 1 | A | 11:00 \n 2 | {blank} | 11:00 \n 3 | {blank} | 11:10"

    found = linked(ambulance, emergency)

    assert found.pairs == {"a": "1"}
    assert found.removed == {"No person id": 2, "The attendance has no person id": 2}


def test_only_those_conveyed_to_an_emergency_department_link(linked):
    ambulance = table("""
        id | who | poctransported | pocdepartment
        a  | P   | TRUE           | ED Self-handover/minors
        b  | Q   | 1              | A&amp;E
        c  | R   | True           |
        d  | S   | True           | Eden Ward
        e  | T   | False          |
        f  | U   |                | ED
    """).assign(at="10:00")

    found = linked(ambulance, ambulance[["id", "who"]].assign(at="11:00"))

    assert list(found.pairs) == ["a", "b", "c"]


def test_elapsed_time_is_right_when_the_clocks_change(linked):
    ambulance = """
        id | who | at
        a  | P   | 2019-10-27 01:50
        b  | Q   | 2019-10-26 23:00
        c  | R   | 2020-03-28 23:00
        d  | S   | 2019-10-27T00:10:00Z
        e  | T   | 2019-07-01T09:30:00Z
    """
    emergency = """
        id | who | at
        1  | P   | 2019-10-27 01:10
        2  | Q   | 2019-10-27 04:30
        3  | R   | 2020-03-29 05:30
        4  | S   | 2019-10-27 02:00
        5  | T   | 2019-07-01 11:00
    """

    found = linked(ambulance, emergency)

    assert found.links["gap_minutes"].fillna(-1).tolist() == [20, -1, 330, 110, 30]
    assert found.read.adjustments["count"].tolist() == [1, 1]  # each extract's 01:xx


def test_a_record_under_another_of_a_persons_ids_links(linked):
    ambulance = "id | who | at \n a | B | 10:00"
    emergency = "id | who | PSEUDO_HESID | at \n 1 | A | H | 11:00 \n 1 | B | H | 11:00"

    assert linked(ambulance, emergency).pairs == {"a": "1"}


def test_incident_numbers_link_on_the_right_day_and_never_by_a_guess(linked):
    ambulance = """
        id | call   | at               | pcrage | pocdestination
        a  | 0012-3 | 23:50            | 50     |
        b  | 7      | 10:00            | 30     |
        c  | 7      | 10:00            | 70     |
        d  | 8      | 10:00            | 40     |
        e  | 8      | 10:00            | 41     |
        f  | 9      | 10:00            | 40     | North
        g  | 9      | 10:00            | 40     | South
        h  | 123    | 2019-07-05 10:00 | 50     |
    """
    emergency = """
        id | who | call | at               | age | SITETRET
        1  | P   | 123  | 2019-07-02 00:30 | 50  | N1
        2  | Q   | 7    | 10:40            | 69  | N1
        3  | R   | 7    | 10:45            | 30  | N1
        4  | R   | 7    | 13:00            | 30  | S1
        5  | S   | 8    | 10:40            | 40  | N1
        6  | T   | 9    | 10:40            | 40  | S1
        7  | U   | 9    | 10:50            | 40  | N1
    """

    found = linked(
        ambulance, emergency, linkage={"by": "incident"}, hospitals={"north": "n1", "South": "S1"}
    )

    assert found.pairs == {"a": "1", "b": "3", "c": "2", "f": "7", "g": "6"}
    assert found.removed["Could not be matched to one attendance alone"] == 2


def test_by_incident_another_persons_attendance_is_not_taken(linked):
    ambulance = table("id | who | call \n a | P | 1 \n b | Q | 2 \n c | R | 3").assign(at="10:00")
    emergency = table("id | who | call \n 1 | P | 1 \n 2 | Q | 2 \n 3 | S | 3").assign(at="11:00")
    by_incident = {"linkage": {"by": "incident"}}
    other_pseudonyms = emergency.assign(who=["X", "Y", "Z"])

    assert list(linked(ambulance, emergency, **by_incident).pairs) == ["a", "b"]
    assert list(linked(ambulance, other_pseudonyms, **by_incident).pairs) == ["a", "b", "c"]


def test_a_link_table_is_held_to_one_to_one_and_follows_duplicates(linked, saved):
    ambulance = table("id \n a \n b \n c \n d").assign(at="10:00")
    emergency = table("id | who \n 1 | P \n 2 | P \n 3 | Q").assign(at="20:00")
    links = saved("""
        ambulance_record | emergency_record
        a                | 2
        a                | 2
        b                | 3
        c                | 3
        d                |
        z                | 1
    """)

    found = linked(ambulance, emergency, linkage={"by": "table", "table": {"file": links}})

    assert found.pairs == {"a": "1"}
    assert found.cohort.flow.query("source == 'link table'")["removed"].tolist() == [0, 1, 1, 3]


def test_ids_of_different_kinds_get_a_message(linked):
    with pytest.raises(InputError, match="same kind of id"):
        linked("id | who | at \n a | 007 | 10:00", "id | who | at \n 1 | 7 | 11:00")


def test_one_id_for_a_crowd_is_refused(linked):
    times = pd.date_range("2019-07-01 10:01", periods=300, freq="min").astype("str")

    with pytest.raises(InputError, match="missing_in"):
        linked("id | who | at \n a | X | 10:00", pd.DataFrame({"who": "X", "at": times}))


def test_the_evidence_counts_the_unlinked_under_the_hospital_that_the_crew_named(linked):
    ambulance = """
        id | who | at               | pcrage | pocdestination
        a  | P   | 10:00            | 20     | North General
        b  | Q   | 10:00            | 40     | NORTH GENERAL
        c  |     | 10:00            | 70     | North General
        d  |     | 2019-08-01 10:00 | 90     | South
    """
    found = linked(ambulance, "id | who | at \n 1 | P | 10:44 \n 2 | Q | 10:45")

    rates = linkage_rates(found.read.records, found.links)
    age = linked_against_unlinked(found.read.records, found.links).set_index("characteristic")

    assert rates[["hospital", "month", "conveyed", "linked"]].to_numpy().tolist() == [
        ["A1", "2019-07", 3, 2],
        ["south", "2019-08", 1, 0],
    ]
    assert linkage_gaps(found.links).to_numpy().tolist() == [[30, 45, 1], [45, 60, 1]]
    assert age.loc["age_years", "standardised_difference"] == (30 - 80) / 10


def readings(clock):
    return [clock.replace(tzinfo=UK, fold=fold).astimezone(UTC) for fold in (0, 1)]


def plain_links(records, attendances):
    first_seen = {}
    for visit in sorted(attendances, key=lambda visit: visit["id"]):
        first_seen.setdefault((visit["who"], visit["at"]), visit)
    wishes = []
    for record in records:
        offers = [
            (end - start, visit["at"], visit["id"])
            for visit in first_seen.values()
            if record["who"] and visit["who"] == record["who"]
            for start in readings(record["at"])
            for end in readings(visit["at"])
            if timedelta(0) < end - start < timedelta(hours=6)
        ]
        if offers:
            wishes.append((min(offers)[0], record["id"], min(offers)[2]))
    taken = {}
    for _, key, visit in sorted(wishes):
        taken.setdefault(visit, key)
    return {key: visit for visit, key in taken.items()}


def plain_contact(record, records):
    if not record["who"]:
        return -1
    now, day = readings(record["at"])[0], timedelta(hours=24)
    times = [readings(other["at"])[0] for other in records if other["who"] == record["who"]]
    if any(timedelta(0) < now - then < day for then in times):
        return 1
    return -1 if now - readings(min(other["at"] for other in records))[0] < day else 0


@pytest.mark.parametrize("seed", range(8))
def test_random_records_around_the_clock_change_link_as_a_plain_version_links_them(linked, seed):
    draw = random.Random(seed)

    def rows(count):
        people = [None, *(f"P{n}" for n in range(30))]
        steps = [draw.choice([draw.randrange(-300, 200), draw.randrange(24)]) for _ in range(count)]
        return [
            {
                "id": f"{n:03}1",
                "who": draw.choice(people),
                "at": datetime(2019, 10, 27) + timedelta(minutes=10 * step),
            }
            for n, step in enumerate(steps)
        ]

    records, attendances = rows(200), rows(200)
    expected = plain_links(records, attendances)

    found = linked(*(pd.DataFrame(draw.sample(side, 200)) for side in (records, attendances)))

    assert len(expected) > 30
    assert found.pairs == expected
    contacts = found.read.records["previous_contact"].fillna(-1).tolist()
    assert contacts == [plain_contact(record, records) for record in records]


def test_a_time_beside_the_date_serves_where_the_time_column_is_blank(linked):
    ambulance = "id | who | at \n a | P | 10:00 \n b | Q | 10:00 \n c | R | 00:00"
    emergency = """
        id | who | at         | ARRIVALTIME
        1  | P   | 10:30      |
        2  | Q   | 2019-07-01 | 1045
        3  | R   | 2019-07-01 |
    """

    found = linked(ambulance, emergency)

    assert found.pairs == {"a": "1", "b": "2"}
    assert found.removed["No arrival time"] == 1


def test_a_patient_admitted_on_any_copy_of_an_attendance_is_urgent(linked):
    ambulance = "id | who | at \n a | P | 10:00 \n b | Q | 10:00"
    emergency = table("""
        id | who | at    | AEATTENDDISP | TREAT2_01
        1  | P   | 11:00 | 03           | 22
        2  | P   | 11:00 | 01           |
        3  | Q   | 11:00 | 03           | 22
        4  | Q   | 11:00 | 99           |
    """)

    for rows in (emergency, emergency[::-1]):
        found = linked(ambulance, rows)
        assert found.pairs == {"a": "1", "b": "3"}
        assert found.coded["outcome"].tolist() == [0, 1]
        assert found.read.adjustments["count"].tolist() == [2]


@pytest.mark.parametrize("name", ["ED Resus", "A&amp;E", "Accident and Emergency", "Resus"])
def test_the_usual_names_of_the_emergency_department_link(linked, name):
    ambulance = f"id | who | at | pocdepartment \n a | P | 10:00 | {name} \n b | Q | 10:00 | Ward"

    assert linked(ambulance, "id | who | at \n 1 | P | 11:00 \n 2 | Q | 11:00").pairs == {"a": "1"}
