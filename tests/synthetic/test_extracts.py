"""The files, read as plain text. The pipeline plays no part in these tests."""

import re

import pandas as pd
import pytest

from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.attendances import CODES, ENDINGS
from sinepost.workflow.stages.synth import write_extracts


def written(folder, **changes):
    settings = Synthetic(**{"folder": folder, "records": 4_000, "variables": 40} | changes)
    write_extracts(settings)
    return {name: pd.concat(map(read, paths)) for name, paths in settings.tables().items()}


def read(path):
    separator = "|" if path.suffix == ".txt" else ","
    return pd.read_csv(path, sep=separator, dtype="str", keep_default_na=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """More than one block of patients."""
    return written(tmp_path_factory.mktemp("plain"), records=24_000)


def test_a_seed_gives_the_same_bytes_and_another_gives_other_patients(tmp_path):
    for name, seed in (("first", 5), ("again", 5), ("other", 6)):
        written(tmp_path / name, seed=seed, records=300, faults=True, variables=80)

    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert contents(tmp_path / "first") != contents(tmp_path / "other")


def test_only_the_listed_files_are_written_and_all_are_marked_synthetic(tmp_path):
    layout = {"ambulance_layout": "sections", "ed_layout": "sus", "ed_files": 3}
    (tmp_path / "ambulance.csv").write_text("real")

    written(tmp_path, records=100, **layout)

    listed = Synthetic(folder=tmp_path, **layout).files()
    assert set(tmp_path.iterdir()) == {*listed, tmp_path / "ambulance.csv"}
    assert all(path.name.startswith("synthetic_") for path in listed)
    assert (tmp_path / "ambulance.csv").read_text() == "real"


def test_layout_faults_and_width_leave_the_truth_as_it_was(tmp_path):
    changes = {"ambulance_layout": "sections", "ed_layout": "hes", "faults": True, "variables": 70}

    one, other = written(tmp_path / "one"), written(tmp_path / "other", **changes)

    pd.testing.assert_frame_equal(one["truth"], other["truth"])


def test_three_records_in_ten_can_be_linked_and_the_rest_fail_for_every_reason(plain):
    records = plain["ambulance"].merge(plain["truth"], left_on="unique_epr_id", right_on="key")
    linkable = records["linkable"] == "1"
    barriers = {
        "not conveyed": records["poctransported"] == "False",
        "not to an ED": records["pocdepartment"] == "Stroke Unit",
        "no person id": records["patient_id"] == "",
        "no time": records["incdate"] == "",
        "no attendance": records["attendance"] == "",
    }

    assert len(records) == records["key"].nunique() == 24_000
    assert 0.29 < linkable.mean() < 0.33
    for barrier, barred in barriers.items():
        assert barred.any(), barrier
        assert not (barred & linkable).any(), barrier
    assert {"W", "M", "Y"} == set(records["pcragetype"])


def test_the_night_the_clocks_go_back_has_an_arrival_that_seems_to_precede_its_call(plain):
    records = plain["ambulance"].merge(plain["truth"], left_on="unique_epr_id", right_on="key")
    links = records.merge(plain["ed"], left_on="attendance", right_on="RECORD_IDENTIFIER")
    backwards = links[links["incdate"] == "2019-10-27 01:50:00"]

    assert backwards[["ARRIVAL_TIME", "in_cohort"]].to_numpy().tolist() == [["01:10:00", "1"]]


def test_callers_also_walk_in(plain):
    ed = plain["ed"]
    walked_in = ed[~ed["RECORD_IDENTIFIER"].isin(plain["truth"]["attendance"])]
    callers = set(plain["ambulance"]["patient_id"]) - {""}

    assert ed["RECORD_IDENTIFIER"].is_unique
    assert set(walked_in["ARRIVAL_MODE"]) == {"1048071000000103"}
    assert 0.1 < walked_in["TOKEN_PERSON_ID"].isin(callers).mean() < 0.5


@pytest.mark.parametrize(
    ("changes", "signs"),
    [
        ({}, ["1900-01-01", r"\|86944007\|", r"\|0\|0?\|0\|"]),
        ({"ed_layout": "hes"}, ["1800-01-01", r"-\d\d\|\d\d\|", "0501N", "57 YY", r"\|null\|"]),
        ({"ed_layout": "ncdr"}, [r":00\.0000000", r"\d, \d", "NULL"]),
        (
            {"ambulance_layout": "sections"},
            [
                *("Jan  1 1753", r"Oct \d\d 2019  \d:\d\dPM", r"T\d\d:\d\d:00Z", r",\d\dY,"),
                *("&amp;", ",TRUE,", ",True,", "hosp\\. ", "ROYAL INFIRMARY", ",999,", ",n/a,"),
            ],
        ),
    ],
)
def test_faults_are_in_the_files(tmp_path, changes, signs):
    tables = written(tmp_path, faults=True, **changes)
    text = b"".join(contents(tmp_path).values()).decode()

    assert [sign for sign in signs if not re.search(sign, text)] == []
    assert tables["ambulance"].duplicated().any()
    assert tables["ed"].filter(regex="RECORD_IDENTIFIER|AEKEY|EC_Ident").duplicated().any()


def test_hes_codes_the_ages_of_infants(tmp_path):
    ages = written(tmp_path, ed_layout="hes")["ed"]["ARRIVALAGE"].astype(int)

    assert ages.between(7001, 7007).any()
    assert (ages.between(1, 104) | ages.between(7001, 7007)).all()


def test_column_names_are_those_of_real_extracts(tmp_path, shared):
    samples = shared / "nhs/samples"
    dars = (samples / "dars_ecds_header.txt").read_text().strip().split("|")
    hes = read(samples / "artificial_hes_ae_0708_truncated.csv")
    yas = read(samples / "yas_columns.csv")["column"].str.lower()

    tables = written(tmp_path, records=100, variables=500, ambulance_layout="sections")
    ambulance = {*tables["ambulance"], *tables["observations"], *tables["drugs"]}

    assert {name for name in ambulance - set(yas) if "extra_" not in name} == {"patient_id"}
    assert set(tables["ed"]) - set(dars) == {"RECORD_IDENTIFIER", "AMBULANCE_INCIDENT_NUMBER"}
    assert set(written(tmp_path, records=100, ed_layout="hes")["ed"]) <= set(hes)


@pytest.mark.parametrize("field", CODES)
@pytest.mark.parametrize(("coding", "tables"), [("snomed", "ecds"), ("cds", "cds")])
def test_codes_mean_what_the_national_lists_say(shared, field, coding, tables):
    groups = read(shared / f"nhs/codes/{tables}_{field}s.csv").set_index("code")["group"]
    meant = {"none": "none", "minor": "non_urgent", "major": "urgent", "mistyped": "unlisted"}

    found = CODES[field][coding].map(groups).fillna("unlisted")

    assert found.tolist() == CODES[field]["kind"].map(meant).tolist()


def test_only_non_urgent_patients_leave_by_a_non_urgent_route(shared):
    groups = read(shared / "nhs/codes/cds_disposal.csv").set_index("code")["group"]

    permitted = ENDINGS["cds"].map(groups) == "non_urgent"

    assert permitted.equals(ENDINGS["if_non_urgent"] > 0)
