"""What a report must say about how its study was run."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from sinepost.study.decision import Decision
from sinepost.study.folds import Folds
from sinepost.study.learner import Hyperparameters
from sinepost.study.method import ANALYSES, Method
from sinepost.study.procedure import methods
from sinepost.study.study import Study


class ReleaseRules(BaseModel):
    profile: str
    rules: list[str]
    status: str


class Account(BaseModel):
    """It is released with the tables, so it holds no path and nothing read from the data."""

    title: str
    outcome: str = "the outcome"
    """Words to follow "patients with"."""
    events: str = "with the outcome"
    """This and `non_events` are words to follow "patients"."""
    non_events: str = "without the outcome"
    cluster: str = "hospital"
    model: str | None = "xgboost"
    """The study's `main_model`."""
    method: str = "nested"
    folds: Folds = Folds()
    """As the study asked. With one hospital, `hold_out: hospital` stands for `random`."""
    optimistic: bool = False
    """Whether held-out rows had a say in choosing the model that was tested on them."""
    extracts: bool = False
    synthetic: bool = False
    seed: int = 1
    decision: Decision = Decision()
    danger: str | None = None
    """`decision.danger`, unless it is only a default that need not suit the outcome."""
    labels: dict[str, str] = {}
    """Variables' labels, by their names."""
    analyses: dict[str, dict[str, Any]] = {}
    """The settings of each further analysis that ran, but for a typed equation: that is a model."""
    methods: dict[str, str] = {}
    """A paragraph on each step up to the models, by its heading."""
    departures: list[str] = []
    notes: list[str] = []
    """What a reader should know about the data."""
    versions: dict[str, str] = {}
    """Of this package and its libraries. The workflow fills in this and `inputs`."""
    inputs: list[tuple[str, str]] = []
    """The name and SHA-256 of each file of data."""
    release: ReleaseRules | None = None
    """Only with released tables."""


def account(study: Study) -> dict[str, Any]:
    """Return an `Account` as JSON."""
    avoidable = study.extracts is not None and study.report.outcome is None
    outcome = study.report.outcome or ("an avoidable attendance" if avoidable else "the outcome")
    others = "who needed the hospital" if avoidable else f"without {outcome}"
    danger_known = study.extracts or "danger" in study.decision.model_fields_set
    return Account(
        title=study.title or study.name,
        outcome=outcome,
        events=study.report.events or f"with {outcome}",
        non_events=study.report.non_events or others,
        danger=study.decision.danger if danger_known else None,
        cluster=study.report.cluster,
        model=study.main_model,
        method=study.method,
        folds=study.folds,
        optimistic=study.optimistic and study.fits_main_model,
        extracts=study.extracts is not None,
        synthetic=any(path.name.startswith("synthetic_") for path in study.input_files()),
        seed=study.seed,
        decision=study.decision,
        analyses={
            name: to_jsonable_python(_without_folders(section.model_dump(exclude={"equation"})))
            for name in ANALYSES
            if (section := getattr(study, name))
        },
        labels={name: given.label for name, given in study.variables.items() if given.label},
        methods=methods(study),
        departures=departures(study) if study.main_model == "xgboost" else [],
        notes=notes(study),
    ).model_dump(mode="json")


