"""What is known of each ambulance service's patient care record.

To recognise another, add it to `LAYOUTS`. Names are in lower case, and `*` stands for any text.
"""

from dataclasses import dataclass, field, fields
from functools import reduce
from typing import Any, Self


@dataclass(frozen=True)
class Layout:
    roles: dict[str, list[str]]
    """The names that each role's column may have. The roles are in docs/extracts.md."""
    after_decision: list[str]
    """Filled in after the decision to convey, so never predictors."""
    ids_and_times: list[str]
    """Nor are these."""
    impressions: list[str] = field(default_factory=list)
    """The crew's clinical impression, which is a predictor even if it fits `after_decision`."""
    observations: list[str] = field(default_factory=list)
    """Measured in sets."""
    primary_sets: list[str] = field(default_factory=list)
    """What `observation_type` calls the first set."""
    further_rows: list[str] = field(default_factory=list)
    """What it calls rows that hold other columns than the vital signs: part of the first set."""
    items: list[str] = field(default_factory=list)
    """Have a row for each thing given or used."""
    timed_by: dict[str, str] = field(default_factory=dict)
    """The column that says when each section was done."""
    at_hospital: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The column and value that mark a section's rows from the hospital's end of the journey."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Inclusive."""
    not_above: dict[str, str] = field(default_factory=dict)
    vital_signs: dict[str, str] = field(default_factory=dict)
    """The usual name of each, which brings its label and unit."""
    labels: dict[str, str] = field(default_factory=dict)
    """For the other columns."""

    def joined(self, other: Self) -> Self:
        both: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            ours, theirs = getattr(self, name), getattr(other, name)
            both[name] = ours | theirs if isinstance(ours, dict) else ours + theirs
        both["roles"] = {r: self.roles.get(r, []) + other.roles.get(r, []) for r in both["roles"]}
        return type(self)(**both)


LAYOUTS = {
    "Yorkshire Ambulance Service": Layout(
        roles={
            "record": ["unique_epr_id"],
            "person": ["patient_id", "person_id"],
            "incident": ["incident_number", "incnumber_hash"],
            "time": ["incdate"],
            "age": ["pcrage"],
            "age_unit": ["pcragetype"],
            "sex": ["pcrgender"],
            "ethnicity": ["pcrethnicitytext"],
            "conveyed": ["poctransported"],
            "destination": ["pocdestination"],
            "department": ["pocdepartment"],
            "left_scene": ["incdcaleftscene", "timeleftscene"],
            "reached_hospital": ["incarrivedestination", "timeatdest"],
            "observation_type": ["obsobservationtype", "obsobserationtype"],
            "observation_time": ["obstimecompleteduser"],
        },
        after_decision=[
            "poc*",
            "ponnotification*",
            "porreferral*",
            "prerefusal*",
            "*handover*",
            "*prealert*",
            "pcrisfinalised",
            # From the dispatch system
            "hospitalattended",
            "clinicattended",
            "timeclear",
        ],
        ids_and_times=[
            "rowid",
            "dob",
            "inc*callsign",
            "cb_*",
            "tbl_*",
            "loadedtogcp",
            "inc*onscene",
            "inctimepatside",
            "bbatimeofbirth",
            "ida*time",
            "idaexpirydate",
            "iextime",
            "irc*time",
            "irccprtimeyas",
            "obetime*",
            "obftime*",
            "obstime*",
            "obsmcassessmenttime",
            "protime",
            "psytime",
        ],
        impressions=["pocendcode"],
        observations=["obs*", "newsscore"],
        primary_sets=["primary"],
        further_rows=["mentalcapacity"],
        items=["idadrugname", "mobitemused", "iextype", "icntype"],
        timed_by={
            "ida*": "idastarttime",
            "iex*": "iextime",
            "obe*": "obetimeuser",
            "obf*": "obftimeuser",
        },
        at_hospital={"mob*": ("mobtype", "mobilityambtodestination")},
        # The limits of the SINEPOST study's own preparation.
        ranges={
            "obspulsemanual": (5, 220),
            "obsbpsystolic": (0, 300),
            "obsbpdiastolic": (0, 200),
            "obssp02air": (11, 100),
            "obstempdeg": (25, 50),
            "obsbloodsugar": (0, 40),
            "obspeakflow": (0, 800),
            "obspupilreactionleftsize": (0, 9),
            "obspupilreactionrightsize": (0, 9),
            "obsetco2": (0, 10),
            "ivasize": (0, 10),
        },
        not_above={"obsbpdiastolic": "obsbpsystolic", "obsbpdiastolic_next": "obsbpsystolic_next"},
        vital_signs={
            "pcrage": "age",
            "obspulsemanual": "pulse",
            "obsbpsystolic": "sbp",
            "obsbpdiastolic": "dbp",
            "obsrespiratoryrate": "rr",
            "obsresprate": "rr",
            "obssp02air": "spo2",
            "obstempdeg": "temp",
            "obsbloodsugar": "glucose",
            "obsgcs": "gcs",
            "obsgcsscore": "gcs",
            "obspainscore": "pain",
            "obspeakflow": "peakflow",
        },
        labels={
            "apgarscore": "Apgar score",
            "commsneeds": "Communication needs",
            "dnacpr": "Do-not-resuscitate decision",
            "historyofdementia": "History of dementia",
            "icnaseptic": "Aseptic cannulation",
            "icntype": "Cannula",
            "idadrugname": "Drug given",
            "iextype": "Immobilisation",
            "incclinician1grade": "First clinician's grade",
            "incclinician2grade": "Second clinician's grade",
            "inclocationtype": "Type of location",
            "incpostcodedistrict": "Postcode district",
            "initialpresentation": "Initial presentation",
            "ipatype": "Advice given",
            "ivasize": "Airway size",
            "ivatype": "Airway care",
            "mobitemused": "Mobility",
            "obeabnormalitytype": "ECG abnormality",
            "obelead": "ECG leads",
            "obfarmweakness": "Arm weakness",
            "obffacialpalsy": "Facial palsy",
            "obsavpu": "Consciousness (AVPU)",
            "obsecgmonitored": "ECG monitored",
            "obsetco2": "End-tidal carbon dioxide",
            "obspupilreactionleftsize": "Left pupil size",
            "obspupilreactionrightsize": "Right pupil size",
            "obssupplimentaloxy": "Supplemental oxygen",
            "patientallergies": "Allergies",
            "pcrethnicitytext": "Ethnic group",
            "pcrgender": "Gender",
            "pocendcode": "Clinical impression",
        },
    ),
}
KNOWN = reduce(Layout.joined, LAYOUTS.values())
"""Every layout at once. Services' names differ, so an extract meets only its own."""
