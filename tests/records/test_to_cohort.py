import random

import pandas as pd
import pytest
from tables import table

import sinepost
from sinepost.errors import InputError
from sinepost.records import further_columns
from sinepost.records.ingest import ingest
from sinepost.records.linked_outcomes import outcomes_by_hospital
from sinepost.study.loading import load_study
from sinepost.workflow import fingerprint


def arrivals(ambulance, **columns):
    later = pd.to_datetime(ambulance["incdate"]) + pd.Timedelta(hours=1)
    return pd.DataFrame({"STUDY_ID": ambulance["patient_id"], "ARRIVALDATE": later, **columns})


def test_the_cohort_is_adults_within_the_dates_whose_outcome_is_known(study_of, stages):
    ambulance = table("""
        unique_epr_id | patient_id | incdate          | pcrage
        a             | P          | 2019-06-30 23:50 | 50
        b             | P          | 2019-07-01 09:00 | 50
        c             | Q          | 2019-07-31 23:50 | 18
        d             | R          | 2019-08-01 00:00 | 50
        e             | S          | 2019-07-10 10:00 | 17
        f             | T          | 2019-07-10 10:00 |
        g             | U          | 2019-07-10 10:00 |
        h             | V          | 2019-07-10 10:00 | 50
    """)
    emergency = arrivals(
        ambulance, ARRIVALAGE=[None] * 6 + ["60", None], AEATTENDDISP=["03"] * 7 + ["99"]
    )
    dates = {"first_date": "2019-07-01", "last_date": "2019-07-31"}

    found = stages(study_of(ambulance, emergency, eligibility=dates))

    assert found.cohort.rows["key"].tolist() == ["b", "c", "g"]
    assert found.removed == {
        "Age not known": 1,
        "Under 18": 1,
        "Outside the study's dates": 2,
        "Outcome not known: discharge status not known": 1,
        "Its ambulance record was excluded": 5,
    }
    # b's earlier call counts though it is excluded; g's age at the hospital is no predictor.
    assert found.cohort.predictors.fillna(-1).to_numpy().tolist() == [[50, 1], [18, 0], [-1, 0]]


def test_the_cluster_is_the_departments_site_or_else_the_one_the_crew_named(study_of, stages):
    ambulance = table("""
        unique_epr_id | patient_id | pocdestination
        a             | P          | North
        b             | Q          | North
        c             | R          | Elsewhere
    """).assign(incdate="2019-07-01 10:00")
    emergency = arrivals(ambulance, SITETRET=["S1", None, None], PROCODE3="RXF")

    found = stages(study_of(ambulance, emergency, hospitals={"North": "N1"}))

    assert found.cohort.rows["cluster"].tolist() == ["S1", "N1"]
    assert found.removed["Hospital not known"] == 1


def test_each_extract_keeps_its_own_column_of_sex(study_of, stages):
    ambulance = table("unique_epr_id | patient_id | incdate | sex \n a | P | 2019-07-01 10:00 | F")
    study = study_of(ambulance, arrivals(ambulance, SEX="2"), predictors={"categorical": "sex"})

    found = stages(study)

    assert found.cohort.predictors["sex"].tolist() == ["f"]
    assert found.read.attendances["sex"].tolist() == ["2"]


def test_outcomes_that_rest_on_blanks_are_counted_by_hospital(study_of, stages):
    ids = list("abcd")
    ambulance = pd.DataFrame(
        {"unique_epr_id": ids, "patient_id": ids, "incdate": "2019-07-01 10:00"}
    )
    emergency = arrivals(ambulance, AEATTENDDISP="03", INVEST2_01=["24", None, None, "01"])

    [row] = outcomes_by_hospital(stages(study_of(ambulance, emergency)).coded).itertuples()

    assert (row.non_urgent, row.rests_on_blank) == (3, 2)
    assert (row.share, row.share_without_blanks) == (3 / 4, 1 / 2)


def test_a_link_table_needs_no_time_of_day_and_the_other_methods_do(study_of, stages, saved):
    ambulance = table("unique_epr_id | patient_id \n a | P \n b | P").assign(incdate="2019-07-01")
    emergency = table("AEKEY | AEATTENDDISP \n 1 | 01 \n 2 | 03")
    emergency = emergency.assign(STUDY_ID="P", ARRIVALDATE="2019-07-01")
    pairs = saved("ambulance_record | emergency_record \n a | 2 \n b | 1")
    by_table, age = {"by": "table", "table": {"file": pairs}}, {"numeric": "age_years"}

    found = stages(study_of(ambulance, emergency, linkage=by_table, predictors=age))

    assert found.cohort.rows["outcome"].tolist() == [1, 0]
    assert found.links["gap_minutes"].isna().all()
    with pytest.raises(InputError, match=r"(?s)time_of_day.*arrival_time"):
        stages(study_of(ambulance, emergency, predictors=age))
    with pytest.raises(InputError, match="previous_contact_24h cannot be made from dates alone"):
        stages(study_of(ambulance, emergency, linkage=by_table))


