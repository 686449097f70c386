"""What each kind of emergency department extract calls its columns.

To recognise another, add it to `LAYOUTS`. The roles are described in docs/extracts.md.
"""

from sinepost.readers.table import Table
from sinepost.records.roles import Names, find_roles

LAYOUTS: dict[str, Names] = {
    "DARS ECDS": {
        "record": ["RECORD_IDENTIFIER"],
        "person": ["STUDY_ID", "TOKEN_PERSON_ID"],
        "lasting_person": ["TOKEN_PERSON_ID"],
        "incident": ["AMBULANCE_INCIDENT_NUMBER"],
        "site": ["SITE"],
        "trust": ["PROVIDER_CODE"],
        "arrival": ["ARRIVAL_DATE"],
        "arrival_time": ["ARRIVAL_TIME"],
        "age": ["AGE_AT_ARRIVAL"],
        "sex": ["STATED_GENDER", "SEX"],
        "department": ["DEPARTMENT_TYPE"],
        "category": ["ATTENDANCE_CATEGORY"],
        "arrival_mode": ["ARRIVAL_MODE"],
        "status": ["DISCHARGE_STATUS"],
        "destination": ["DISCHARGE_DESTINATION"],
        "follow_up": ["DISCHARGE_FOLLOW_UP"],
        "investigations": ["INVESTIGATION_CODE_#"],
        "treatments": ["TREATMENT_CODE_#"],
    },
    "HES A&E": {
        "record": ["AEKEY"],
        "person": ["STUDY_ID", "ENCRYPTED_HESID", "PSEUDO_HESID", "TOKEN_PERSON_ID"],
        "lasting_person": ["ENCRYPTED_HESID", "PSEUDO_HESID", "TOKEN_PERSON_ID"],
        "site": ["SITETRET"],
        "trust": ["PROCODE3"],
        "arrival": ["ARRIVALDATE"],
        "arrival_time": ["ARRIVALTIME"],
        "age": ["ARRIVALAGE", "ACTIVAGE"],
        "sex": ["SEX"],
        "department": ["AEDEPTTYPE"],
        "category": ["AEATTENDCAT"],
        "arrival_mode": ["AEARRIVALMODE"],
        "status": ["AEATTENDDISP"],
        "investigations": ["INVEST2_#", "INVEST_#"],
        "treatments": ["TREAT3_#", "TREAT2_#", "TREAT_#"],
    },
    "NCDR or UDAL": {
        "record": ["EC_Ident"],
        "person": ["Der_Pseudo_NHS_Number"],
        "site": ["Site_Code_of_Treatment", "Der_Provider_Site_Code"],
        "trust": ["Der_Provider_Code"],
        "arrival": ["Der_EC_Arrival_Date_Time", "Arrival_Date"],
        "arrival_time": ["Arrival_Time"],
        "age": ["Age_At_Arrival"],
        "sex": ["Sex"],
        "duplicate": ["Der_Dupe_Flag"],
        "department": ["EC_Department_Type"],
        "category": ["EC_AttendanceCategory"],
        "arrival_mode": ["EC_Arrival_Mode_SNOMED_CT"],
        "status": ["EC_Discharge_Status_SNOMED_CT"],
        "destination": ["Discharge_Destination_SNOMED_CT"],
        "follow_up": ["Discharge_Follow_Up_SNOMED_CT"],
        "investigations": ["Der_EC_Investigation_All", "EC_Investigation_#"],
        "treatments": ["Der_EC_Treatment_All", "EC_Treatment_#"],
    },
    "SUS+": {
        "record": ["PRIMARYKEY_ID"],
        "person": ["patient.nhs_number.value Pseudo"],
        "incident": ["attendance.arrival.ambulance_incident_number"],
        "site": ["attendance.location.site"],
        "trust": ["attendance.location.hes_provider_3"],
        "arrival": ["attendance.arrival.date"],
        "arrival_time": ["attendance.arrival.time"],
        "age": ["patient.age_at_arrival"],
        "sex": ["patient.stated_gender"],
        "department": ["attendance.location.department_type"],
        "category": ["attendance.arrival.attendance_category"],
        "arrival_mode": ["attendance.arrival.arrival_mode.code"],
        "status": ["attendance.discharge.status.code"],
        "destination": ["attendance.discharge.destination.code"],
        "follow_up": ["attendance.discharge.follow_up.code"],
        "child_codes": ["code"],
    },
}


def recognise(table: Table) -> str:
    """Return the layout that accounts for the most roles."""
    return max(LAYOUTS, key=lambda layout: len(find_roles(table, LAYOUTS[layout])))


def usual_names(first: str | None = None) -> dict[str, list[str]]:
    """Return every layout's names for each role, with one layout's ahead of the rest."""
    names: dict[str, list[str]] = {}
    for layout in sorted(LAYOUTS, key=lambda layout: layout != first):
        for role, options in LAYOUTS[layout].items():
            names.setdefault(role, []).extend(options)
    return names
