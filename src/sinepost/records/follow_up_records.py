"""One file of linked records: whose each is, its day, and which code lists it meets."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.readers.labels import folded
from sinepost.readers.table import Kind, Table, open_table
from sinepost.records.identifiers import without_placeholders
from sinepost.study.follow_up import CODE_SHAPES, CodeList, Records
from sinepost.study.predictors import matching

Mask = NDArray[np.bool_]

_OTHER_SYSTEMS_COLUMNS = {"ICD-10": r"opertn|opcs|procedure", "OPCS-4": r"^diag|icd"}
_NO_CODE = ("", "-")
_UNCODED = "R69X"  # What HES puts where a diagnosis is missing or invalid.
_ENOUGH_TO_TELL_THE_SYSTEM = 200


@dataclass(frozen=True)
class DatedRecords:
    name: str
    patient: pd.Series
    day: NDArray[np.datetime64]
    primary: dict[str, Mask]
    """For each event, the records whose first code is in its list."""
    anywhere: dict[str, Mask]
    unreadable_primary: Mask
    """The first code is not of the system, or a diagnosis has none."""
    unreadable_anywhere: Mask


def read_records(source: Records, code_lists: dict[str, CodeList]) -> DatedRecords:
    table = open_table(source, [source.patient, source.date, *source.codes])
    columns = _code_columns(table, source)
    kinds: dict[str, Kind] = {source.patient: "code", source.date: "datetime"}
    frame = table.read(kinds | dict.fromkeys(columns, "code"))
    day = frame[source.date].to_numpy().astype("datetime64[D]")
    day[day < np.datetime64("1902")] = "NaT"  # HES writes 1800 or 1801 for no date.
    name, patient = f"{table.name} ({source.system})", without_placeholders(frame[source.patient])
    if not columns:
        deaths = dict.fromkeys(code_lists, np.ones(len(frame), dtype=bool))
        nobody = np.zeros(len(frame), dtype=bool)
        return DatedRecords(name, patient[0], day, deaths, deaths, nobody, nobody)

    codes = _split(frame[columns])
    labels = codes["code"].cat.categories
    record, first, which = codes["record"], codes["first"], codes["code"].cat.codes
    readable = np.asarray(labels.str.fullmatch(CODE_SHAPES[source.system]), dtype=bool)
    _require_system(codes["code"], readable[which], source, code_lists, table.name)

    def records_with(label_counts: Mask, *, in_first: bool) -> Mask:
        counted = np.asarray(label_counts, dtype=bool)[which] & (first | (not in_first))
        return np.bincount(record[counted], minlength=len(frame)) > 0

    readable &= ~labels.str.startswith(_UNCODED)
    unreadable = records_with(~readable, in_first=True)
    if source.system == "ICD-10":
        unreadable = ~records_with(readable, in_first=True)
    listed = {name: labels.str.startswith(each.prefixes()) for name, each in code_lists.items()}
    return DatedRecords(
        name,
        patient[0],
        day,
        {event: records_with(found, in_first=True) for event, found in listed.items()},
        {event: records_with(found, in_first=False) for event, found in listed.items()},
        unreadable,
        unreadable | records_with(~readable, in_first=False),
    )


def _code_columns(table: Table, source: Records) -> list[str]:
    """Return the columns in order. Those of a pattern go by their numbers: 2 before 10."""

    def by_number(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(9), folded(name))

    roles = {folded(source.patient), folded(source.date)}
    others = [column for column in table.columns if folded(column) not in roles]
    columns = [
        column
        for pattern in source.codes
        for column in sorted(matching(pattern, others), key=by_number) or [pattern]
    ]
    for column in columns:
        if re.search(_OTHER_SYSTEMS_COLUMNS[source.system], folded(column)):
            raise InputError(
                f"{table.name}: by its name, column {column!r} is not {source.system}. Diagnoses "
                "are ICD-10 and procedures are OPCS-4: correct `system` or `codes`."
            )
    return list(dict.fromkeys(columns))


def _split(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each code, with its `record` and whether it is the `first`."""
    parts = []
    for place, (_, column) in enumerate(cells.items()):
        cell, spellings = column.factorize()
        lists = pd.Series(spellings, dtype="str").str.strip("|").str.split(r"[,;|]+", regex=True)
        code = lists.explode().astype("str").str.replace(r"[.\s]", "", regex=True)
        first = ~code.index.duplicated() & (place == 0)
        held = pd.DataFrame({"code": code, "first": first})[~code.isin(_NO_CODE)]
        filled = np.flatnonzero(cell >= 0)
        records = pd.DataFrame({"record": filled, "cell": cell[filled]})
        parts.append(records.join(held, on="cell", how="inner"))
    return pd.concat(parts, ignore_index=True).astype({"code": "category"})


def _require_system(
    codes: pd.Series, readable: Mask, source: Records, code_lists: dict[str, CodeList], name: str
) -> None:
    """The two systems' codes look alike, but only ICD-10 has a chapter I: the circulation."""
    circulatory = codes.str.match(r"I\d\d").sum()
    wanted = any(code[0] == "I" for each in code_lists.values() for code in each.prefixes())
    if codes.empty:
        fault = "it has no codes at all"
    elif source.system == "OPCS-4" and circulatory > 0.02 * len(codes):
        fault = f"{circulatory:,} of its codes begin with I, as only ICD-10's do"
    elif readable.sum() <= len(codes) / 2:
        fault = f"only {readable.sum():,} of its {len(codes):,} codes have that system's form"
    elif wanted and not circulatory and len(codes) >= _ENOUGH_TO_TELL_THE_SYSTEM:
        fault = f"none of its {len(codes):,} codes begins with I, so they may be OPCS-4"
    else:
        return
    raise InputError(
        f"{name} is given as {source.system}, but {fault}. Correct `system` or `codes`."
    )
