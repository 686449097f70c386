"""The true risk of a non-urgent attendance. It is invented, and says nothing of real patients."""

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.synthetic.assessments import AGE, PREVIOUS_CONTACT
from sinepost.synthetic.observations import Values
from sinepost.synthetic.presentations import IMPRESSION_LOG_ODDS

_INTERCEPT = -2.3

# Log odds at each knot: straight between knots, flat beyond them, and 0 for a blank.
_CURVES: dict[str, dict[float, float]] = {
    AGE: {18: 0.35, 45: 0.15, 70: -0.1, 90: -0.2},
    "obspulsemanual": {40: -0.7, 62: 0, 88: 0.05, 110: -0.3, 140: -0.8},
    "obsresprate": {8: -0.7, 14: 0.05, 18: 0.05, 24: -0.35, 32: -0.7},
    "obsbpsystolic": {80: -0.8, 112: 0, 155: 0.05, 210: -0.5},
    "obssp02air": {86: -0.6, 94: -0.15, 98: 0.1},
    "obstempdeg": {34.5: -0.6, 36.1: 0, 37.3: 0.05, 38.5: -0.7},
    "obsbloodsugar": {2.5: -0.5, 4.5: 0, 9: 0, 18: -0.5},
    "obsgcsscore": {9: -0.7, 14: -0.2, 15: 0},
    "obspainscore": {0: 0.1, 4: 0, 10: -0.35},
    "newsscore": {0: 0.1, 3: 0, 8: -0.3},
}
# Log odds of each level; 0 for the others and for a blank.
_LEVELS = {
    "pocendcode": IMPRESSION_LOG_ODDS.to_dict(),
    "mobitemused": {"SelfMobile": 0.45, "CarryChair": -0.25, "Stretcher": -0.6},
    "inclocationtype": {"Public Place": 0.2, "Care Home": -0.15, "GP Surgery": -0.45},
    "obelead": {"12Lead": -0.25},
    "obeabnormalitytype": {"AF": -0.2, "LBBB": -0.3, "STEMI": -2.0},
    "obfarmweakness": {"Left": -0.8, "Right": -0.8},
    "icntype": {"IV": -0.6, "IO": -2.0},
    "iextype": {"Scoop": -0.5, "CervicalCollar": -0.6, "VacuumSplint": -0.9},
    "idadrugname_oxygen": {"True": -0.4},
    "idadrugname_morphine_sulphate": {"True": -0.5},
    "idadrugname_aspirin": {"True": -0.3},
    PREVIOUS_CONTACT: {"True": 0.35},
}


def true_risk(recorded: pd.DataFrame, hospital_effect: Values) -> Values:
    """Return each risk from recorded values alone, so that a good enough model could match it."""
    log_odds = _INTERCEPT + hospital_effect + _interactions(recorded)
    for name, curve in _CURVES.items():
        log_odds += np.nan_to_num(np.interp(recorded[name], list(curve), list(curve.values())))
    for name, effects in _LEVELS.items():
        column = recorded[name].array
        by_code = [effects.get(level, 0.0) for level in column.categories]
        log_odds += np.take([*by_code, 0.0], column.codes)  # A blank's code is -1.
    return expit(log_odds)


def _interactions(recorded: pd.DataFrame) -> Values:
    presentation, age = recorded["initialpresentation"], recorded[AGE]
    walking = recorded["mobitemused"] == "SelfMobile"
    shocked = recorded["obspulsemanual"] > recorded["obsbpsystolic"]
    return (
        -0.9 * ((presentation == "Head Injury") & (age >= 65))
        + 0.6 * ((presentation == "Chest Pain") & (age < 40))
        + 0.3 * (walking & (recorded["newsscore"] == 0))
        - 0.4 * shocked
    ).to_numpy()
