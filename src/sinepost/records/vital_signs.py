"""Labels, units and possible ranges for variables that go by well-known names."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sinepost.records.ages import AGE_RANGE
from sinepost.records.candidates import AGE, NEXT, PREVIOUS_CONTACT
from sinepost.study.ambulance_layouts import KNOWN

_USUALLY = 0.99
# Outside a range, these are no sign of another unit, however common they are.
_CODES_FOR_NO_VALUE = (-999, -99, -9, -8, -1, 0, 99, 888, 998, 999, 9999)


class Measurement(NamedTuple):
    label: str
    unit: str = ""
    possible: tuple[float, float] | None = None
    median: tuple[float, float] | None = None
    """Any cohort's median is within these in this unit, and outside them in another."""

    def fits(self, values: NDArray[np.floating]) -> bool:
        """A temperature may be in Fahrenheit, `hr` the hour, and pain a yes or no."""
        if self.possible is None:
            return True
        within = (values >= self.possible[0]) & (values <= self.possible[1])
        telling = within | ~np.isin(values, _CODES_FOR_NO_VALUE)
        values, within = values[telling], within[telling]
        if np.isin(values, (0, 1)).all():
            return False
        if self.median:
            return bool(self.median[0] <= np.median(values) <= self.median[1])
        return bool(within.mean() >= _USUALLY)


# By the names that they go by, in lower case and without spaces or underscores.
_MEASUREMENTS = {
    f"age|{AGE.replace('_', '')}": Measurement("Age", "years", AGE_RANGE),
    "pulse|pulserate|heartrate|hr": Measurement("Pulse", "beats/min", (0, 300), (40, 200)),
    "sbp|sysbp|systolic|systolicbp|bpsys": Measurement(
        "Systolic blood pressure", "mmHg", (0, 300), (30, 220)
    ),
    "dbp|diabp|diastolic|diastolicbp|bpdias": Measurement(
        "Diastolic blood pressure", "mmHg", (0, 200), (30, 130)
    ),
    "rr|resp|resprate|respiratoryrate": Measurement(
        "Respiratory rate", "breaths/min", (0, 120), (8, 70)
    ),
    "spo2|sats|o2sat|oxygensaturation": Measurement("Oxygen saturation", "%", (0, 100), (50, 100)),
    "temp|temperature|tempc": Measurement("Temperature", "°C", (20, 45), (30, 41)),
    # A hyperosmolar crisis can pass 60.
    "glucose|bloodglucose|bloodsugar": Measurement("Blood glucose", "mmol/L", (0, 100), (3, 35)),
    # The motor score stops at 6, and the Revised Trauma Score's code at 4.
    "gcs|gcstotal": Measurement("Glasgow Coma Scale", "", (3, 15), (7, 15)),
    "news|news2|newsscore": Measurement("National Early Warning Score", "", (0, 20)),
    "pain|painscore": Measurement("Pain score", "", (0, 10)),
    "peakflow": Measurement("Peak flow", "L/min", (0, 900), (50, 700)),
    PREVIOUS_CONTACT.replace("_", ""): Measurement("Ambulance contact in the last 24 hours"),
}
_BY_NAME = {name: known for names, known in _MEASUREMENTS.items() for name in names.split("|")}


def well_known(name: str) -> Measurement | None:
    """Where preparing an extract blanks what is outside a range, that is the range."""
    first = name.casefold().removesuffix(NEXT)
    column, _, item = first.partition("=")
    known = _BY_NAME.get(re.sub(r"[\s_.-]", "", KNOWN.vital_signs.get(first, first)))
    if label := KNOWN.labels.get(column):
        known = Measurement(f"{label}: {item}" if item else label)
    if first in KNOWN.ranges:
        known = (known or Measurement(first))._replace(possible=KNOWN.ranges[first])
    if known and first != name.casefold():
        return known._replace(label=f"{known.label}, repeated")
    return known
