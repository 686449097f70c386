import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sinepost.errors import InputError
from sinepost.readers.table import offset_column, open_table, table_of_frame
from sinepost.study.files import TableFile


@pytest.fixture
def parquet(tmp_path):
    def parquet(**columns):
        pq.write_table(pa.table(columns), tmp_path / "t.parquet")
        return tmp_path / "t.parquet"

    return parquet


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return workbook


def test_a_long_integer_id_stays_exact_beside_a_blank(read, parquet):
    ids = read(parquet(id=[999000011000000103, None]), {"id": "text"})["id"]
    assert ids.fillna("-").tolist() == ["999000011000000103", "-"]


def test_a_float_id_is_read_only_while_it_is_exact(read, refusal, parquet):
    kinds = {"id": "text"}
    assert read(parquet(id=[1088291000000101.0]), kinds)["id"][0] == "1088291000000101"
    assert "row 2: a long id" in refusal(parquet(id=[1.0, 999000011000000103.0]), kinds)
    assert "row 1: a long id" in refusal(parquet(id=pa.array([123456789.0], pa.float32())), kinds)


@pytest.mark.parametrize(
    "values",
    [
        [1.0, 0.0, float("nan")],
        [1, 0, None],
        [True, False, None],
        [Decimal("1.00"), Decimal("0.00"), None],
        pa.DictionaryArray.from_arrays([2, 1, None], ["unused", "No", "Yes"]),
        pa.array(["1", "0", ""], pa.large_string()),
    ],
)
@pytest.mark.parametrize("kind", ["category", "flag", "number"])
def test_typed_values_read_as_their_text_does(read, parquet, values, kind):
    expected = read("x,y\n1,a\n0,a\n,a\n", {"x": kind})
    pd.testing.assert_frame_equal(read(parquet(x=values), {"x": kind}), expected)


def test_typed_numbers_are_never_ambiguous(read, parquet, workbook):
    kinds = {"x": "number"}
    single = parquet(x=pa.array([1.234, 36.6], pa.float32()))
    assert read(single, kinds, decimal_mark="comma")["x"].tolist() == [1.234, 36.6]
    assert read(workbook(a=[["x"], [1.234], ["36,6"]]), kinds)["x"].tolist() == [1.234, 36.6]


def test_infinity_and_lists_are_refused(refusal, parquet):
    assert "row 2: infinite" in refusal(parquet(x=[1, np.inf]), {"x": "number"})
    assert "not plain text" in refusal(parquet(x=[[1], [2]]), {"x": "category"})
    with pytest.raises(InputError, match="column 'x': the cells are not plain text"):
        table_of_frame(pd.DataFrame({"x": [1j]}), "visits").read({"x": "number"})


def test_a_typed_time_keeps_its_zone(read, parquet):
    at = pd.Series(pd.to_datetime(["2019-07-01 12:00"])).dt.tz_localize("America/New_York")
    frame = read(parquet(at=at), {"at": "instant"})
    assert frame["at"][0] == pd.Timestamp("2019-07-01 17:00")
    assert frame[offset_column("at")][0] == pd.Timedelta(hours=1)


def test_excel_cells_of_dates_and_times(read, workbook):
    rows = [
        ["day", "at"],
        [dt.datetime(2019, 7, 1, 14, 5), dt.time(14, 5)],
        [dt.date(2019, 7, 2), 34],
        ["13/07/2019", dt.timedelta(hours=9)],
    ]
    frame = read(workbook(a=rows), {"day": "datetime", "at": "time"})
    assert (frame["day"].dt.normalize() + frame["at"]).astype(str).tolist() == [
        *("2019-07-01 14:05:00", "2019-07-02 00:34:00", "2019-07-13 09:00:00")
    ]


def test_a_sixteen_digit_number_cell_is_refused_by_its_row(refusal, workbook):
    rows = [[], ["Title"], [None, "code"], [None, 123456789012345], [], [None, 1088291000000100]]
    message = refusal(workbook(a=rows), {"code": "text"})
    assert message.startswith("t.xlsx, column 'code', row 6: a long id")


