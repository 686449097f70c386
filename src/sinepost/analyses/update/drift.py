"""Whether and when a model's calibration moved.

A model can be wrong from the first day, or wrong at one hospital, without drifting. So each
hospital gets its own intercept, all share a slope, and the test is whether those stayed put: a
CUSUM of their scores, whose largest excursion over every day is that of a Brownian bridge (Zeileis
and Hornik 2007). Looking at days only, and estimating more than one parameter, make it cautious.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, kolmogorov, logit

from sinepost.analyses.update.filter import SUREST_LOG_ODDS
from sinepost.analyses.update.static import FEWEST_OF_EACH_OUTCOME, can_fit
from sinepost.analyses.update.stream import Stream
from sinepost.analyses.update.tables import TABLES
from sinepost.stats.likelihood import Expansion, Logistic, maximise
from sinepost.stats.sample import Floats, Integers, Runs, divide

_RIDGE = 1e-6  # keeps the slope finite if the outcomes are separated, or no log odds differ


def drift_tests(stream: Stream, log_odds: Floats, false_alarm_rate: float) -> pd.DataFrame:
    """Test the `level` and the `slope` of everyone (a blank `cluster`), and each hospital's level.

    `p` allows for every date and every row of the table: half of the false-alarm rate goes to
    everyone's level, a quarter to the slope and a quarter to the hospitals (Bonferroni).
    """
    mixed = stream.rows.groupby("cluster")["outcome"].transform("nunique").to_numpy() > 1
    stream, log_odds = stream[mixed], log_odds[mixed]
    if not can_fit(stream) or stream.day[0] == stream.day[-1]:
        return pd.DataFrame(columns=TABLES["drift"])
    cluster, names = stream.rows["cluster"].factorize(sort=True)
    level, slope = _scores(
        stream.outcome, log_odds.clip(-SUREST_LOG_ODDS, SUREST_LOG_ODDS), cluster
    )
    risk = expit(log_odds)

    events = np.bincount(cluster, stream.outcome)
    judged = np.minimum(events, np.bincount(cluster) - events) >= FEWEST_OF_EACH_OUTCOME
    everyone = np.arange(len(stream))
    tests = [(None, "level", level, everyone, 0.5), (None, "slope", slope, everyone, 0.25)]
    if len(names) > 1:
        by_cluster = np.split(cluster.argsort(kind="stable"), Runs(np.bincount(cluster)).starts[1:])
        share = 0.25 / max(judged.sum(), 1)
        tests += [(names[n], "level", level, by_cluster[n], share) for n in np.flatnonzero(judged)]

    rows = []
    for name, aspect, score, members, share in tests:
        p, cut, rose = _excursion(stream, score, members)
        p, first_after = min(p / share, 1), stream.day[members[min(cut, len(members) - 1)]]
        sides = members[:cut], members[cut:]
        observed = [stream.outcome[side].sum() for side in sides]
        ratios = divide(observed, [risk[side].sum() for side in sides])
        when = str(first_after.astype("datetime64[M]")), "rose" if rose else "fell"
        moved = p < false_alarm_rate
        details = [*when, *ratios, *observed] if moved else [None, None, *[np.nan] * 4]
        rows.append([name, aspect, p, moved, *details])
    return pd.DataFrame(rows, columns=TABLES["drift"])


def _scores(outcome: Floats, log_odds: Floats, cluster: Integers) -> tuple[Floats, Floats]:
    """Return each episode's score for its hospital's intercept, and for the slope given those.

    The intercepts are profiled out, so the time does not grow with the number of hospitals.
    """
    order, clusters = cluster.argsort(kind="stable"), Runs(np.bincount(cluster))
    centred = log_odds - (np.bincount(cluster, log_odds) / clusters.sizes)[cluster]
    intercepts = logit(np.bincount(cluster, outcome) / clusters.sizes)[:, None]

    def given(slope: float) -> tuple[float, Floats, Floats, Floats]:
        """Return the log likelihood, and each episode's residual, variance and centred log odds."""
        nonlocal intercepts
        rows = Logistic(clusters, outcome[order], slope * centred[order], np.ones(len(cluster)))
        intercepts, top = maximise(rows.intercept_only, intercepts)
        fitted = expit(intercepts[cluster, 0] + slope * centred)
        variance = fitted * (1 - fitted) + 1e-300
        centre = np.bincount(cluster, variance * centred) / np.bincount(cluster, variance)
        return top.value.sum(), outcome - fitted, variance, centred - centre[cluster]

    def profile(position: Floats) -> Expansion:
        slope = position.item()
        value, residual, variance, spread = given(slope)
        return Expansion(
            np.array([value - _RIDGE * slope**2 / 2]),
            np.array([[residual @ spread - _RIDGE * slope]]),
            np.array([[[variance @ spread**2 + _RIDGE]]]),
        )

    _, residual, _, spread = given(maximise(profile, np.zeros((1, 1)))[0].item())
    return residual, residual * spread


def _excursion(stream: Stream, scores: Floats, members: Integers) -> tuple[float, int, bool]:
    """Return the P value, how many episodes came before the change, and whether it was a rise."""
    score, day = scores[members], stream.day[members]
    # Two episodes of one patient can share an event.
    by_patient = np.bincount(pd.factorize(stream.patient[members])[0], score)
    variance = max(score @ score, by_patient @ by_patient)
    ends = np.flatnonzero(day[1:] != day[:-1])
    if not ends.size or variance < 1e-6:
        return 1.0, 0, False
    path = score.cumsum()[ends]
    # Standardising by the bridge's variance dates a change best. The ends are too noisy for it.
    elapsed = ((ends + 1) / len(score)).clip(0.05, 0.95)
    change = np.argmax(path**2 / (elapsed * (1 - elapsed)))
    p = kolmogorov(np.abs(path).max() / np.sqrt(variance))
    return float(p), int(ends[change]) + 1, bool(path[change] < 0)
