"""Chest-pain episodes whose true risk drifts from T-MACS, and the records of what followed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from sinepost.study.synthetic import ChestPain
from sinepost.synthetic.draws import Draws

FIRST_DAY, DRIFT_DAY, LAST_DAY = "2016-06-01", "2018-07-01", "2020-10-31"
HOSPITALS = {"Northgate": 0.5, "Riverside": 0.35, "Westmoor": 0.15}
# How common each finding is, and its coefficient in T-MACS.
_FINDINGS = {
    "ecg_ischaemia": (0.07, 1.713),
    "crescendo_angina": (0.10, 0.847),
    "right_arm_pain": (0.12, 0.607),
    "vomiting": (0.05, 1.417),
    "sweating": (0.05, 2.058),
    "hypotension": (0.02, 1.208),
}
_LOWEST_TROPONIN = 5
_RETURNS_AFTER_DAYS = 100
_OTHER_DIAGNOSES = ["R074", "I209", "I48X", "K219", "J189", "K409", "K509"]


class Stream(NamedTuple):
    episodes: pd.DataFrame
    admissions: pd.DataFrame
    deaths: pd.DataFrame
    truth: pd.DataFrame
    """Each episode's `true_risk` of infarction, and which events came within 30 days."""


def chest_pain(settings: ChestPain, seed: int) -> Stream:
    """The records stop on the last day of the episodes, so the last month's follow-up is short."""
    episodes, log_odds = _episodes(Draws(settings.episodes, seed, 0, "chest pain"), settings.drift)
    draws = Draws(settings.episodes, seed, 0, "what followed")
    infarction = draws.chance(expit(log_odds))
    truth = pd.DataFrame(
        {
            "episode": episodes["episode"],
            "true_risk": expit(log_odds),
            "infarction": infarction,
            "revascularisation": draws.chance(np.where(infarction, 0.5, 0.01)),
            "death": draws.chance(np.where(infarction, 0.06, 0.004))
            & ~episodes["patient"].duplicated(keep="last"),
        }
    )
    arrived = episodes["arrived"].to_numpy().astype("datetime64[D]")
    deaths = pd.DataFrame(
        {"patient": episodes["patient"], "died": _sent(arrived + draws.between(3, 30))}
    )
    return Stream(
        episodes,
        _admissions(draws, episodes["patient"], arrived, truth),
        deaths[truth["death"]].dropna(),
        truth.astype(dict.fromkeys(truth.select_dtypes(bool), int)),
    )


def _episodes(draws: Draws, drift: bool) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    first = np.datetime64(FIRST_DAY, "m")
    minutes = int((np.datetime64(LAST_DAY) + 1 - first).astype(int))
    arrived = first + np.sort(draws.between(0, minutes - 1))
    frailty = draws.normal()
    age = np.clip(draws.normal(56 + 6 * frailty, 14), 18, 100).round()
    injury = np.where(draws.chance(0.09), draws.normal(2.0, 1.0), 0)
    troponin = np.exp(draws.normal(1.65 + 0.35 * frailty + injury, 0.55)).round()
    too_low = troponin < _LOWEST_TROPONIN
    findings = {
        name: draws.chance(share * np.exp(0.3 * frailty)) for name, (share, _) in _FINDINGS.items()
    }
    history = {"diabetes": 0.17, "smoker": 0.25, "aspirin": 0.3}
    risk_factors = {name: draws.chance(share) for name, share in history.items()}

    drifted = drift & (arrived >= np.datetime64(DRIFT_DAY))
    log_odds = (
        np.where(drifted, -5.466, -4.766)
        + np.where(drifted, 0.07, 0.089) * np.where(too_low, _LOWEST_TROPONIN / 2, troponin)
        + sum(coefficient * findings[name] for name, (_, coefficient) in _FINDINGS.items())
        # What T-MACS lacks. Aspirin says nothing.
        + 0.02 * (age - 62)
        + 0.5 * (risk_factors["diabetes"] - history["diabetes"])
        + 0.3 * (risk_factors["smoker"] - history["smoker"])
    )
    frame = pd.DataFrame(
        {
            "episode": _ids("E", np.arange(draws.size)),
            "patient": _ids("P", _patients(draws, arrived)),
            "hospital": draws.category(HOSPITALS),
            "arrived": arrived.astype("datetime64[s]"),
            **{name: found.astype(int) for name, found in findings.items()},
            "troponin_t_ng_l": np.where(
                too_low, f"<{_LOWEST_TROPONIN}", troponin.astype(int).astype(str)
            ),
            "age": age.astype(int),
            **{name: found.astype(int) for name, found in risk_factors.items()},
        }
    )
    return frame, log_odds


def _patients(draws: Draws, arrived: NDArray[np.datetime64]) -> NDArray[np.intp]:
    """Some patients come back once, so much later that no record belongs to both episodes."""
    patient = np.arange(draws.size)
    earlier = arrived.searchsorted(arrived - np.timedelta64(_RETURNS_AFTER_DAYS, "D")) - 1
    returns = draws.chance(0.08) & (earlier >= 0)
    returns &= ~returns[earlier]
    returning = np.flatnonzero(returns)
    returning = returning[np.unique(earlier[returning], return_index=True)[1]]
    patient[returning] = earlier[returning]
    return patient


def _admissions(
    draws: Draws, patient: pd.Series, arrived: NDArray[np.datetime64], truth: pd.DataFrame
) -> pd.DataFrame:
    """Among them are near misses: late infarctions, secondary codes, hernias and angiograms."""

    def one_of(*codes: str) -> NDArray[np.str_]:
        return np.array(codes)[draws.between(0, len(codes) - 1)]

    infarction, treated = truth["infarction"].to_numpy(), truth["revascularisation"].to_numpy()
    too_late = draws.chance(0.01) & ~infarction & ~treated
    wait = np.where(draws.chance(0.85), draws.between(0, 1), draws.between(2, 30))
    wait = np.where(too_late, draws.between(31, 60), wait)
    procedure = np.select(
        [treated, draws.chance(0.1)], [one_of("K751", "K491", "K453"), "K634"], default=""
    )
    operated = arrived + np.maximum(wait, np.minimum(wait + draws.between(0, 3), 30))
    admissions = pd.DataFrame(
        {
            "patient": patient,
            "admitted": _sent(arrived + wait),
            "diag_01": np.where(
                infarction | too_late,
                one_of("I214", "I210", "I219", "I229", "I238"),
                one_of(*_OTHER_DIAGNOSES),
            ),
            "diag_02": np.where(draws.chance(0.03), "I214", one_of("I10X", "E119", "")),
            "operated": _sent(operated).where(procedure != ""),
            "opertn_01": np.where(operated > np.datetime64(LAST_DAY), "", procedure),
        }
    )
    admitted = infarction | treated | too_late | draws.chance(0.3)
    return admissions[admitted].dropna(subset="admitted")


def _sent(days: NDArray[np.datetime64]) -> pd.Series:
    """Return days as text, blank if they are after the records' last."""
    return pd.Series(days.astype(str), dtype="str").mask(days > np.datetime64(LAST_DAY))


def _ids(letter: str, numbers: ArrayLike) -> pd.Series:
    return letter + pd.Series(numbers).add(1).astype("str").str.zfill(7)
