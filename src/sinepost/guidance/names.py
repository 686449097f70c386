"""What a column's name suggests. These make guesses for a person to confirm, and nothing more."""

import re

PERSON = r"patient|person|subject|nhs|mrn"
ID = (
    r"ids?|key|identifier|uuid|guid|pseudo(nym\w*)?|mrn|rowid"
    rf"|({PERSON}|hospital|record|case) ?(id|no|number)|^({PERSON})$"
)
PERSONAL = (
    r"(sur|fore|first|last|full|patient) ?name|^name$|address|\w*post ?code\w*|\w*phone|email"
)
DATE = r"(?!candidate|sedate|validate)\w*date|datetime|timestamp|dob"
CODE = r"\w*code|type|group|category|status"
QUANTITY = r"\w*score|count|age|n|num|number"
LATER = (
    r"outcome|died|death|dead|mortality|admitted|disposal|disposition|los|length of stay"
    r"|non ?urgent|avoidable"
)
AFTER_DECISION = LATER + r"|\w*(handover|destination|convey|transport)\w*|hospital|pre ?alert"

# Each list has the likeliest first.
OUTCOME = [r"non ?urgent|avoidable", r"outcome|target|label|event|^y$", LATER]
CLUSTER = [r"hospital|site|cluster", r"cent(re|er)|trust|provider|practice|clinic", r"region"]
ATTENDANCE_TIME = [r"(arriv|attend|incident|visit|admi)\w*", r"^(date|time|date ?time)$"]

_OWN_PERSON = rf"({PERSON}) (id|key|no|number|identifier)|^({PERSON})$"
_SEX = r"sex|gender"
AMBULANCE_ROLES = {
    "record": [r"(e?pc?r|record|case|form) (id|key|no|number)", r"^id$"],
    "person": [_OWN_PERSON],
    "incident": [r"(incident|call|cad) (id|no|number)"],
    "left_scene": [r"(left|leave|depart\w*) scene"],
    "time": [r"(incident|call) (date|date ?time)", r"(incident|call) time", r"^(date|date ?time)$"],
    "time_of_day": [r"(incident|call) time", r"^time$"],
    "age_unit": [r"age (units?|type)"],
    "age": [r"^(patient )?age( years)?$"],
    "sex": [_SEX],
    "conveyed": [r"conveyed|transported"],
    "destination": [r"destination|hospital"],
    "department": [r"department"],
}
EMERGENCY_ROLES = {
    "record": [r"(attendance|record|episode|visit) (id|key|no|number)", r"^id$"],
    "person": [_OWN_PERSON],
    "incident": [r"(incident|call|cad) (id|no|number)"],
    "site": [r"site", r"hospital"],
    "arrival": [r"(arriv|attend)\w* (date|date ?time)", r"arriv\w* time", r"^arriv\w*( at)?$"],
    "arrival_time": [r"arriv\w* time"],
    "age": [r"^(patient )?age( years)?$"],
    "department": [r"(department|dept) type"],
    "category": [r"attend\w* cat\w*"],
    "arrival_mode": [r"arriv\w* mode|mode of arrival"],
    "status": [r"discharge status", r"disposal"],
    "destination": [r"destination"],
    "follow_up": [r"follow ?up"],
    "investigations": [r"investigations?( codes?)?( \d+)?$"],
    "treatments": [r"treatments?( codes?)?( \d+)?$"],
}


def suggests(name: str, pattern: str) -> bool:
    """Whether whole words of a name fit a pattern, be it `patientID` or `PATIENT_ID`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
    return re.search(rf"\b(?:{pattern})\b", words) is not None


def likeliest(names: list[str], patterns: list[str]) -> str | None:
    """Return the shortest of the names that fit the first pattern that any does."""
    for pattern in patterns:
        if fitting := [name for name in names if suggests(name, pattern)]:
            return min(fitting, key=lambda name: (len(name), name.casefold()))
    return None
