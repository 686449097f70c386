"""Random tables written in random ways, and files damaged at random."""

import csv
import gzip
import io
import random

import pandas as pd
import pytest

from sinepost.errors import InputError
from sinepost.readers import delimited
from sinepost.readers.table import open_table
from sinepost.study.files import TableFile

KINDS = {"id": "text", "weight": "number", "place": "category", "died": "flag", "at": "datetime"}
PLACES = ["home", "care home", "café", "a,b;c|d", 'the "bull"', "<92%", "01", "none"]
DATE_FORMATS = ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M %p", "%b %d %Y %I:%M%p"]


def random_table(rng):
    def sometimes(value):
        return value if rng.random() < 0.8 else None

    start = pd.Timestamp("2019-07-25 09:00")
    # The first row settles the order of dates and the decimal mark.
    rows = [("0", 36.5, "home", 1, start)] + [
        (
            f"{rng.randrange(10**18):018}",
            sometimes(round(rng.uniform(-3000, 3000), rng.randrange(5))),
            sometimes(rng.choice(PLACES)),
            sometimes(rng.randrange(2)),
            sometimes(start + pd.Timedelta(minutes=rng.randrange(10**6))),
        )
        for _ in range(rng.randrange(40))
    ]
    rng.shuffle(rows)
    types = {"id": "str", "weight": float, "place": "category", "died": float, "at": "M8[us]"}
    return pd.DataFrame(rows, columns=list(KINDS)).astype(types)


def random_spelling(table, rng):
    """Return the table as a file's bytes, and the number of each of its rows there."""

    def typed(text):
        return rng.choice([str.upper, str.title, " {} ".format, str])(text)

    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,"]))
    grouping, date_format = rng.choice(["", ","]), rng.choice(DATE_FORMATS)
    spell = {
        "id": str,
        "weight": lambda value: format(value, grouping).translate(marks),
        "place": typed,
        "died": lambda value: typed(rng.choice([["no", "0", "false"], ["y", "1"]][int(value)])),
        "at": lambda value: value.strftime(date_format),
    }
    names = rng.sample(list(KINDS), len(KINDS))
    padding = [""] * rng.randrange(3)
    rows = [["Visits, by place"], []][: rng.randrange(3)]
    rows.append([*map(typed, names), "note", *padding])
    numbers = []
    for record in table.to_dict("records"):
        if rng.random() < 0.1:
            rows.append([""] * rng.randrange(9))
        blank = rng.choice(["", "NA", "NULL"])
        cells = [blank if pd.isna(record[name]) else spell[name](record[name]) for name in names]
        rows.append([*cells, rng.choice(["", 'one\n\n"two",\n']), *padding])
        numbers.append(len(rows))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;|\t"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    ).writerows(rows)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return data, numbers


@pytest.mark.parametrize("seed", range(100))
def test_any_dialect_reads_back_as_the_table(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", rng.choice([1, 300, 10**6]))
    expected = random_table(rng)
    data, numbers = random_spelling(expected, rng)
    name, pack = rng.choice([("t.txt", bytes), ("t.txt.gz", gzip.compress)])
    (tmp_path / name).write_bytes(pack(data))

    table = open_table(TableFile(file=tmp_path / name), KINDS)

    pd.testing.assert_frame_equal(table.read(KINDS), expected, check_exact=True)
    assert [table.locate(row) for row in expected.index] == [f"{name}, row {n}" for n in numbers]
    assert len(table.read_all_text()) == len(expected)


def save(table, path):
    if path.suffix == ".dta":
        table.astype({"place": object}).to_stata(path, version=118, write_index=False)
    else:
        {".parquet": table.to_parquet, ".xlsx": table.to_excel}[path.suffix](path, index=False)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "dta"])
@pytest.mark.parametrize("seed", range(5))
def test_any_format_reads_back_as_the_table(seed, suffix, read, tmp_path):
    expected = random_table(random.Random(seed))
    save(expected, tmp_path / f"t.{suffix}")
    pd.testing.assert_frame_equal(read(tmp_path / f"t.{suffix}", KINDS), expected, check_exact=True)


def mangled(data, rng):
    at = rng.randrange(len(data))
    inserted = rng.choice([b"", b'"', b",", b"\n", b"\0", b"-", b"9", rng.randbytes(2)])
    return data[:at] + inserted + data[at + rng.choice([0, 1, 2, len(data)]) :]


@pytest.mark.parametrize("seed", range(300))
def test_damage_is_refused_or_confined_to_where_it_is(seed, read):
    rng = random.Random(seed)
    expected = random_table(rng)
    data = mangled(expected.to_csv(index=False, quoting=seed % 2).encode(), rng)
    try:
        frame = read(data, KINDS)
    except InputError as error:
        assert not any(key in str(error) for key in expected["id"] if key != "0")
        return
    intact = [key for key in expected["id"] if key != "0" and key.encode() in data]
    assert len(set(intact) - set(frame["id"])) <= 1


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "dta"])
def test_a_damaged_binary_file_is_read_or_refused(suffix, read, tmp_path):
    rng = random.Random(1)
    path = tmp_path / f"t.{suffix}"
    table = random_table(rng)
    save(table, path)
    data, refused = path.read_bytes(), 0
    for _ in range(40):
        path.write_bytes(mangled(data, rng))
        try:
            assert len(read(path, KINDS)) == len(table)
        except InputError:
            refused += 1
    assert refused
