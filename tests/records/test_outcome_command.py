import pandas as pd
import pytest
from tables import table
from typer.testing import CliRunner

import sinepost
from sinepost.cli.main import app
from sinepost.errors import InputError

EXTRACT = """
    note | AEDEPTTYPE | AEATTENDCAT | AEARRIVALMODE | AEATTENDDISP | INVEST2_01 | TREAT2_01
    007  | 01         | 1           | 1             | 01           | 01         | 12
    NA   | 01         | 1           | 1             | 03           |            | 22
    NA   | 01         | 1           | 1             | 03           |            | 22
    None | 03         | 1           | 1             | 03           | 24         | 99
"""


def as_text(path):
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def command(*arguments):
    result = CliRunner().invoke(app, ["outcome", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_table_comes_back_unchanged_and_in_order_with_two_more_columns(saved, tmp_path):
    extract, out = saved(EXTRACT), tmp_path / "coded.csv"

    said = command(extract, "--out", out)

    assert as_text(out).iloc[:, :-2].equals(as_text(extract))
    assert as_text(out)["non_urgent"].tolist() == ["0", "1", "1", ""]
    assert "2 non-urgent, 1 urgent, 1 unknown" in said
    assert "not a type 1 department: 1" in said


def test_settings_and_columns_can_be_given_as_messages_spell_them(saved, tmp_path):
    extract = saved(table(EXTRACT).rename(columns={"AEATTENDDISP": "how it ended"}))
    out = tmp_path / "coded.csv"
    changes = ["extracts.emergency.columns.status=how it ended", "outcome.departments=any"]

    command(extract, "--out", out, "--preset", "study", *(f"--set={text}" for text in changes))

    assert as_text(out)["non_urgent"].tolist() == ["0", "", "", "1"]


def test_a_misspelt_setting_is_refused(saved, tmp_path):
    with pytest.raises(InputError, match="Did you mean blanks"):
        command(saved(EXTRACT), "--out", tmp_path / "coded.csv", "--set", "blank=unknown")


@pytest.mark.parametrize("name", ["table1.csv", "link.csv", "same_file.csv"])
def test_the_extract_is_never_overwritten_under_any_of_its_names(saved, tmp_path, name):
    extract = saved(EXTRACT)
    before = extract.read_bytes()
    (tmp_path / "link.csv").symlink_to(extract)
    (tmp_path / "same_file.csv").hardlink_to(extract)

    with pytest.raises(InputError, match="is an input"):
        command(extract, "--out", tmp_path / name)
    assert extract.read_bytes() == before


def test_several_files_are_one_extract(saved, tmp_path):
    rows, out = table(EXTRACT), tmp_path / "coded.csv"

    command(saved(rows[:1]), saved(rows[1:]), "--out", out)

    assert as_text(out)["non_urgent"].tolist() == ["0", "1", "1", ""]


def test_a_reading_setting_that_a_message_names_can_be_given(saved, tmp_path):
    rows, out = table(EXTRACT).assign(ARRIVALDATE="01/07/2019"), tmp_path / "coded.csv"

    with pytest.raises(InputError, match=r"(?s)`date_order`.*--set NAME=VALUE"):
        command(saved(rows), "--out", out)
    assert "2 non-urgent" in command(saved(rows), "--out", out, "--set", "date_order=day_first")
    with pytest.raises(InputError, match="`date_order`"):
        sinepost.outcome(rows)
    assert sinepost.outcome(rows, date_order="day_first")["non_urgent"].sum() == 2


def test_a_users_own_outcome_column_is_never_replaced():
    with pytest.raises(InputError, match="already has a column 'non_urgent'"):
        sinepost.outcome(table(EXTRACT).assign(Non_Urgent="1"))


def test_a_frame_keeps_its_index_and_its_types(saved):
    frame = pd.read_csv(saved(EXTRACT)).set_axis([9, 3, 3, 1])  # codes become numbers

    found = sinepost.outcome(frame)

    assert found[frame.columns].equals(frame)
    assert found["non_urgent"].tolist() == [0, 1, 1, pd.NA]


@pytest.mark.parametrize(
    ("settings", "everyone", "by_ambulance"),
    [
        ([], 136, 43),
        (["blanks=unknown"], 30, 14),
        (["advice_codes=221,222"], 121, 38),
        (["advice_codes=22"], 99, 30),
    ],
)
def test_the_artificial_hes_sample_gives_the_independent_counts(
    shared, tmp_path, settings, everyone, by_ambulance
):
    sample = shared / "nhs/samples/artificial_hes_ae_0708_truncated.csv"
    out = tmp_path / "coded.csv"
    # Its fields were drawn independently, so its trusts have no habits of submission to find.
    settings = [*settings, "departments=any", "min_recorded_share=0"]

    for arrivals, expected in [("any", everyone), ("ambulance", by_ambulance)]:
        command(sample, "--out", out, *(f"--set={s}" for s in [*settings, f"arrivals={arrivals}"]))
        assert (as_text(out)["non_urgent"] == "1").sum() == expected
    assert as_text(out).iloc[:, :-2].equals(as_text(sample))


def test_the_full_definition_finds_nobody_in_the_artificial_hes_sample(shared):
    sample = pd.read_csv(shared / "nhs/samples/artificial_hes_ae_0708_truncated.csv", dtype="str")

    assert set(sinepost.outcome(sample)["non_urgent_reason"]) == {"department type not known"}


def test_an_attendance_with_no_id_to_find_its_codes_by_is_unknown(saved, tmp_path):
    rows = table(EXTRACT)[1:3].drop(columns="INVEST2_01").assign(AEKEY=["1", None])
    tests, out = saved("AEKEY | code \n 1 | 06"), tmp_path / "coded.csv"

    command(saved(rows), "--out", out, "--set", f"investigations.file={tests}")

    assert as_text(out)["non_urgent"].tolist() == ["1", ""]