def test_an_error_cell_is_read_as_it_is_in_a_saved_csv(refusal, workbook):
    path = workbook(notes=[["About"]], data=[[], ["id", "bmi"], [1, "#N/A"], [2, "#DIV/0!"]])
    assert "'data', column 'bmi', row 4: not a number" in refusal(path, {"bmi": "number"})


def test_a_stray_cell_in_the_far_corner_is_refused(refusal, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "age", 1
    book.save(tmp_path / "t.xlsx")
    assert "row 1,048,576 and column 16,384" in refusal(tmp_path / "t.xlsx", {"age": "number"})


def test_a_parquet_page_that_fails_its_checksum_is_refused(refusal, tmp_path):
    path = tmp_path / "t.parquet"
    plain = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table({"x": ["1234"]}), path, **plain)
    path.write_bytes(path.read_bytes().replace(b"1234", b"1239"))
    assert "damaged" in refusal(path, {"x": "number"})


def test_the_sheet_is_found_by_its_columns_or_else_named(read, refusal, workbook):
    kinds = {"age": "number"}
    path = workbook(notes=[["About", "this"]], data=[["Age"], [71]])
    assert read(path, kinds)["age"].tolist() == [71]
    path = workbook(July=[["age"], [71]], August=[["age"], [64]])
    assert "['July', 'August']. Set `sheet`" in refusal(path, kinds)
    assert read(path, kinds, sheet="august")["age"].tolist() == [64]
    assert "no sheet 'May'" in refusal(path, kinds, sheet="May")


def test_stata_labels_name_categories_and_leave_numbers_alone(read, tmp_path):
    labels = {
        "place": {1: "Home", 2: "Other", 3: "Other"},
        "pain": {0: "none"},
        "died": {1: "Yes", 2: "No"},
    }
    frame = pd.DataFrame({"place": [1, 3, 4], "pain": [0, 5, np.nan], "died": [1, 2, 2]})
    frame.to_stata(tmp_path / "t.dta", value_labels=labels, write_index=False)
    frame = read(tmp_path / "t.dta", {"place": "category", "pain": "number", "died": "flag"})
    assert frame["place"].tolist() == ["home", "other", "4"]
    assert frame["pain"].fillna(-1).tolist() == [0, 5, -1]
    assert frame["died"].tolist() == [1, 0, 0]


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "dta"])
def test_a_cut_off_file_is_refused(refusal, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    frame = pd.DataFrame({"x": np.arange(2000.0)})
    {"parquet": frame.to_parquet, "xlsx": frame.to_excel, "dta": frame.to_stata}[suffix](path)
    path.write_bytes(path.read_bytes()[:-1200])
    assert "cut off" in refusal(path, {"x": "number"})


def test_rows_of_a_parquet_file_can_be_located_before_any_read(parquet):
    assert open_table(TableFile(file=parquet(x=[1, 2])), []).locate(1) == "t.parquet, row 2"


def test_a_data_frame_keeps_every_row_whatever_its_types():
    frame = pd.DataFrame(
        {
            "Mixed": [1, None, "2.5"],
            "band": pd.cut([1, np.nan, 9], [0, 5, 10]),
            "place": pd.Categorical(["Home", None, "home"], ["Home", "home", "unused"]),
            "at": pd.to_timedelta(["14:05:00", None, "00:34:00"]),
        },
        index=[7, 7, 3],
    )
    table = table_of_frame(frame, "visits")
    typed = table.read({"mixed": "number", "band": "category", "place": "category", "at": "time"})
    assert typed["mixed"].fillna(0).tolist() == [1, 0, 2.5]
    assert typed["band"].cat.categories.tolist() == ["(0, 5]", "(5, 10]"]
    assert typed["place"].cat.categories.tolist() == ["home"]
    assert typed["at"].equals(frame["at"].reset_index(drop=True))
    with pytest.raises(InputError, match="visits, column 'place', rows 1, 3: not a number"):
        table.read({"place": "number"})
