import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

from sinepost.errors import InputError
from sinepost.readers import delimited, text_file
from sinepost.readers.table import MAX_COLUMNS, open_table
from sinepost.study.files import TableFile

KINDS = {"id": "text", "age": "number", "place": "category"}
CLEAN = "id,age,place\n007,71,Café\n008,,Home\n"


def zipped(data, names=("t.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".ZIP": zipped}
VARIANTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": '"id", "age", "place"\n"007", 71, "Café"\n"008", , "Home"\n',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "capitals": CLEAN.upper(),
    "title": "Visits by age, place; 2019\n\n" + CLEAN,
    "title that is a column's name": "Age,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", '\n\n,,\n  \n,\n"","",""\n'),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "rows end in a separator": "id,age,place\n007,71,Café,\n008,,Home,\n",
    "header ends in a separator": CLEAN.replace("place", "place,"),
    "row names": '"",id,age,place\n1,007,71,Café\n2,008,,Home\n',
    "sqlcmd": CLEAN.replace("place\n", "place\n--,---,-----\n") + "\n(2 rows affected)\n",
    "notes": 'id,note,age,place,note\n007,"a,\n\n""b""",71,Café,5\'2"\n008,"Al" said,,Home,\n',
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    expected = pd.DataFrame(
        {"id": ["007", "008"], "age": [71, None], "place": pd.Categorical(["café", "home"])}
    )
    pd.testing.assert_frame_equal(read(content, KINDS), expected)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", range(4))
def test_an_accent_late_in_a_file_is_read(read, monkeypatch, encoding, padding):
    monkeypatch.setattr(text_file, "_SAMPLE_BYTES", 16)
    text = "x\n" + "a\n" * 500 + "b" * (padding + 1) + "\nÉÈ’é–°£\n"
    assert read(text.encode(encoding), {"x": "text"})["x"].iloc[-1] == "ÉÈ’é–°£"


def test_a_symbol_in_utf8_is_not_taken_for_windows_letters(read):
    assert read("a,b,c\n1,≥3,2\n", {"b": "text"})["b"].tolist() == ["≥3"]


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_an_archive_is_read_only_if_whole_and_named_as_one(read, refusal, ending):
    data = COMPRESSORS[ending]((CLEAN + "".join(f"{n},1,a\n" for n in range(5000))).encode())
    assert len(read(data, KINDS, ending)) == 5002
    assert "cut off" in refusal(data[: len(data) * 3 // 4], KINDS, ending=ending)
    assert "its usual ending" in refusal(data, KINDS)


def test_a_zip_must_hold_one_table(read, refusal):
    assert len(read(zipped(CLEAN, ["t.csv", "__MACOSX/._t.csv"]), KINDS, ".zip")) == 2
    assert "holds 2 files" in refusal(zipped(CLEAN, ["a.csv", "b.csv"]), KINDS, ending=".zip")


def test_other_workbooks_are_refused_but_text_named_as_one_is_read(read, refusal):
    assert len(read(CLEAN.encode("utf-16"), KINDS, ".xls")) == 2
    assert "Save it as .xlsx" in refusal(b"\xd0\xcf\x11\xe0" + bytes(600), KINDS, ending=".xls")
    assert "Save it as .xlsx" in refusal(zipped(CLEAN), KINDS, ending=".ods")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,2,a\nSECRET,2\n1,2,a\n", "row 3: expected 3 cells but found 2"),
        ("1,2,a\n\n1,SECRET,2,\n1,2,a\n", "row 4: expected 3 cells but found 4"),
        ("1,2,SECRET,b\n1,2,a,b\n", "row 2: expected 3 cells but found 4"),
        ('1,2,a\n1,2,"SECRET\n1,2,a\n', "row 3: a quotation mark opens"),
        ('1,2,"SECRET\n1,2,a\n1,2,"b"\n', "row 2: a quotation mark opens"),
    ],
)
def test_a_ragged_file_is_refused_without_being_quoted(refusal, rows, message):
    said = refusal("id,age,place\n" + rows, {"id": "text"})
    assert said.startswith(f"t.csv, {message}")
    assert "SECRET" not in said


def test_quotation_marks_can_be_ordinary_characters(read):
    assert read('a|b\n"x|1\ny"|2\n', {"a": "text"}, quoted=False)["a"].tolist() == ['"x', 'y"']


def test_a_row_is_kept_if_only_unread_columns_are_filled(read):
    assert read("a,b\n1,x\n,y\n,\n", {"a": "number"})["a"].isna().tolist() == [False, True]


def test_the_end_of_a_long_file_decides_how_its_start_is_read(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 50)
    text = "n|d\n" + "1.234|01/07/2019\n" * 50 + "0,5|07/13/2019\n"
    first = read(text, {"n": "number", "d": "datetime"}).iloc[0]
    assert first.tolist() == [1234, pd.Timestamp("2019-01-07")]


def test_repeated_names_are_refused_only_when_read(read, refusal):
    text = "id,Age,age \n1,2,3\n"
    assert read(text, {"id": "text"})["id"].tolist() == ["1"]
    assert "2 columns named 'age'" in refusal(text, {"age": "number"})


def test_a_file_with_no_header_is_not_quoted_in_suggestions(refusal):
    assert "Page" not in refusal("1,Page,71\n2,Ida,64\n", KINDS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        (bytes(range(128)), "not a table"),
        (",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)), "the limit is 20,000"),
        (CLEAN + "1,2," + "a" * 6 * delimited.MAX_ROW_LENGTH, "1,000,000 characters"),
    ],
    ids=range(5),
)
def test_what_is_not_a_table_within_the_limits_is_refused(refusal, content, message):
    assert message in refusal(content, KINDS)


def test_too_many_rows_are_refused(read, refusal, monkeypatch):
    monkeypatch.setattr("sinepost.readers.table.MAX_ROWS", 3)
    assert len(read(CLEAN, KINDS)) == 2
    assert "over 3 rows" in refusal(CLEAN + "009,1,a\n", KINDS)


def test_every_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"(?s)a\.csv: No such file.*b\.csv: No such file"):
        open_table(TableFile(file=[tmp_path / "a.csv", tmp_path / "b.csv"]), KINDS)


