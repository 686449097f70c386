"""Tables that set the methods' risks for the same patients beside one another."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.analyses.update.stream import Stream
from sinepost.models.sums import Bands, band_of
from sinepost.stats.curves import calibration_of
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.stats.paired import Pairing
from sinepost.stats.sample import Floats, divide
from sinepost.stats.thresholds import confusion_at, wilson_interval
from sinepost.study.update import Update
from sinepost.validation.evaluate import evaluate_clusters

LogOdds = dict[str, Floats]
"""By method, with `unchanged` first."""

_SAME_ORDER = ("unchanged", "intercept", "recalibration")
WIDEST_LOG_ODDS = 36  # Beyond it a risk rounds to 1, as with a troponin of 500.
_PERIODS = {"month": "M", "quarter": "Q", "year": "Y"}


def performance(stream: Stream, log_odds: Floats, groups: object, name: str) -> pd.DataFrame:
    """Return C, O:E, intercept, slope and Brier score for each of the groups, as column `name`."""
    risk = expit(log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS))
    predictions = {"cluster": groups, "outcome": stream.outcome, "risk": risk}
    return evaluate_clusters(pd.DataFrame(predictions)).rename(columns={"cluster": name})


def periods_of(stream: Stream, period: str) -> pd.Categorical:
    """Return names such as 2018Q3, which sort by time."""
    codes, found = stream.rows["time"].dt.to_period(_PERIODS[period]).factorize()
    return pd.Categorical.from_codes(codes, found.astype("str"))


def by_method(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)


def normal_limits(estimate: Floats, se: Floats) -> tuple[Floats, Floats]:
    """Return 95% limits. What was held fixed has none."""
    margin = NORMAL_QUANTILE * np.where(se > 0, se, np.nan)
    return estimate - margin, estimate + margin


def compare(
    stream: Stream, log_odds: LogOdds, bands: Bands, settings: Update
) -> dict[str, pd.DataFrame]:
    old, periods = log_odds["unchanged"], periods_of(stream, settings.period)

    def for_each(table: Callable[[Floats], pd.DataFrame]) -> pd.DataFrame:
        return by_method({method: table(new) for method, new in log_odds.items()})

    return {
        "comparison": _paired(stream, log_odds),
        "tracking": for_each(lambda new: performance(stream, new, periods, "period")),
        "calibration": for_each(
            lambda new: pd.DataFrame(calibration_of(stream.outcome, expit(new)))
        ),
        "net_benefit": for_each(lambda new: _net_benefit(stream, new, old, settings.thresholds)),
        "reclassification": for_each(lambda new: _reclassification(stream, new, old, bands)),
    }


def _paired(stream: Stream, log_odds: LogOdds) -> pd.DataFrame:
    """Return each method's performance, and its paired differences from no change.

    DeLong's test is valid here because no risk was fitted to its own outcome. It is left blank for
    the methods whose updates keep patients in their order.
    """
    pairing = Pairing.of(stream.outcome, patient=stream.patient)
    old_places = pairing.placements(log_odds["unchanged"])
    old_errors = (stream.outcome - expit(log_odds["unchanged"])) ** 2
    rows = {}
    for method, own in log_odds.items():
        brier: tuple[float, ...] = (np.nan,) * 3
        c = brier
        p = np.nan
        if method != "unchanged":
            brier = _mean_difference(stream, (stream.outcome - expit(own)) ** 2 - old_errors)
        if method not in _SAME_ORDER:
            test = pairing.difference(pairing.placements(own), old_places)
            c, p = (test.estimate, test.lower, test.upper), test.p
        rows[method] = performance(stream, own, method, "method").assign(
            **_interval("brier_difference", brier), **_interval("c_difference", c), delong_p=p
        )
    return pd.concat(rows, ignore_index=True)


def _net_benefit(stream: Stream, new: Floats, old: Floats, thresholds: list[float]) -> pd.DataFrame:
    """Return net benefit, that of flagging everyone, and the paired difference from no change."""
    new, old = expit(new), expit(old)
    differences, events_moved = [], []
    for at in thresholds:
        moves = (new >= at) * 1.0 - (old >= at)
        differences.append(_mean_difference(stream, moves * (stream.outcome - at) / (1 - at)))
        events_moved.append(np.count_nonzero(moves * stream.outcome))
    everyone = confusion_at(stream.outcome, new, np.zeros(len(thresholds)))
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "n": len(stream),
            "events": int(stream.outcome.sum()),
            "net_benefit": confusion_at(stream.outcome, new, thresholds).net_benefit(thresholds),
            "net_benefit_all": everyone.net_benefit(thresholds),
            **_interval("difference", tuple(np.reshape(differences, (-1, 3)).T)),
            "events_moved": events_moved,
        }
    )


def _reclassification(stream: Stream, new: Floats, old: Floats, bands: Bands) -> pd.DataFrame:
    """Count the patients who go from each risk group to each, with their observed risk."""
    before, after = (band_of(bands, expit(log_odds)) for log_odds in (old, new))
    cell = before * len(bands) + after
    cells = np.flatnonzero(np.bincount(cell))
    n, events = np.bincount(cell)[cells], np.bincount(cell, stream.outcome)[cells]
    before, after = np.divmod(cells, len(bands))
    names, (lower, upper) = np.array([band.name for band in bands]), wilson_interval(events, n)
    return pd.DataFrame(
        {
            "from_band": names[before],
            "to_band": names[after],
            "steps": after - before,
            "n": n,
            "events": events.astype(np.int64),
            "observed": events / n,
            "lower": lower,
            "upper": upper,
        }
    )


def _mean_difference(stream: Stream, differences: Floats) -> tuple[float, ...]:
    """Return a mean with its interval, taking each patient's episodes together."""
    mean, patients = differences.mean(), stream.patient.max() + 1
    totals = np.bincount(stream.patient, differences - mean)
    se = np.sqrt(divide(totals @ totals * patients, patients - 1)) / len(differences)
    return mean, *map(float, normal_limits(mean, se))


def _interval(name: str, values: tuple[object, ...]) -> dict[str, object]:
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), values, strict=True))
