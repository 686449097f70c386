"""What may leave of the `triage` tables."""

from sinepost.release.flow import analysis_flow
from sinepost.release.rule import Rule, with_intervals

_RUN = ("learner", "events_per_parameter")
_ERRORS = ("undertriage", "overtriage", "overtriage_of_sent", "cut_off")
_CONFIDENT = [f"confident_{name}" for name in _ERRORS]
# A set's size follows from the exact share of events.
_HUNDREDS = -2

RULES = {
    "triage/summary": Rule(
        "Each learner's triage at each size: medians and percentiles over random test sets.",
        labels=(*_RUN, "repeats"),
        statistics=with_intervals(**dict.fromkeys([*_ERRORS, *_CONFIDENT], 3))
        | with_intervals(c=3, slope=3, intercept=3)
        | dict.fromkeys(["target_missed", "over_target", "confident_over_target"], 3)
        | dict.fromkeys(["separated", "separated_resamples", "shrinkage"], 3)
        | dict.fromkeys(["rounds", "eta", "max_depth", "reg_lambda"], 3)
        | dict.fromkeys(["sensitivity", "specificity"], 3),
    ),
    "triage/differences": Rule(
        "Logistic regression less XGBoost, on the same sets.",
        labels=("events_per_parameter", "measure"),
        statistics=dict.fromkeys(
            ["estimate", "lower", "upper", "mean", "below", "equal", "above"], 3
        ),
    ),
    "triage/boxes": Rule(
        "Quartiles and whiskers of the errors over the repeats.",
        labels=(*_RUN, "measure"),
        statistics=dict.fromkeys(["whisker_lower", "q1", "median", "q3", "whisker_upper"], 3),
    ),
    "triage/learning": Rule(
        "How near each size of training set comes to the largest. Sizes are in whole hundreds.",
        labels=(*_RUN, "enough"),
        statistics=dict.fromkeys(["training", "to_develop"], _HUNDREDS)
        | with_intervals(shortfall=3)
        | {"near_best": 3},
    ),
    "triage/sizes": Rule(
        "The patients in each set, to the nearest hundred, and why a size was skipped.",
        labels=("events_per_parameter", "skipped", "parameters", "reason"),
        statistics=dict.fromkeys(
            ["training", "validation", "test", "needed", "available"], _HUNDREDS
        ),
    ),
    "triage/bands": Rule(
        "The bands of each predictor. Their counts could be set against the cohort's, and stay in.",
        labels=("factor", "variable", "level"),
    ),
    "triage/flow": Rule(
        "The records that the simulation does not draw from, by reason.",
        labels=("source", "step"),
        counts=("removed", "remaining"),
        protect=analysis_flow,
    ),
}
