"""Damaged and outlandish tables end in the right values, or in a message that quotes none."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from fuzzing import fuzz
from mutations import damaged

from sinepost.errors import InputError
from sinepost.readers.table import open_table
from sinepost.records.preparation import prepare
from sinepost.records.problems import Problems
from sinepost.study.files import TableFile
from sinepost.study.study import Study

NAMES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
KINDS = {"id": "text", "pulse": "number", "note": "text"}
NOTES = ["fell", "a, b; c|d", 'said "no"', "two\nlines", "5'2\"", "café £5", ""]
SYNTAX = ['"', '""', ",", ";", "\t", "|", "\n", "\r", "\n\n", " ", "\0", "\x1a", "\ufeff", "é"]
JUNK = ["", " ", "SECRET", "0", "-1", "1e999", "1.5", "90+", "9" * 30, "é☃", "a,b", "#N/A", "None"]
JUNK += ["2019-13-45", "0001-01-02 00:00", "9999-12-30 23:59", "2019-10-27 01:30", "24:00", "²"]
JUNK += ["2019-03-31 01:30", "2019-07-01T10:00+14:00", "1088291000000101", ";", ".", "x" * 5000]


def patients(rng):
    return [
        [f"SECRET{n}", rng.randrange(400, 1800) / 10, rng.choice(NOTES)]
        for n in range(rng.choice([2, 5, 30, 120]))
    ]


@contextmanager
def discreet():
    try:
        yield
    except InputError as error:
        assert "SECRET" not in str(error).upper(), error
        raise


def read(path):
    with discreet():
        frame = open_table(TableFile(file=path), KINDS).read(KINDS)
    return frame.astype(object).fillna("").to_numpy().tolist()


def as_text(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows([list(KINDS), *rows])
    return text.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def overwritten(rng, content):
    """Keep the length, so that a binary file's offsets still lead somewhere."""
    changed = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        changed[rng.randrange(len(changed))] = rng.choice([0, 127, 255, rng.randrange(256)])
    return bytes(changed)


