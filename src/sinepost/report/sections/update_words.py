"""What the report says about drift and updating."""

from typing import Any

import numpy as np
import pandas as pd

from sinepost.report.sources import Sources
from sinepost.report.wording import listed, number, stated, that_apply, whole, with_interval

METHODS = {
    "unchanged": "No change",
    "intercept": "Intercept only",
    "recalibration": "Recalibration",
    "extension": "Extension",
    "refit": "Refit",
    "dynamic": "Dynamic",
}


def month_of(date: str) -> str:
    return f"{pd.Timestamp(date):%B %Y}"


def drift_statement(sources: Sources) -> str:
    if (drift := sources.get("update/drift")) is None:
        return "There were too few new events to test for drift."
    moved = drift[drift["moved"].astype(bool)]
    sentences = [] if len(moved) else ["No drift was found. That does not show that there is none."]
    for test in moved[moved["cluster"].isna()].itertuples():
        when = f"The best single date for that is {month_of(test.month)}"
        if pd.notna(test.oe_before):
            when += f": O:E was {number(test.oe_before, 2)} before and "
            when += f"{number(test.oe_after, 2)} after"
        sentences.append(
            f"Calibration drifted: risk {test.direction} against what the model expects. {when}."
            if test.aspect == "level"
            else f"The calibration slope {test.direction}, around {month_of(test.month)}."
        )
    if clusters := [
        f"{test.cluster} ({month_of(test.month)})"
        for test in moved.dropna(subset="cluster").itertuples()
    ]:
        sentences.append(f"Calibration moved at {listed(clusters)}.")
    return " ".join(sentences)


def level_statement(sources: Sources) -> str:
    overall = sources.get("update/overall")
    if overall is None or pd.isna((row := overall.iloc[0])["oe"]):
        return ""
    caveat = (
        "The test looks only within these episodes, so judge any change since the last update by "
        "that ratio."
        if (summary := sources.get("update/summary")) is not None
        and summary["continued_from"].notna().any()
        else "A model that is wrong by the same amount throughout, as when it was built for "
        "another outcome, has not drifted."
    )
    return (
        f"Over all {whole(row['n'])} episodes, the unchanged model’s O:E was "
        f"{with_interval(row['oe'], row['oe_lower'], row['oe_upper'], 2)}. {caveat}"
    )


def comparison_statement(comparison: pd.DataFrame | None) -> str:
    if comparison is None:
        return "No episode came late enough for the ways of updating to be compared on it."
    if comparison["brier"].isna().any():
        return ""
    methods = comparison.set_index("method")
    name, best = next(methods.sort_values("brier_difference", kind="stable").iterrows())
    opening = f"On {whole(best['n'])} later episodes, each predicted before it was learnt,"
    if methods["brier_difference_upper"].isna().all():
        return "No update had taken effect by the last episode, so the methods cannot be compared."
    if not best["brier_difference_upper"] < 0:
        return f"{opening} no update clearly improved the Brier score."
    change, lower, upper = best[[f"brier_difference{end}" for end in ("", "_lower", "_upper")]]
    gain = with_interval(change, lower, upper, 4)
    return (
        f"{opening} the {METHODS[name].lower()} method did best, changing the Brier score by "
        f"{gain} and O:E from {number(methods.loc['unchanged', 'oe'], 2)} to "
        f"{number(best['oe'], 2)}."
    )


