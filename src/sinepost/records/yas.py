"""What is known of Yorkshire Ambulance Service's patient care record. `*` stands for any text."""

ROLES = {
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
}

# The limits of the SINEPOST study's own preparation, which are inclusive.
RANGES: dict[str, tuple[float, float]] = {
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
}
NOT_ABOVE = {"obsbpdiastolic": "obsbpsystolic", "obsbpdiastolic_next": "obsbpsystolic_next"}

# For the columns that are not vital signs.
LABELS = {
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
}

PRIMARY_SET = "primary"
# These rows hold other columns than the vital signs, so they are part of the first set.
CAPACITY_SET = "mentalcapacity"

# The column that says when each section was done.
TIMED_BY = {
    "ida*": "idastarttime",
    "iex*": "iextime",
    "obe*": "obetimeuser",
    "obf*": "obftimeuser",
}
# The column and value that mark a section's rows from the hospital's end of the journey.
AT_HOSPITAL = {"mob*": ("mobtype", "mobilityambtodestination")}

CLINICAL_IMPRESSION = "pocendcode"  # the one column of its section that comes before the decision
AFTER_DECISION = [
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
]
IDS_AND_TIMES = [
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
]