def sound_text(rng, folder):
    rows, separator = patients(rng), rng.choice(",;\t|")
    ending, quoting = rng.choice(["\n", "\r\n"]), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = as_text(rows, separator, lineterminator=ending, quoting=quoting)
    text = rng.choice(["", "Visits, 2019\n\n"]) + text + rng.choice(["", "\n\n", separator * 2])
    (folder / "t.csv").write_bytes(
        text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    try:
        assert read(folder / "t.csv") == rows
    except InputError as error:
        raise AssertionError("a sound file was refused") from error


def damaged_text(rng, folder):
    """What is accepted has the cells that the csv module finds."""
    separator = rng.choice(",;\t|")
    content = damaged(rng, as_text(patients(rng), separator).encode(), SYNTAX)
    (folder / "t.csv").write_bytes(content)
    read(folder / "t.csv")
    found = open_table(TableFile(file=folder / "t.csv"), KINDS).read_all_text().fillna("")

    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        text = content.decode("cp1252")
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
    rows = [row for row in rows if "".join(row).strip(' "\t\x1a,;|')]
    header = next(
        n for n, row in enumerate(rows) if "pulse" in re.sub(r"\W", "", "".join(row).lower())
    )
    expected = [[cell for cell in row if cell] for row in rows[header + 1 :]]
    assert [[cell for cell in row if cell] for row in found.to_numpy().tolist()] == expected


def damaged_archive(rng, folder):
    rows = patients(rng)
    packers = {"gz": gzip.compress, "bz2": bz2.compress, "zip": lambda data: zipped({"t": data})}
    packers["xz"] = lambda data: lzma.compress(data, preset=0)
    ending = rng.choice(list(packers))
    content = packers[ending](as_text(rows).encode())
    content = overwritten(rng, content) if rng.random() < 0.7 else damaged(rng, content, ["\0"])
    (path := folder / f"t.{ending}").write_bytes(content)
    assert read(path) == rows


def damaged_parquet(rng, folder):
    table = pa.Table.from_pylist([dict(zip(KINDS, row, strict=True)) for row in patients(rng)])
    path, compression = folder / "t.parquet", rng.choice(["none", "snappy", "zstd"])
    pq.write_table(
        table, path, compression=compression, row_group_size=50, write_page_checksum=True
    )
    content = path.read_bytes()
    path.write_bytes(
        overwritten(rng, content) if rng.random() < 0.8 else damaged(rng, content, ["\0"])
    )
    assert read(path) == [list(row.values()) for row in table.to_pylist()]


def damaged_stata(rng, folder):
    """Nothing in the format shows a changed value, so pandas' reading is the truth."""
    path, frame = folder / "t.dta", pd.DataFrame(patients(rng)[:5], columns=list(KINDS))
    frame.to_stata(path, write_index=False, version=rng.choice([114, 118]))
    content = path.read_bytes()
    path.write_bytes(
        overwritten(rng, content) if rng.random() < 0.8 else damaged(rng, content, ["\0"])
    )
    pulses = [pulse if pulse != "" else np.nan for _, pulse, _ in read(path)]
    np.testing.assert_allclose(pulses, pd.read_stata(path)["pulse"].astype(float), rtol=1e-6)


def workbook(cells, claimed="A1:C3"):
    """The fewest parts that make a workbook, from its cells by row and column."""
    rows = {}
    for (row, column), value in sorted(cells.items(), key=lambda cell: cell[0][0]):
        text = isinstance(value, str)
        content = f't="inlineStr"><is><t>{value}</t></is>' if text else f"><v>{value}</v>"
        rows.setdefault(row, []).append(f'<c r="{column}{row}" {content}</c>')
    data = "".join(f'<row r="{row}">{"".join(own)}</row>' for row, own in rows.items())
    sheet = '<sheet name="a" r:id="a"/>'
    link = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'
    return {
        "_rels/.rels": link.format(NAMES, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{NAMES}"><sheets>{sheet}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": link.format(NAMES, "worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": (
            f'<worksheet><dimension ref="{claimed}"/><sheetData>{data}</sheetData></worksheet>'
        ),
    }


def cells_of(rows):
    return {
        (number, column): value
        for number, row in enumerate([list(KINDS), *rows], start=1)
        for column, value in zip("ABC", row, strict=True)
    }


def damaged_workbook(rng, folder):
    rows, path = patients(rng)[:30], folder / "t.xlsx"
    claimed = rng.choice(["A1", "A1:C3", "A1:XFD1048576", "C3:A1", "A0", "A1:ZZZZZZZZ99999999999"])
    cells, kind = cells_of(rows), rng.choice(["bytes", "xml", "stray"])
    if kind == "stray":
        row = rng.choice([200, 70_000, 1_048_576, 2**32 - 1, 10**20])
        cells[row, rng.choice(["D", "AZ", "XFD", "ZZZZZZZZ"])] = "x"
        rows.append(["", "", ""])
    parts = workbook(cells, claimed)
    if kind == "xml":
        name = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 5])
        parts[name] = damaged(rng, parts[name].encode(), ["<", ">", '"', "9999999", "ZZ", "-", "&"])
    path.write_bytes(overwritten(rng, zipped(parts)) if kind == "bytes" else zipped(parts))
    found = read(path)
    if kind == "xml":  # A change to one cell or one row leaves the others as they were.
        assert len([row for row in found if row not in rows]) <= 4
    else:
        assert found == rows


def outlandish_text(rng, folder):
    """Small archives of huge cells, wide rows or little but empty lines."""
    rows, size = patients(rng)[:5], rng.choice([3_000, 200_000, 3_000_000])
    shape = rng.choice(["cell", "quoted cell", "wide", "empty lines", "one line"])
    if "cell" in shape:
        rows[rng.randrange(len(rows))][2] = "x" + ("x" if shape == "cell" else '"\n') * size + "x"
    text = as_text(rows)
    if shape == "one line":
        text += rng.choice(["x", ",", '"', " "]) * size
    elif shape != "cell" and shape != "quoted cell":
        extra = min(size, 500 if shape == "empty lines" else 200_000)
        text = text.replace("\r\n", ",0" * extra + "\r\n")
        if shape == "empty lines":
            text += rng.choice(["\n", " \n", ",\n", '""\n']) * size
    (folder / "t.gz").write_bytes(gzip.compress(text.encode(), 1))
    assert read(folder / "t.gz") == rows


def extracts(count):
    """Return both extracts. Every third patient is non-urgent."""
    number = pd.Series(range(count))
    called = pd.Timestamp("2019-07-13 09:00") + pd.to_timedelta(number, "h")
    person = "SECRET" + number.astype(str)
    ambulance = {"unique_epr_id": "e" + person, "patient_id": person, "incdate": called}
    ambulance |= {"pcrage": 30 + number, "pcragetype": "Y", "pcrgender": "F", "poctransported": 1}
    ambulance |= {"pocdestination": "North", "pocdepartment": "ED", "obspulsemanual": 60 + number}
    ambulance |= {"obstimecompleteduser": called, "incdcaleftscene": called, "idadrugname": "a"}
    emergency = {"AEKEY": "a" + person, "STUDY_ID": person, "ARRIVALDATE": called.dt.date}
    emergency |= {"ARRIVALTIME": called.dt.strftime("%H30"), "ARRIVALAGE": 30 + number}
    emergency |= {"SITETRET": "A1", "AEDEPTTYPE": "01", "AEATTENDCAT": "1", "AEARRIVALMODE": "1"}
    emergency |= {"AEATTENDDISP": np.where(number % 3, "01", "03"), "INVEST2_01": "24"}
    return pd.DataFrame(ambulance).astype(str), pd.DataFrame(emergency).assign(
        TREAT2_01="99"
    ).astype(str)


def spoilt_extracts(rng, folder):
    """Patients whose rows were left alone keep their values, and every row is accounted for."""
    count, spoilt = 12, set()
    tables = dict(zip(["ambulance", "emergency"], extracts(count), strict=True))
    for _ in range(rng.randint(1, 3)):
        side, row, change = rng.choice(list(tables)), rng.randrange(count), rng.random()
        table, column = tables[side], rng.choice(list(tables[side]))
        if change < 0.15:
            table = tables[side] = pd.concat([table, table[row : row + 1]], ignore_index=True)
        if change < 0.85:
            table.loc[row, column] = rng.choice(JUNK)
            spoilt.add(row)
        else:
            tables[side] = (
                table.drop(columns=column)
                if change < 0.9
                else table.assign(**{column: rng.choice(JUNK)})
            )
            spoilt.update(range(count))
    for side, table in tables.items():
        table.to_csv(folder / f"{side}.csv", index=False)
    predictors = {"numeric": ["obspulsemanual", "age_years"], "categorical": "idadrugname"}
    files = {side: {"file": folder / f"{side}.csv"} for side in tables}

    with discreet():
        made = prepare(
            Study(name="t", extracts=files, predictors=predictors), problems := Problems()
        )
        problems.raise_any()

    cohort = made.cohort
    for side, steps in cohort.flow.groupby("source"):
        assert len(tables[side]) - steps["removed"].sum() == len(cohort.rows)
    found = cohort.rows.join(cohort.predictors).set_index("key")
    for row in set(range(count)) - spoilt:
        own = found.loc[f"eSECRET{row}", ["outcome", "obspulsemanual", "age_years", "cluster"]]
        assert own.tolist() == [row % 3 == 0, 60 + row, 30 + row, "A1"]


CASES = [sound_text, *[damaged_text] * 6, damaged_archive, damaged_parquet, damaged_stata]
CASES += [damaged_workbook, damaged_workbook]


def any_table(rng, folder):
    chance = rng.random()
    rare = outlandish_text if chance < 0.02 else spoilt_extracts if chance < 0.06 else None
    (rare or rng.choice(CASES))(rng, folder)


def test_a_table_is_read_rightly_or_refused():
    endings = fuzz(any_table, 300)

    assert min(endings["accepted"], endings["refused"]) > endings.total() / 5
