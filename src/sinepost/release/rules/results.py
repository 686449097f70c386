"""What may leave of the `describe`, `evaluate` and `pool` tables."""

from dataclasses import replace
from functools import partial

from sinepost.release import patients, performance
from sinepost.release.bands import from_bands
from sinepost.release.flow import protect_flow
from sinepost.release.performance import POOLED, places
from sinepost.release.rule import AS_IT_IS, OUTCOMES, Rule, with_intervals
from sinepost.stats.thresholds import CELLS
from sinepost.validation import measures
from sinepost.validation.describe import QUARTILES, SIDES
from sinepost.validation.errors import ERROR_RATES


def _as_they_are(*columns: str) -> dict[str, int]:
    return dict.fromkeys(columns, AS_IT_IS)


MEASURES = (
    {"expected": 3}
    | with_intervals(**{measure: places(measure) for measure in measures.MEASURES})
    | with_intervals(oe=AS_IT_IS)
)
_RATES = with_intervals(**_as_they_are(*ERROR_RATES))
_BENEFITS = ("net_benefit", "net_benefit_all", "reversed_net_benefit", "reversed_net_benefit_none")
_CHARACTERISTIC = ("variable", "group", "kind", "level")
_POOLED = Rule(
    "Each measure pooled over the hospitals, with confidence and prediction intervals.",
    labels=("measure", "clusters", "scale", "method", "note"),
    statistics=dict.fromkeys(POOLED, 3) | {"tau2": AS_IT_IS},
    protect=performance.pooled,
)

RULES = {
    "describe/clusters": Rule(
        "Patients and events in the cohort and at each hospital.",
        labels=("cluster",),
        counts=("n", "events"),
        statistics=_as_they_are("share"),
        protect=patients.clusters,
    ),
    "describe/dates": Rule(
        "The first and last months of the data, passing over the outermost records.",
        labels=("first_month", "last_month"),
    ),
    "describe/sample_size": Rule(
        "The patients that each of Riley's criteria asks for, rounded up, against the cohort.",
        labels=("criterion", "parameters", "basis", "met"),
        counts=("required", "n", "events"),
        statistics=_as_they_are("prevalence", "r2"),
        protect=patients.sample_size,
    ),
    "describe/characteristics": Rule(
        "Each predictor and group by outcome: counts of levels; means and quartiles of numbers.",
        labels=_CHARACTERISTIC,
        counts=("n", *OUTCOMES),
        statistics=_as_they_are(*(f"share{side}" for side in SIDES), *patients.SUMMARY_COLUMNS),
        protect=patients.characteristics,
    ),
    "describe/by_cluster": Rule(
        "The groups and the most complete predictors at each hospital.",
        labels=("cluster", *_CHARACTERISTIC),
        counts=("n",),
        statistics=_as_they_are("share", *QUARTILES),
        protect=patients.by_cluster,
    ),
    "describe/missingness": Rule(
        "The missing values of each predictor at each hospital.",
        labels=("cluster", "variable", "never_recorded"),
        counts=("n", "missing"),
        statistics=_as_they_are("share"),
        protect=patients.missingness,
    ),
    "evaluate/flow": Rule(
        "The patients with no risk, who are left out of every measure.",
        labels=("source", "step"),
        counts=("removed", "remaining"),
        protect=protect_flow,
    ),
    "evaluate/performance": Rule(
        "Discrimination and calibration at each hospital. O:E follows the rounded counts.",
        labels=("cluster", "note"),
        counts=("n", "events"),
        statistics=MEASURES,
        protect=performance.by_cluster,
    ),
    "evaluate/groups": Rule(
        "Discrimination and calibration in each group of patients.",
        labels=("group", "level", "note"),
        counts=("n", "events"),
        statistics=MEASURES,
        protect=performance.groups,
    ),
    "evaluate/case_mix": Rule(
        "The mean risk at each hospital, and the standard deviation of its log odds.",
        labels=("cluster",),
        counts=("n",),
        statistics={"mean_risk": AS_IT_IS, "spread": 2},
        protect=performance.case_mix,
    ),
    "evaluate/errors": Rule(
        "Patients flagged rightly and wrongly at each held-out model's own threshold.",
        labels=("cluster", "threshold"),
        counts=("n", *CELLS),
        statistics=_RATES,
        protect=performance.errors,
    ),
    "evaluate/group_errors": Rule(
        "The same errors in each group of patients.",
        labels=("group", "level"),
        counts=("n", *CELLS),
        statistics=_RATES,
        protect=performance.group_errors,
    ),
    "evaluate/bands": Rule(
        "Events and non-events in merged bands of risk. All curves and thresholds follow from it.",
        labels=("cluster", "from_risk"),
        counts=OUTCOMES,
        statistics={"expected": 3},
        protect=partial(from_bands, "bands"),
    ),
    "evaluate/roc": Rule(
        "ROC and precision-recall curves, with a point at the edge of each band of risk.",
        labels=("cluster", "threshold"),
        statistics=_as_they_are("false_positive_rate", "true_positive_rate", "precision"),
        protect=partial(from_bands, "roc"),
    ),
    "evaluate/calibration": Rule(
        "Observed against predicted risk, in sums of the rounded bands.",
        labels=("cluster",),
        counts=("n", "events"),
        statistics=_as_they_are("risk", "observed", "lower", "upper"),
        protect=partial(from_bands, "calibration"),
    ),
    "evaluate/smooth_calibration": Rule(
        "Points along a spline fitted to the rounded bands. No point is a patient.",
        labels=("cluster",),
        statistics=_as_they_are("risk", "observed", "lower", "upper"),
        protect=partial(from_bands, "smooth_calibration"),
    ),
    "evaluate/thresholds": Rule(
        "Errors and net benefit at each edge of the bands of risk, as sums of the rounded bands.",
        labels=("threshold",),
        counts=("n", *CELLS),
        statistics=_RATES | _as_they_are(*_BENEFITS),
        protect=partial(from_bands, "thresholds"),
    ),
    "pool/pooled": _POOLED,
    "pool/without_small": replace(
        _POOLED, description="Each measure pooled over the hospitals with at least 100 events."
    ),
    "pool/errors": replace(
        _POOLED,
        description="The error rates at each model's own threshold, pooled over the hospitals. "
        "Under ten hospitals are pooled from their rounded counts.",
        protect=performance.pooled_errors,
    ),
    "beside/pooled": replace(
        _POOLED,
        description="The pooled measures of another method on the same patients.",
        labels=(*_POOLED.labels, "study_method", "optimistic"),
    ),
    "pool/heterogeneity": Rule(
        "Meta-regressions of performance on the large hospitals' case mix and size.",
        labels=("measure", "feature", "scale", "clusters"),
        statistics=dict.fromkeys(["change", "lower", "upper", "p"], 3),
    ),
}
