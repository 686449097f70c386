"""The repeats, summed up. Percentiles show how runs vary: they are not confidence intervals."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sinepost.analyses.triage.repeat import ERRORS, LEARNERS, SEARCHED

SIZE = "events_per_parameter"
COMPARED = [*ERRORS, "c", "slope", "intercept"]
MEASURES = [*COMPARED, "cut_off", *(f"confident_{name}" for name in [*ERRORS, "cut_off"])]
FITTED = ["shrinkage", "separated", "separated_resamples", *SEARCHED]
REPEAT_COLUMNS = ["learner", SIZE, "repeat", *MEASURES, "target_missed", *FITTED]

NEAR_IN_C, OFTEN_ENOUGH = 0.01, 0.9
_ENDS = {"": 0.5, "_lower": 0.025, "_upper": 0.975}
_BOX = ["whisker_lower", "q1", "median", "q3", "whisker_upper"]


def summarise(repeats: pd.DataFrame, target: float) -> pd.DataFrame:
    """Return medians with their 2.5th and 97.5th percentiles, and shares of the repeats."""
    under = {
        "over_target": repeats["undertriage"],
        "confident_over_target": repeats["confident_undertriage"],
    }
    over = {name: (rate > target).astype(float).where(rate.notna()) for name, rate in under.items()}
    runs = repeats.assign(**over).groupby(["learner", SIZE])
    spread = {m + end: runs[m].quantile(at) for m in MEASURES for end, at in _ENDS.items()}
    shares = runs[["target_missed", *over, "separated", "separated_resamples"]].mean()
    usual = runs[["shrinkage", *SEARCHED]].median()
    summary = pd.concat(
        [runs.size().rename("repeats"), pd.DataFrame(spread), shares, usual], axis=1
    )
    summary = summary.assign(
        sensitivity=1 - summary["undertriage"], specificity=1 - summary["overtriage"]
    )
    return summary.reset_index()


def paired(repeats: pd.DataFrame) -> pd.DataFrame:
    """Return the regression's measures less XGBoost's, from the same three sets."""
    first, second = (
        repeats[repeats["learner"] == learner].set_index([SIZE, "repeat"])[COMPARED]
        for learner in LEARNERS
    )
    return (first - second).reset_index()


def differences(repeats: pd.DataFrame) -> pd.DataFrame:
    """`below`, `equal` and `above` are the shares of the repeats, by the difference's sign."""
    rows = [
        (size, measure, *values.quantile(list(_ENDS.values())), values.mean(), *_signs(values))
        for size, runs in paired(repeats).groupby(SIZE)
        for measure, values in runs[COMPARED].items()
    ]
    columns = [SIZE, "measure", "estimate", "lower", "upper", "mean", "below", "equal", "above"]
    return pd.DataFrame(rows, columns=columns)


def boxes(repeats: pd.DataFrame) -> pd.DataFrame:
    """Return Tukey's box plots of each learner's errors, and of their paired differences."""
    both = pd.concat([repeats, paired(repeats).assign(learner="difference")])
    rows = [
        (learner, size, measure, *_box(runs[measure]))
        for (learner, size), runs in both.groupby(["learner", SIZE], sort=False)
        for measure in ("undertriage", "overtriage")
    ]
    return pd.DataFrame(rows, columns=["learner", SIZE, "measure", *_BOX])


def learning_curve(repeats: pd.DataFrame, sizes: pd.DataFrame) -> pd.DataFrame:
    """Say how far C falls short of the better learner's at the largest size, on one test set.

    A smaller size is `enough` if it, and each above it, is near that in nine repeats of ten.
    """
    columns = ["learner", SIZE, "training", "to_develop", *(f"shortfall{end}" for end in _ENDS)]
    if repeats.empty:
        return pd.DataFrame(columns=[*columns, "near_best", "enough"])
    c = repeats.pivot(index="repeat", columns=[SIZE, "learner"], values="c")
    largest = c[repeats[SIZE].max()]
    short = c.rsub(largest[largest.median().idxmax()], axis="index")
    curve = pd.DataFrame(
        {f"shortfall{end}": short.quantile(at) for end, at in _ENDS.items()}
        | {"near_best": (short <= NEAR_IN_C).mean()}
    )
    curve = curve.reset_index().merge(sizes, on=SIZE).sort_values(["learner", SIZE])
    curve["to_develop"] = curve["training"] + curve["validation"]
    near = (curve["near_best"] >= OFTEN_ENOUGH)[::-1].groupby(curve["learner"]).cummin()
    curve["enough"] = near & (curve[SIZE] < curve[SIZE].max())
    return curve[[*columns, "near_best", "enough"]].reset_index(drop=True)


def _signs(values: pd.Series) -> Iterable[float]:
    return ((np.sign(values.dropna()) == sign).mean() for sign in (-1, 0, 1))


def _box(values: pd.Series) -> tuple[float, ...]:
    q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
    near = values[values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]
    return min(near.min(), q1), q1, median, q3, max(near.max(), q3)
