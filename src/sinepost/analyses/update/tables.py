"""The columns of the analysis's aggregate tables. Imports nothing, so that the rule can read it."""


def _with_intervals(*names: str) -> list[str]:
    return [name + part for name in names for part in ("", "_lower", "_upper")]


MEASURES = _with_intervals("brier", "oe", "intercept", "slope", "c")
DIFFERENCES = [*_with_intervals("brier_difference", "c_difference"), "delong_p"]
_PERFORMANCE = ["n", "events", *MEASURES, "note"]
_TERM = ["term", "variable", "level", "estimate", "lower", "upper"]
_OBSERVED = ["n", "events", "observed", "lower", "upper"]

TABLES = {
    "summary": [
        *("model", "taken_whole", "continued_from", "first_day", "learnt_through", "compare_from"),
        *("delay_days", "sample_size", "forgetting", "static_waited", "overlaps_development"),
        *("passed_over", "too_late"),
    ],
    "flow": ["source", "step", "removed", "remaining"],
    "overall": _PERFORMANCE,
    "periods": ["period", *_PERFORMANCE],
    "clusters": ["cluster", *_PERFORMANCE],
    "drift": [
        *("cluster", "aspect", "p", "moved", "month", "direction"),
        *("oe_before", "oe_after", "events_before", "events_after"),
    ],
    "comparison": ["method", "n", "events", *MEASURES, *DIFFERENCES, "note"],
    "tracking": ["method", "period", *_PERFORMANCE],
    "calibration": ["method", "risk", *_OBSERVED],
    "net_benefit": [
        *("method", "threshold", "n", "events", "net_benefit", "net_benefit_all"),
        *_with_intervals("difference"),
        "events_moved",
    ],
    "reclassification": ["method", "from_band", "to_band", "steps", *_OBSERVED],
    "validation": ["method", "measure", "apparent", "optimism", "corrected", "resamples"],
    "coefficients": ["method", *_TERM],
    "paths": ["method", "month", *_TERM],
}
