"""The emergency department extract, in each of the layouts in which the NHS supplies it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sinepost.study.synthetic import EdLayout, Synthetic
from sinepost.synthetic.attendances import CODES, ENDINGS, SLOTS, draw_attendances, with_faults
from sinepost.synthetic.draws import labelled
from sinepost.synthetic.population import Block
from sinepost.synthetic.spelling import text

Tables = dict[str, pd.DataFrame]

# Each item's column in DARS ECDS, HES A&E, NCDR or UDAL, and SUS+.
_NAMES = pd.DataFrame.from_dict(
    {
        "id": ("RECORD_IDENTIFIER", "AEKEY", "EC_Ident", "PRIMARYKEY_ID"),
        "person": (
            "TOKEN_PERSON_ID", "PSEUDO_HESID", "Der_Pseudo_NHS_Number",
            "patient.nhs_number.value Pseudo",
        ),
        "site": ("SITE", "SITETRET", "Site_Code_of_Treatment", "attendance.location.site"),
        "trust": (
            "PROVIDER_CODE", "PROCODE3", "Der_Provider_Code", "attendance.location.hes_provider_3",
        ),
        "date": ("ARRIVAL_DATE", "ARRIVALDATE", "Arrival_Date", "attendance.arrival.date"),
        "time": ("ARRIVAL_TIME", "ARRIVALTIME", "Arrival_Time", "attendance.arrival.time"),
        "age": ("AGE_AT_ARRIVAL", "ARRIVALAGE", "Age_At_Arrival", "patient.age_at_arrival"),
        "department": (
            "DEPARTMENT_TYPE", "AEDEPTTYPE", "EC_Department_Type",
            "attendance.location.department_type",
        ),
        "category": (
            "ATTENDANCE_CATEGORY", "AEATTENDCAT", "EC_AttendanceCategory",
            "attendance.arrival.attendance_category",
        ),
        "arrival_mode": (
            "ARRIVAL_MODE", "AEARRIVALMODE", "EC_Arrival_Mode_SNOMED_CT",
            "attendance.arrival.arrival_mode.code",
        ),
        "status": (
            "DISCHARGE_STATUS", "AEATTENDDISP", "EC_Discharge_Status_SNOMED_CT",
            "attendance.discharge.status.code",
        ),
        "destination": (
            "DISCHARGE_DESTINATION", None, "Discharge_Destination_SNOMED_CT",
            "attendance.discharge.destination.code",
        ),
        "follow_up": (
            "DISCHARGE_FOLLOW_UP", None, "Discharge_Follow_Up_SNOMED_CT",
            "attendance.discharge.follow_up.code",
        ),
        "incident": (
            "AMBULANCE_INCIDENT_NUMBER", None, None, "attendance.arrival.ambulance_incident_number",
        ),
    },
    orient="index",
    columns=["dars", "hes", "ncdr", "sus"],
)  # fmt: skip


def emergency_tables(block: Block, settings: Synthetic) -> Tables:
    rows = draw_attendances(block)
    if settings.faults:
        rows = with_faults(block, rows)
    rows.loc[lacks_investigations(rows, settings), SLOTS["investigation"]] = -1
    return _LAYOUTS[settings.ed_layout](rows, settings.faults)


def lacks_investigations(rows: pd.DataFrame, settings: Synthetic) -> pd.Series:
    return (rows["hospital"] == 0) & settings.unsubmitted_investigations


def _dars(rows: pd.DataFrame, faults: bool) -> Tables:
    items = _ecds_items(rows)
    date = items["date"]
    if faults:
        items = items.fillna({"date": "1900-01-01", "status": "0", "destination": "0"})
    columns = {}
    for field in CODES:
        stem = field.upper()
        for number, code in enumerate(_codes(rows, field, "snomed", width=12), 1):
            # These neighbours catch a reader that matches names by their beginning.
            columns[f"{stem}_CODE_{number}"] = code
            columns[f"{stem}_DATE_{number}"] = date.where(code.notna())
            columns[f"{stem}S_VALID_APPROVED_{number}"] = labelled(
                np.zeros(len(rows), dtype=int), ["1"], where=code.notna()
            )
    table = _named(items, "dars").join(pd.DataFrame(columns)).assign(TREATMENT_FUNCTION_CODE="180")
    # As in a real extract, the order is alphabetical, so _10 comes before _2.
    return {"ed": table.sort_index(axis="columns")}


def _hes(rows: pd.DataFrame, faults: bool) -> Tables:
    items = _ecds_items(rows)
    # Infants are coded by age band: under a day, a week, four weeks, then 3, 6, 9 and 12 months.
    band = np.digitize(rows["age"] * 365, [1, 7, 29, 91, 182, 273])
    items = items.assign(
        time=items["time"].str.replace(":", "").str[:4],
        age=items["age"].where(items["age"] > 0, 7001 + band),
        category=np.where(rows["follow_up_visit"], "3", "1"),
        arrival_mode=np.where(rows["by_ambulance"], "1", "2"),
        status=rows["ending"].map(ENDINGS["cds"]),
    )
    investigations = _codes(rows, "investigation", "cds", width=12)
    treatments = _codes(rows, "treatment", "cds", width=12)
    main_treatments = [code.str[:2] for code in treatments]
    if faults:
        items = items.fillna({"date": "1800-01-01", "person": "null"})
        items["time"] = text(items["time"].astype("float64"))  # So 0034 becomes 34.
        local = rows["hospital"] % 4 == 1
        investigations = [code.mask(local, code + "01N") for code in investigations]
        main_treatments = [code.mask(local, code + " YY") for code in main_treatments]
    numbered = (
        _numbered("INVEST2", investigations)
        | _numbered("TREAT2", main_treatments)
        | _numbered("TREAT3", treatments)
    )
    return {"ed": _named(items, "hes").assign(**numbered)}


def _ncdr(rows: pd.DataFrame, faults: bool) -> Tables:
    table = _ncdr_core(rows)
    for field in CODES:
        listed, *others = _codes(rows, field, "snomed")
        for code in others:
            listed = listed + ((", " if faults else ",") + code).fillna("")
        table[f"Der_EC_{field.title()}_All"] = listed
    return {"ed": _with_nulls(table, faults)}


def _ncdr_wide(rows: pd.DataFrame, faults: bool) -> Tables:
    tables = {"ed": _ncdr_core(rows)}
    for field, slots in SLOTS.items():
        coded = rows[(rows[slots[0]] >= 0) & ~rows["copy"]]
        codes = _numbered(f"EC_{field.title()}", _codes(coded, field, "snomed", width=24))
        tables[f"{field}s"] = pd.DataFrame({"EC_Ident": coded["id"], **codes})
    return {name: _with_nulls(table, faults) for name, table in tables.items()}


def _sus(rows: pd.DataFrame, faults: bool) -> Tables:
    tables = {"ed": _with_nulls(_named(_ecds_items(rows), "sus"), faults)}
    originals = rows[~rows["copy"]]
    for field in CODES:
        codes = zip(
            _codes(originals, field, "snomed"), _codes(originals, field, "cds"), strict=True
        )
        tables[f"{field}s"] = pd.concat(
            pd.DataFrame(
                {
                    "PRIMARYKEY_ID": originals["id"],
                    "SNOMED_ID": position,
                    "code": snomed,
                    "equivalent_ae_code": cds,
                }
            ).dropna()
            for position, (snomed, cds) in enumerate(codes, 1)
        )
    return tables


_LAYOUTS: dict[EdLayout, Callable[[pd.DataFrame, bool], Tables]] = {
    "dars": _dars,
    "hes": _hes,
    "ncdr": _ncdr,
    "ncdr_wide": _ncdr_wide,
    "sus": _sus,
}


def _ecds_items(rows: pd.DataFrame) -> pd.DataFrame:
    arrival = text(rows["arrival"])
    ending = ENDINGS.loc[rows["ending"], ["status", "destination", "follow_up"]]
    return rows[["id", "person", "site"]].assign(
        trust=rows["site"].str[:3],
        date=arrival.str[:10],
        time=arrival.str[11:],
        age=rows["age"].astype("int64"),
        department=np.where(rows["major_department"], "01", "03"),
        category=np.where(rows["follow_up_visit"], "2", "1"),
        arrival_mode=np.where(rows["by_ambulance"], "1048031000000100", "1048071000000103"),
        incident=rows["incident_number"].where(rows["incident_noted"]),
        **ending.set_axis(rows.index),
    )


def _ncdr_core(rows: pd.DataFrame) -> pd.DataFrame:
    items = _ecds_items(rows)
    return _named(items.assign(time=items["time"] + ".0000000"), "ncdr").assign(
        Der_Dupe_Flag=rows["copy"].astype("int8")
    )


def _named(items: pd.DataFrame, system: str) -> pd.DataFrame:
    names = _NAMES[system].dropna()
    return items[names.index].rename(columns=names)


def _codes(rows: pd.DataFrame, field: str, coding: str, width: int = 0) -> list[pd.Series]:
    """Return a column for each slot, then blank ones up to `width`."""
    positions = [rows[slot].to_numpy() for slot in SLOTS[field]]
    positions += [np.full(len(rows), -1)] * (width - len(positions))
    codes = CODES[field][coding].array
    return [pd.Series(codes.take(at, allow_fill=True), index=rows.index) for at in positions]


def _numbered(stem: str, codes: list[pd.Series]) -> dict[str, pd.Series]:
    return {f"{stem}_{number:02d}": code for number, code in enumerate(codes, 1)}


def _with_nulls(table: pd.DataFrame, faults: bool) -> pd.DataFrame:
    """Spell blanks as a database export does."""
    return table.fillna("NULL") if faults else table