def _without_folders(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {name: _without_folders(value) for name, value in settings.items()}
    if isinstance(settings, list | tuple):
        return [_without_folders(value) for value in settings]
    return settings.name if isinstance(settings, Path) else settings


def departures(study: Method) -> list[str]:
    """Return a sentence for each way in which the study's method is not the paper's."""
    paper = Method(predictors=study.predictors, method="protocol")
    folds, eliminate, narrow, tune = study.folds, study.eliminate, study.narrow, study.tune
    sentences = {
        "Elimination was repeated within each model's training records, not run once on the "
        "whole cohort.": eliminate.enabled and eliminate.sees == "training",
        "Narrowing was repeated within each model's training records, not run once on the "
        "whole cohort.": narrow.sees == "training",
        "Where records named their patient, nobody was on both sides of a split.": (
            folds.separate_patients and folds.hold_out != "time"
        ),
        "Patients who came back in the test period kept their earlier records in training, as "
        "they would in use.": folds.hold_out == "time",
        "An eta or a colsample_bytree of 0, with which nothing is learnt, was not tried.": True,
        f"The protocol gives no number of trees; {study.learner.rounds:,} were used.": (
            not study.learner.stop_early
        ),
        f"The protocol gives no number of trees; inner log loss chose up to "
        f"{study.learner.rounds:,}, and refits had more in proportion to their "
        "extra rows.": study.learner.stop_early,
        f"Inner fits passed over columns seen in under {folds.min_column_rows} of their rows.": (
            folds.min_column_rows > 1
        ),
        f"Predictors were dropped when over {study.missingness.max_missing_share:.0%} missing, "
        "not 30%.": study.missingness.max_missing_share != paper.missingness.max_missing_share,
        f"There were at most {folds.count} inner folds, not 5.": folds.count != paper.folds.count,
        "Large inner fits, which only rank candidates, used a weighted sample of the commoner "
        "outcome. Validated and final models used every row.": folds.thin_to is not None,
        f"Numbers were cut into at most {study.learner.max_bin} bins, not XGBoost's 256.": (
            study.learner.max_bin != paper.learner.max_bin
        ),
        f"Validated and final models had {study.learner.slowdown} times the trees that tuning "
        "chose, and an eta that many times smaller.": study.learner.slowdown > 1,
        f"Elimination used {_changes(eliminate.hyperparameters)}, not XGBoost's defaults.": (
            eliminate.enabled and eliminate.hyperparameters != Hyperparameters()
        ),
        f"Narrowing did not begin from XGBoost's defaults, but from "
        f"{'; or from '.join(map(_changes, narrow.start))}.": (narrow.start != paper.narrow.start),
        "With under 800 events, narrowing began instead from "
        f"{_changes(narrow.cautious_start or Hyperparameters())} if that had a lower inner log "
        "loss. Races then opened on fewer folds, with a wider tolerance.": (
            narrow.cautious_start is not None
        ),
        "No predictor was eliminated.": not eliminate.enabled,
        "Whole variables were eliminated, not one-hot columns.": (
            eliminate.enabled and eliminate.unit == "variable"
        ),
        f"Each step of elimination kept {eliminate.keep_share:.0%}, not all but one.": (
            eliminate.enabled and eliminate.keep_share < 1
        ),
        f"The smallest set within {eliminate.tolerance:g} of the best C was taken.": (
            eliminate.enabled and eliminate.tolerance > 0
        ),
        "That set was taken by the inner folds' mean rank, not by eliminating again. Each fold "
        "was then tuned on its own set, of that size or one step larger.": (
            eliminate.enabled and eliminate.ranking == "folds"
        ),
        "Narrowing raced a few values of each hyperparameter, not every value.": (
            narrow.search == "coarse_to_fine"
        ),
        "The ranges searched were not the protocol's.": narrow.values != paper.narrow.values,
        f"The grid had {narrow.keep} of each hyperparameter's values, not 3.": (
            narrow.keep != paper.narrow.keep
        ),
        f"Narrowing's winner raced up to {tune.rivals} other points of the grid, not all.": (
            tune.search == "race"
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _changes(hyperparameters: Hyperparameters) -> str:
    changed = hyperparameters.model_dump(exclude_defaults=True)
    return ", ".join(f"{name} {value:g}" for name, value in changed.items()) or "those"


def notes(study: Study) -> list[str]:
    """Return what a reader should know about the data."""
    sentences = {
        "The outcome's codes are NHS Digital's lists for O'Keeffe's non-urgent attendance, not "
        "the SINEPOST study's wider lists, which are unpublished.": (
            study.extracts is not None and not study.outcome.files()
        ),
        "The outcome's codes are this study's own lists.": bool(study.outcome.files()),
        "Only patients who were taken to an emergency department have an outcome. An avoidable "
        "attendance is not the same as being safe to leave at home.": study.extracts is not None,
        "The cohort names no patient, so someone seen twice may be on both sides of a split.": (
            study.cohort is not None and study.cohort.patient is None and study.fits_main_model
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]
