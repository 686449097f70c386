"""A study's settings as the paragraphs of a methods section, from the data up to the model."""

from sinepost.study.cohort import Criterion
from sinepost.study.outcome import Outcome
from sinepost.study.study import Study

_REGRESSIONS = {
    "logistic": "The model is a logistic regression.",
    "lasso": "The model is a logistic regression with the lasso penalty, whose strength was "
    "chosen on inner folds of the training records.",
    "points": "The model is a score of whole points, derived from a logistic regression within "
    "the training records. It is the rounded score that was validated.",
}


def methods(study: Study) -> dict[str, str]:
    """Return each paragraph by its heading."""
    paragraphs = {
        "Data and eligibility": _linked_data(study) if study.extracts else _ready_data(study),
        "Outcome": _coded_outcome(study.outcome) if study.extracts else _ready_outcome(study),
        "Predictors and missing values": _predictors(study) if study.fits_main_model else "",
        "Model": _model(study),
    }
    return {heading: paragraph for heading, paragraph in paragraphs.items() if paragraph}


def _linked_data(study: Study) -> str:
    linkage, eligibility = study.linkage, study.eligibility
    window = f"to the nearest arrival within {linkage.window_hours:g} hours after the incident"
    how = {
        "person": f"on the person’s identifier, {window}",
        "incident": f"on the incident number, {window}",
        "table": "by a table of links that was made elsewhere",
    }[linkage.by]
    dates = "".join(
        f" {word} {day.day} {day:%B %Y}"
        for word, day in (("from", eligibility.first_date), ("up to", eligibility.last_date))
        if day
    )
    age = (
        f"aged {eligibility.min_age_years:g} or over" if eligibility.min_age_years else "of any age"
    )
    return (
        "Ambulance records of patients taken to an emergency department were linked one to one "
        f"with that department’s records, {how}. Duplicates were removed first, and implausible "
        f"values were blanked. Linked patients {age} were eligible if their outcome was known"
        f"{dates and f' and their incident was{dates}'}. A hospital is the site in the "
        "department’s record or, failing that, the one that the crew named."
    )


def _ready_data(study: Study) -> str:
    assert study.cohort is not None
    conditions = "; ".join(map(_condition, study.cohort.include))
    others = conditions and f", as were those that did not have: {conditions}"
    return (
        "The cohort was a prepared table with a row for each record. Rows with no outcome were "
        f"left out and counted{others}. Values outside a predictor’s possible range were blanked."
    )


def _condition(criterion: Criterion) -> str:
    """Categories are not named: they may be hospitals, or rare."""
    limits = {"at least": criterion.min, "at most": criterion.max}
    limit = " and ".join(f"{word} {at:g}" for word, at in limits.items() if at is not None)
    return f"{criterion.column} {limit or 'in the chosen categories'}"


def _coded_outcome(outcome: Outcome) -> str:
    preset = Outcome(preset=outcome.preset)
    changed = [name for name, value in outcome if value != getattr(preset, name)]
    return (
        "The outcome was O’Keeffe’s non-urgent attendance (PLOS ONE 2018;13:e0192855): a first "
        "attendance at which every investigation and treatment could have been given elsewhere, "
        "and which did not end in admission, transfer or death. It was coded by rule from the "
        f"department’s record, without sight of the predictors, with the preset “{outcome.preset}”"
        f"{' and changes to ' + ', '.join(changed) if changed else ''}. An attendance that "
        "could not be judged was left out, and never counted as urgent."
    )


def _ready_outcome(study: Study) -> str:
    assert study.cohort is not None
    named = f"The outcome was {study.report.outcome}. It" if study.report.outcome else "The outcome"
    if study.cohort.outcome is None:
        return f"{named} was coded by rule from linked, dated records of follow-up."
    over = study.cohort.outcome_over
    rule = "" if over is None else f", as a value over {over:g}"
    return f"{named} was read from the table’s column “{study.cohort.outcome}”{rule}."


def _predictors(study: Study) -> str:
    missingness = study.missingness
    sentences = {
        "Predictors were taken from the ambulance record. Fields that are filled in after the "
        "decision to convey, and values timed during the journey, were not used.": study.extracts,
        "In fields declared to be filled in only when something happens, a blank was read as "
        "none.": missingness.blank_means_none,
        f"Predictors missing in over {missingness.max_missing_share:.0%} of records were dropped, "
        "without sight of the outcome. No record was dropped for a missing predictor.": True,
        "Categories were one-hot encoded and numbers left as they were. Nothing was imputed: each "
        "split of a tree learnt which way to send a missing value. A category that a model had "
        "not seen counted as missing.": study.main_model == "xgboost",
        "Numbers were cut at their deciles in the training records, and further in a tail whose "
        "risk clearly differed. Rare categories were pooled. Nothing was imputed: missing was a "
        "level of its own.": study.main_model in ("logistic", "lasso"),
        "Numbers were cut into bands and rare categories were pooled, within the training records. "
        "Nothing was imputed.": study.main_model == "points",
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _model(study: Study) -> str:
    if study.main_model == "external":
        return "An existing model was applied to every record as it stood. Nothing was fitted."
    if not study.fits_main_model:
        return ""
    fitted = _REGRESSIONS.get(study.model) or _boosting(study)
    return (
        f"{fitted} The validated and final models used every training record, with no weighting "
        "or resampling to balance the classes. The output is a probability."
    )


def _boosting(study: Study) -> str:
    eliminate, narrow, tune = study.eliminate, study.narrow, study.tune
    seen = {
        "training": "within each model’s training records",
        "cohort": "once, on the whole cohort",
    }
    size = (
        f"smallest set within {eliminate.tolerance:g} of the"
        if eliminate.tolerance
        else "set with the"
    )
    elimination = (
        f"Recursive elimination, run {seen[eliminate.sees]}, dropped the {eliminate.unit}s with "
        f"the least total gain, and kept the {size} best C on the inner folds. "
    )
    grid = {
        "race": f"The winner then raced up to {tune.rivals} other points of that grid",
        "every_point": "Every point of that grid was then scored",
    }[tune.search]
    return (
        "The model is gradient-boosted trees (XGBoost; Chen and Guestrin, KDD 2016) with logistic "
        f"loss. {elimination if eliminate.enabled else ''}Six hyperparameters were narrowed in "
        f"turn, {seen[narrow.sees]}, to the best {narrow.keep} values of each. {grid}, within each "
        "model’s training records, and the best mean C on the inner folds won."
    )
