import csv

import numpy as np
import pandas as pd

from sinepost.readers.writing import write_csv


def written(frame, tmp_path):
    write_csv(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    text = ["=1+1", "+ve", "-2+3", "@a", " =1", "-1.5", "a-b"]
    frame = pd.DataFrame({"=name": text, "level": pd.Categorical(text), "n": -0.5})
    header, *rows = written(frame, tmp_path)
    assert header == ["'=name", "level", "n"]
    assert rows == [
        [cell, cell, "-0.5"] for cell in ["'=1+1", "'+ve", "'-2+3", "'@a", "' =1", "-1.5", "a-b"]
    ]


def test_each_type_is_written_plainly(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ['a,"b"\né', None],
            "number": [0.1 + 0.2, np.nan],
            "count": pd.array([3, None], "Int64"),
            "mixed": [1, "a"],
            "at": pd.to_datetime(["2019-07-01 14:05", None]),
        }
    )
    assert written(frame, tmp_path)[1:] == [
        ['a,"b"\né', "0.30000000000000004", "3", "1", "2019-07-01 14:05:00"],
        ["", "", "", "a", ""],
    ]


def test_what_is_written_reads_back(read, tmp_path):
    frame = pd.DataFrame({"text": ["+ve", "=x", "a;b"], "number": [-1e-9, 1 / 3, 1e22]})
    write_csv(frame, tmp_path / "out.csv")
    back = read(tmp_path / "out.csv", {"text": "text", "number": "number"})
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


def test_a_frame_with_no_rows_keeps_its_header(tmp_path):
    assert written(pd.DataFrame(columns=["a", "b"]), tmp_path) == [["a", "b"]]