def test_an_age_of_90_plus_is_90_in_either_extract(study_of, stages):
    ambulance = table("unique_epr_id | patient_id | pcrage \n a | P | 90+ \n b | Q |")
    ambulance = ambulance.assign(incdate="2019-07-01 10:00")

    found = stages(study_of(ambulance, arrivals(ambulance, ARRIVALAGE="90+")))

    assert found.cohort.predictors["age_years"].fillna(-1).tolist() == [90, -1]
    assert found.read.attendances["age_years"].tolist() == [90, 90]


def test_a_declared_range_holds_for_extracts_too(study_of, stages):
    ambulance = table(
        "unique_epr_id | patient_id | lactate \n a | P | 2 \n b | Q | 3 \n c | R | 99"
    )
    ambulance = ambulance.assign(incdate="2019-07-01 10:00")
    settings = {
        "predictors": {"numeric": "lactate"},
        "variables": {"Lactate": {"possible": [0, 30]}},
    }

    cohort = stages(study_of(ambulance, arrivals(ambulance), **settings)).cohort

    assert cohort.predictors["lactate"].fillna(-1).tolist() == [2, 3, -1]


def test_grouping_by_age_sex_or_ethnicity_reads_no_extract_again(study_of, stages, monkeypatch):
    ambulance = table("""
        unique_epr_id | patient_id | pcrage | pcrgender | PcrEthnicityText
        b             | P          | 71     | F         | Irish
        a             | Q          | 30     | M         |
    """).assign(incdate="2019-07-01 10:00")
    study = study_of(ambulance, arrivals(ambulance), predictors={"numeric": "previous_contact_24h"})
    cohort = stages(study).cohort
    further = further_columns.FurtherColumns(
        study.extracts, study.predictors, cohort.rows, cohort.predictors, cohort.background
    )
    monkeypatch.delattr(further_columns, "read_ambulance")

    read = further.read(
        {"age_years": "number", "pcrgender": "category", "pcrethnicitytext": "category"}
    )

    assert read.astype(object).fillna("").to_numpy().tolist() == [[30, "m", ""], [71, "f", "irish"]]


def test_the_problems_of_both_extracts_come_together(study_of):
    study = study_of(
        "unique_epr_id | incdate \n a | soon",
        "STUDY_ID | ARRIVALDATE | SITETRET \n P | 2019-07-01 10:00 |",
        predictors={"numeric": ["pulse", "AEATTENDDISP"]},
    )

    with pytest.raises(InputError) as error:
        ingest(study.extracts, study.predictors)

    words = ["columns.site", "'pulse'", "emergency department's record", "'incdate'"]
    assert all(word in said for word, said in zip(words, error.value.problems, strict=True))


@pytest.mark.parametrize("empty", ["ambulance", "emergency"])
def test_an_extract_with_no_rows_gets_a_message(study_of, stages, empty):
    ambulance = table("unique_epr_id | patient_id | incdate \n a | P | 2019-07-01 10:00")
    extracts = {"ambulance": ambulance, "emergency": arrivals(ambulance)}

    with pytest.raises(InputError):
        stages(study_of(**extracts | {empty: extracts[empty][:0]}))


@pytest.mark.parametrize(("seed", "layout"), [(1, "dars"), (2, "hes"), (3, "sus")])
def test_every_row_is_in_the_cohort_or_counted_out_in_any_order(tmp_path, stages, seed, layout):
    faulty = {"ambulance_layout": "sections", "ed_layout": layout, "faults": True}
    study = load_study(sinepost.synth(tmp_path, records=1500, variables=40, seed=seed, **faulty))
    found = stages(study)

    lines = {}
    for path in study.extracts.files():
        header, *rows = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join([header, *random.Random(seed).sample(rows, len(rows))]))
        lines[path] = len(rows)
    shuffled = stages(study)

    assert len(found.cohort.rows) > 300
    for source, steps in found.cohort.flow.groupby("source"):
        [path] = getattr(study.extracts, source).file
        assert lines[path] - steps["removed"].sum() == len(found.cohort.rows)
        assert (lines[path] - steps["removed"].cumsum()).equals(steps["remaining"])
    for stage in ("read", "cohort"):
        for name, frame in vars(getattr(found, stage)).items():
            again = getattr(getattr(shuffled, stage), name)
            pd.testing.assert_frame_equal(pd.DataFrame(again), pd.DataFrame(frame))


@pytest.mark.parametrize(
    ("module", "first_to_rerun"),
    [
        ("study.extracts", "ingest"),
        ("records.matching", "link"),
        ("study.linkage", "link"),
        ("records.code_lists", "outcome"),
        ("study.outcome", "outcome"),
        ("study.eligibility", "linked_cohort"),
    ],
)
def test_no_stage_depends_on_a_later_stages_code(module, first_to_rerun):
    users = [
        stage
        for stage in ("ingest", "link", "outcome", "linked_cohort")
        if f"sinepost.{module}" in fingerprint._reachable(f"sinepost.workflow.stages.{stage}")
    ]

    assert users[0] == first_to_rerun
