import pandas as pd
import pytest
from pandas import Timedelta, Timestamp

from sinepost.readers.table import offset_column


@pytest.mark.parametrize(
    "cell",
    [
        "2020-02-13 14:05",
        "2020-02-13T14:05:00",
        "2020-02-13T14:05:00Z",
        "2020-02-13 14:05:00.0000000",
        "2020-02-13 15:05:00 +01:00",
        "2020/2/13 14:05",
        "13/02/2020 14:05",
        "13/2/20 2:05 pm",
        "13.02.2020 14.05",
        "2/13/2020 2:05:00\u202fPM",
        "Feb 13 2020  2:05PM",
        "Feb 13 2020  2:05:00:000PM",
        "Thursday, 13th February 2020 at 14:05",
        "13-Feb-20 14:05",
        "13FEB2020:14:05:00",
        "2020-02-13 1405",
        "202002131405",
        "20200213T140500Z",
    ],
)
def test_spellings_of_a_date_and_time(column, cell):
    assert column("datetime", [cell, ""]) == [Timestamp("2020-02-13 14:05"), None]


def test_twelve_on_the_twelve_hour_clock(column):
    assert column("datetime", ["Oct  1 2020 12:33AM", "Oct  1 2020 12:33PM"]) == [
        Timestamp("2020-10-01 00:33"),
        Timestamp("2020-10-01 12:33"),
    ]


def test_one_date_settles_the_order_of_its_column(column):
    assert column("datetime", ["01/07/2019", "13/07/2019"])[0] == Timestamp("2019-07-01")
    assert column("datetime", ["01/07/2019", "07/13/2019"])[0] == Timestamp("2019-01-07")


def test_an_ambiguous_date_needs_the_setting_or_another_column(column, column_refusal, read):
    message = column_refusal("datetime", ["02/02/2019", "01/07/2019"])
    assert "row 3: nothing shows" in message
    assert "`date_order`" in message
    assert "year_first" in column_refusal("datetime", ["19-07-01"])
    assert column("datetime", ["19-07-01"], date_order="year_first") == [Timestamp("2019-07-01")]
    july = [Timestamp("2019-07-01")] * 2
    assert column("datetime", ["01/07/2019", "2019-07-01"], date_order="day_first") == july
    frame = read("a,b\n01/07/2019,13/07/2019\n", {"a": "datetime", "b": "datetime"})
    assert frame["a"].tolist() == july[:1]


@pytest.mark.parametrize(
    "cell",
    ["07/13/2019", "31/02/2019", "2019-02-30", "43647", "July 2019", "2019-07-01 25:00", "120719"],
)
def test_what_is_not_a_date_of_its_column_is_refused(column_refusal, cell):
    message = column_refusal("datetime", ["13/07/2019", "14/07/2019", cell])
    assert "row 4: not a" in message
    assert cell not in message


def test_placeholder_dates_are_missing(column):
    iso = ["1753-01-01 14:05:00", "1800-01-01", "1801-01-01", "1802-01-01", "1900-01-01"]
    assert column("datetime", iso) == [None] * 5
    assert (
        column("datetime", ["Jan  1 1753 12:00AM", "01/01/1900", "1900-01-01T00:00Z"]) == [None] * 3
    )


def test_an_offset_tells_the_two_halves_of_the_repeated_hour_apart(read):
    cells = [
        "2019-10-27T00:50:00Z",
        "2019-10-27T01:10:00Z",
        "2019-10-27 01:30",
        "2019-07-01 12:00-04",
    ]
    frame = read("\n".join(["at", *cells]), {"at": "instant"})
    assert frame["at"].dt.strftime("%H:%M").tolist() == ["01:50", "01:10", "01:30", "17:00"]
    utc = frame["at"] - frame[offset_column("at")]
    assert utc[1] - utc[0] == Timedelta(minutes=20)
    assert pd.isna(utc[2])


def test_a_z_that_does_not_mean_utc_can_be_ignored(column):
    cells = ["2019-07-01T23:30:00Z"]
    assert column("datetime", cells) == [Timestamp("2019-07-02 00:30")]
    assert column("time", cells) == [Timedelta("00:30:00")]
    assert column("datetime", cells, utc_offsets="ignore") == [Timestamp("2019-07-01 23:30")]


def test_times_of_day(column):
    cells = ["1405", "14:05", "14:05:00.0000000", "2:05 PM", "1900-01-01 14:05:00", "1405.0"]
    assert column("time", cells) == [Timedelta("14:05:00")] * 6
    assert column("time", ["34", "0034", "0", "1753", "1800"]) == [
        Timedelta(minutes=minutes) for minutes in (34, 34, 0, 17 * 60 + 53, 18 * 60)
    ]
    assert column("time", ["140530", "3400"]) == [Timedelta("14:05:30"), Timedelta("00:34:00")]
    assert column("time", ["1753-01-01 14:05:00", "Jan  1 1753 12:00AM"]) == [None, None]


@pytest.mark.parametrize(
    "cells",
    [["1460"], ["2500"], ["9999"], ["0.58"], ["14:05Z"], ["13:00 AM"], ["1", "9", "14", "23"]],
)
def test_what_is_not_surely_a_time_of_day_is_refused(column_refusal, cells):
    assert column_refusal("time", cells).startswith("t.csv, column 'x', row")
