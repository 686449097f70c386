"""Who called an ambulance, when, and whether they can be followed into hospital.

Times here are true instants, in UTC. Only the extracts show them as wall-clock times.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from sinepost.synthetic.draws import Draws

STUDY_START, STUDY_END = "2019-07-01", "2020-02-29"
ADULT_AGE = 18
HOUR, DAY = 60, 24 * 60

# The extracts begin a little before the study, as they must for previous contacts to be seen.
_FIRST_DAY = np.datetime64("2019-06-28T00:00")
_DAYS = 248
_CALLS_BY_HOUR = (6, 5, 4, 4, 3, 3, 4, 5, 7, 9, 10, 10, 10, 9, 9, 9, 9, 9, 9, 9, 8, 8, 7, 6)
_PATIENTS_BY_CALLS = (820, 115, 35, 14, 7, 4, 3, 2)


def draw_journeys(draws: Draws, hospitals: pd.DataFrame, first_record: int) -> pd.DataFrame:
    """Return one row a call, with each patient's calls together and in order of time."""
    calls = draws.index(_PATIENTS_BY_CALLS) + 1
    plant_clock_change = first_record == 0
    if plant_clock_change:
        calls[:2] = 1, 2
    patient = np.repeat(np.arange(draws.size), calls)[: draws.size]
    first_call = np.diff(patient, prepend=-1) > 0

    home = draws.index(hospitals["size"])
    # Even the smallest hospital has a patient.
    home[: len(hospitals)] = np.arange(len(hospitals))[: draws.size]
    home = home[patient]
    away = ~first_call & draws.chance(0.2)
    hospital = np.where(away, draws.index(hospitals["size"]), home)

    age = _ages(draws)[patient]
    age = np.where(age < 25, age, age + hospitals["age_shift"].to_numpy()[home]).clip(max=104)
    illness = draws.normal(hospitals["illness_shift"].to_numpy()[hospital] + (age - 60) / 80, 0.95)
    conveyed = draws.chance(expit(0.45 + 0.3 * illness))
    journeys = pd.DataFrame(
        {
            "record": first_record + np.arange(draws.size),
            "patient": first_record + patient,
            "first_call": first_call,
            "hospital": hospital,
            "age": age,
            "illness": illness,
            "incident": _incident_times(draws, patient, first_call),
            "conveyed": conveyed,
            "taken_to_ed": conveyed & draws.chance(0.88),
            "identified": draws.chance(0.72)[patient],
            "in_ed_extract": draws.chance(0.84),
            "minutes_to_arrival": _minutes_to_arrival(draws),
            "incident_timed": (calls[patient] > 1) | draws.chance(0.998),
            "arrival_timed": draws.chance(0.998),
            "outcome_recorded": draws.chance(0.985),
        }
    )
    if plant_clock_change:
        _plant_clock_change(journeys)
    return _with_consequences(journeys)


def wall_clock(instants: pd.Series) -> pd.Series:
    """Return what a clock in England showed."""
    return instants.dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.tz_localize(None)


def minutes(counts: NDArray[np.int64] | pd.Series) -> NDArray[np.timedelta64]:
    return np.asarray(counts).astype("timedelta64[m]")


def _ages(draws: Draws) -> NDArray[np.float64]:
    child = 18 * draws.rng.random(draws.size) ** 2
    younger = 18 + 47 * draws.rng.random(draws.size)
    older = draws.normal(79, 9).clip(min=55)
    return np.choose(draws.index([7, 42, 51]), [child, younger, older])


def _incident_times(
    draws: Draws, patient: NDArray[np.int64], first_call: NDArray[np.bool_]
) -> NDArray[np.datetime64]:
    """A patient's calls are at least nine hours apart, so each arrival has one possible call."""
    soon = draws.between(9 * HOUR, 36 * HOUR)
    later = draws.between(2 * DAY, 25 * DAY)
    elapsed = np.cumsum(np.where(first_call, 0, np.where(draws.chance(0.3), soon, later)))
    elapsed -= elapsed[first_call][patient]
    span = np.maximum.reduceat(elapsed, np.flatnonzero(first_call))
    day = draws.rng.integers(0, _DAYS - span // DAY)[patient]
    time_of_day = (draws.index(_CALLS_BY_HOUR) * HOUR + draws.between(0, 59))[patient]
    return _FIRST_DAY + minutes(day * DAY + time_of_day + elapsed)


def _minutes_to_arrival(draws: Draws) -> NDArray[np.int64]:
    """A few wait past the six hours within which records are linked."""
    usual = np.exp(draws.normal(np.log(75), 0.35)).clip(20, 4 * HOUR).astype(np.int64)
    return np.where(draws.chance(0.01), draws.between(7 * HOUR + 5, 8 * HOUR), usual)


def _plant_clock_change(journeys: pd.DataFrame) -> None:
    """Give the first two patients the journeys that wall-clock arithmetic gets wrong.

    On 27 October 2019, one calls at 01:50 summer time and arrives at 01:10 winter time. The other
    calls at 12:00 the day before and again at 11:30, which is 24.5 hours later.
    """
    planted = journeys.index[:3]
    journeys.loc[planted, "incident"] = pd.to_datetime(
        ["2019-10-27 00:50", "2019-10-26 11:00", "2019-10-27 11:30"]
    )
    journeys.loc[planted, "minutes_to_arrival"] = [20, 60, 60]
    journeys.loc[planted, "age"] = [71.5, 44.5, 44.5]
    followed = journeys.select_dtypes(bool).columns.drop("first_call")
    journeys.loc[planted, followed] = True


def _with_consequences(journeys: pd.DataFrame) -> pd.DataFrame:
    incident = journeys["incident"]
    attended = journeys["taken_to_ed"] & journeys["in_ed_extract"]
    linkable = (
        attended
        & journeys[["identified", "incident_timed", "arrival_timed"]].all(axis="columns")
        & (journeys["minutes_to_arrival"] < 6 * HOUR)
    )
    in_period = wall_clock(incident).dt.normalize().between(STUDY_START, STUDY_END)
    return journeys.assign(
        arrival=incident + minutes(journeys["minutes_to_arrival"]),
        previous_contact=~journeys["first_call"] & (incident.diff() < pd.Timedelta(hours=24)),
        attended=attended,
        linkable=linkable,
        in_cohort=(
            linkable & in_period & (journeys["age"] >= ADULT_AGE) & journeys["outcome_recorded"]
        ),
    )