def concerns(sources: Sources, summary: pd.Series) -> list[str]:
    drift, comparison = sources.get("update/drift"), sources.get("update/comparison")
    kept = sources.account.analyses["update"]["keep"]
    events = None if comparison is None else comparison["events"].iloc[0]
    overall = sources.get("update/overall")
    rate = np.nan if overall is None else (overall["events"] / overall["n"]).astype(float).iloc[0]
    passed_over, too_late = summary.get("passed_over", 0), summary.get("too_late", 0)
    own = None if comparison is None else comparison.set_index("method").reindex([kept]).iloc[0]
    lag = " Updating lags a change: see whether its O:E has come back to 1."
    drifted = drift is not None and bool(drift["moved"].any())
    return that_apply(
        {
            "The unchanged model’s calibration has drifted.": drifted,
            "The unchanged model is miscalibrated: the interval of its O:E excludes 1.": (
                overall is not None and _is_miscalibrated(overall)
            ),
            f"The update that was kept ({METHODS[kept].lower()}) did clearly worse than no "
            "change on the later patients, by its Brier score or C.": own is not None
            and (own["brier_difference_lower"] > 0 or own["c_difference_upper"] < 0),
            f"The update that was kept was miscalibrated over the later patients as a "
            f"whole.{lag * drifted}": (
                comparison is not None
                and _is_miscalibrated(comparison[comparison["method"] == kept])
            ),
            "The dynamic method’s memory holds fewer than 100 events, so its coefficients are "
            "noisy. Set update.dynamic.prevalence.": rate * summary["sample_size"] < 100,
            f"Episodes with no outcome yet, and earlier than others that were learnt: "
            f"{whole(passed_over)}. This model can never learn them.": passed_over > 0,
            f"Episodes that came too late, after the model had learnt past them: at least "
            f"{whole(too_late)}. Update the original model to include them.": too_late > 0,
            (harm := _harmful_moves(sources, kept)): harm,
            "The ways of updating were compared on fewer than 100 events.": (
                events is not None and not events >= 100
            ),
            "Too few outcomes were known when the comparison began, so the updates began as no "
            "change.": events is not None and _is_true(summary["static_waited"]),
            "These episodes overlap in time with those that the model was made from. If they are "
            "the same patients, its performance here is optimistic, and they are learnt twice.": (
                _is_true(summary["overlaps_development"])
            ),
        }
    )


def _harmful_moves(sources: Sources, kept: str) -> str:
    """A fall to the lowest group does the harm, or a rise if a false positive is the danger."""
    if (moves := sources.get("update/reclassification")) is None:
        return ""
    account, own = sources.account, moves[moves["method"] == kept]
    if account.danger == "false_positive":
        own, where, who = own[own["steps"] > 0], "a higher", account.non_events
        harmed = own["n"] - own["events"]
    else:
        own = own[(own["to_band"] == moves["from_band"].iloc[0]) & (own["steps"] < 0)]
        harmed, where, who = own["events"], "the lowest", account.events
    if not harmed.sum(skipna=False) > 0:
        return ""
    return (
        f"Updating would have moved {whole(own['n'].sum())} later patients into {where} risk "
        f"group, including {whole(harmed.sum())} {who}. Review that before using the updated model."
    )


def methods(sources: Sources, summary: pd.Series) -> str:
    settings: dict[str, Any] = sources.account.analyses["update"]
    schedule = settings["schedule"]
    afterwards = _every(schedule["then_months"]) or "after every episode"
    if schedule["probation_months"]:
        probation = f"{_every(schedule['review_months'])} for {schedule['probation_months']} months"
        afterwards = f"{probation}, and then {afterwards}"
    return " ".join(
        that_apply(
            {
                f"Drift was tested by the cumulative scores of a calibration model with an "
                f"intercept for each {sources.unit} and one slope, against a Brownian bridge, with "
                "Bonferroni’s correction. So a stable model is said to drift in at most "
                f"{stated(settings['false_alarm_rate'])} of such analyses, counting every date and "
                f"{sources.unit} that was looked at.": True,
                "In updating, an episode with log odds beyond ±10 was given less weight (10 over "
                "their absolute value), which departs from the T-MACS protocol.": True,
                "The model was updated through its linear predictor.": summary["taken_whole"],
                "Extension held the old coefficients fixed. New predictors had a ridge penalty, "
                f"with a prior SD of {settings['extend']['prior_sd']:g}.": (
                    settings["extend"]["numeric"] or settings["extend"]["categorical"]
                ),
                f"Each static update was repeated in {settings['bootstraps']:,} resamples of "
                "patients.": sources.get("update/validation") is not None
                and settings["bootstraps"],
                "Dynamic updating took a Laplace step for each episode, with a forgetting factor "
                f"of {summary['forgetting']:.5f} (a memory of {whole(summary['sample_size'])} "
                "episodes), and no variance could pass its prior’s. Its updates took effect "
                f"{afterwards}.": True,
                f"In the comparison, an outcome was learnt after {whole(summary['delay_days'])} "
                "days, and the static updates were made "
                f"{_every(schedule['static_months']) or 'once'}.": True,
            }
        )
    )


def _is_miscalibrated(performance: pd.DataFrame) -> bool:
    return bool(((performance["oe_lower"] > 1) | (performance["oe_upper"] < 1)).any())


def _every(months: int) -> str:
    return "" if not months else "every month" if months == 1 else f"every {months} months"


def _is_true(flag: object) -> bool:
    return pd.notna(flag) and bool(flag)