@pytest.fixture
def two_files(tmp_path):
    (tmp_path / "a.csv").write_text('Title\nID,Age,Note\n1,70.5," NA "\n\n2,71,"x\ny"\n3,72,\n')
    (tmp_path / "b.csv").write_text("age;id;\n80,5;4;\n")
    return open_table(TableFile(file=[tmp_path / "a.csv", tmp_path / "b.csv"]), KINDS)


def test_several_files_are_one_table(two_files):
    assert two_files.columns == ["ID", "Age", "Note"]
    assert (two_files.find(" id"), two_files.find("pulse")) == ("ID", None)
    assert two_files.read({"age": "number"})["age"].tolist() == [70.5, 71, 72, 80.5]
    with pytest.raises(InputError, match=r"b\.csv has no column 'note'"):
        two_files.read({"note": "text"})


def test_rows_are_numbered_as_a_spreadsheet_shows_them(two_files):
    places = [two_files.locate(position) for position in range(4)]
    assert places == ["a.csv, row 3", "a.csv, row 5", "a.csv, row 6", "b.csv, row 2"]


def test_all_text_is_as_written(two_files):
    assert two_files.read_all_text().fillna("-").to_dict("list") == {
        "ID": ["1", "2", "3", "4"],
        "Age": ["70.5", "71", "72", "80,5"],
        "Note": [" NA ", "x\ny", "-", "-"],
    }


def test_a_file_listed_twice_is_refused(refusal, tmp_path):
    assert "listed twice" in refusal([tmp_path / "a.csv", tmp_path / "a.csv"], KINDS)
