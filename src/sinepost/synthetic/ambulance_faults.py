"""The flaws of real ambulance extracts. None hides a true value, so none may change the cohort."""

import numpy as np
import pandas as pd

from sinepost.synthetic.draws import Draws
from sinepost.synthetic.journeys import wall_clock
from sinepost.synthetic.spelling import sql_server_text, text, utc_text

# What gets typed where nothing could be measured.
_IMPLAUSIBLE = {
    "obspulsemanual": 0,
    "obsbpsystolic": 999,
    "obssp02air": 0,
    "obstempdeg": 3.7,
    "obsbloodsugar": 99,
}
_SHORTENED = {"Hospital": "Hosp.", "Royal Infirmary": "RI"}


def spell_times(frame: pd.DataFrame, *, faults: bool) -> pd.DataFrame:
    """Write instants on the wall clock. With faults, use two spellings and a sentinel date."""
    spelt = {}
    for name, instants in frame.select_dtypes("datetime").items():
        if not faults:
            spelt[name] = text(wall_clock(instants))
        elif name.startswith("inc"):
            spelt[name] = sql_server_text(wall_clock(instants)).fillna("Jan  1 1753  9:41AM")
        else:
            spelt[name] = utc_text(instants).fillna("1753-01-01T00:00:00Z")
    return frame.assign(**spelt)


def with_faults(frame: pd.DataFrame, draws: Draws) -> pd.DataFrame:
    """Spoil a table whose index gives each row's record. Draws are made for each record."""

    def some(share: float) -> np.ndarray:
        return draws.chance(share)[frame.index]

    spoilt = {}
    for name, column in frame.select_dtypes("category").items():
        spoilt[name] = _respelt(column, draws.index([80, 10, 10])[frame.index])
    for name in frame.columns.intersection(list(_IMPLAUSIBLE)):
        spoilt[name] = frame[name].mask(frame[name].isna() & some(0.2), _IMPLAUSIBLE[name])
    if "pcrage" in frame:
        unit_attached = some(0.05)
        age = text(frame["pcrage"])
        spoilt["pcrage"] = age.mask(unit_attached, age + frame["pcragetype"].astype("str"))
        spoilt["pcragetype"] = spoilt["pcragetype"].mask(unit_attached)
        spoilt["patient_id"] = frame["patient_id"].mask(
            frame["patient_id"].isna() & some(0.5), "n/a"
        )
    spoilt_frame = frame.assign(**spoilt)
    return pd.concat([spoilt_frame, spoilt_frame[some(0.005)]])


def _respelt(column: pd.Series, style: np.ndarray) -> pd.Series:
    """Give each value one of three spellings. The third spells a blank as NA."""
    spellings = np.array(
        [[level, level.upper(), _other_spelling(level)] for level in column.cat.categories]
        + [[None, None, "NA"]]
    )
    every = pd.Categorical(spellings.ravel())
    codes = every.codes.reshape(spellings.shape)[column.cat.codes, style]
    return pd.Series(pd.Categorical.from_codes(codes, every.categories), index=column.index)


def _other_spelling(level: str) -> str:
    if level in ("False", "True"):
        return str(int(level == "True"))
    for long, short in _SHORTENED.items():
        level = level.replace(long, short)
    return level.lower().replace("&", "&amp;") + " "
