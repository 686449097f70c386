"""What the triage simulation found, and how, in sentences."""

import pandas as pd

from sinepost.report.sections.triage_figures import LEARNERS, SIZE
from sinepost.report.sources import Sources
from sinepost.report.wording import counted, listed, percent, stated, that_apply, whole
from sinepost.study.triage import Triage

_FEWEST_REPEATS = 100


def definitions(sources: Sources, settings: Triage) -> str:
    account = sources.account
    needing, others = account.events, account.non_events
    turned = ""
    if account.danger == "false_positive":
        needing, others = others, needing
        turned = f" Risks and cut-offs here are the chance of being among those {needing}."
    return (
        f"Undertriage is the share of patients {needing} who were not sent for care. Overtriage "
        f"is the share of patients {others} who were. The target was undertriage of at most "
        f"{stated(settings.undertriage)}, with overtriage under {stated(settings.overtriage)}. "
        "Events per parameter counts the rarer outcome in the training set."
    ) + turned


def finding(summary: pd.DataFrame, learning: pd.DataFrame | None) -> str:
    largest = summary[summary[SIZE] == summary[SIZE].max()].set_index("learner")
    under, over = (largest[error].map(percent) for error in ("undertriage", "overtriage"))
    said = (
        f"At {whole(summary[SIZE].max())} events per parameter, the largest size that ran, "
        f"logistic regression had a median undertriage of {under['logistic']} and overtriage of "
        f"{over['logistic']}. XGBoost had {under['xgboost']} and {over['xgboost']}."
    )
    return said if learning is None else f"{said} {data_needed(learning)}"


def data_needed(learning: pd.DataFrame) -> str:
    if learning[SIZE].nunique() == 1:
        return "With only one size, nothing shows how much data are enough."
    enough = learning[learning["enough"].astype(bool)].sort_values(SIZE).groupby("learner").first()
    if enough.empty:
        return (
            "With any smaller training set, neither learner came reliably near the best "
            "discrimination, so even the largest may be too small."
        )
    sentences = [
        f"{listed(LEARNERS[learner] for learner in same.index)} came near the best discrimination "
        f"with about {whole(round(same['training'].iloc[0], -1))} training patients "
        f"({whole(same[SIZE].iloc[0])} events per parameter)."
        for _, same in enough.groupby(SIZE)
    ]
    sentences += [
        f"{name} did not come reliably near it with any size below the largest."
        for learner, name in LEARNERS.items()
        if learner not in enough.index
    ]
    return " ".join(sentences)


def skipped(sizes: pd.DataFrame) -> str:
    left_out = sizes[sizes["skipped"].astype(bool)]
    return " ".join(
        f"Training sets of {listed(map(whole, same[SIZE]))} events per parameter were skipped. "
        f"{reason}."
        for reason, same in left_out.groupby("reason")
    )


def concerns(summary: pd.DataFrame, settings: Triage) -> list[str]:
    largest = summary[summary[SIZE] == summary[SIZE].max()]
    missed, over = largest["target_missed"].mean(), largest["over_target"].mean()
    target = f"undertriage to {stated(settings.undertriage)}"
    jumps = (largest["overtriage_upper"] - largest["overtriage_lower"]).max() > 0.25
    return that_apply(
        {
            f"In simulated triage, {percent(missed, 0)} of the models had no cut-off that kept "
            f"{target} with overtriage under {stated(settings.overtriage)}, even with the largest "
            "training set.": missed > 0.05,
            f"In simulated triage, a cut-off chosen to keep {target} missed that in new patients "
            f"for {percent(over, 0)} of the models.": missed <= 0.05 and over > 0.2,
            "Simulated overtriage jumps from one repeat to another, as it does when many patients "
            "share one risk. A median hides that: read its percentiles.": jumps,
            f"Triage was simulated only {counted(settings.repeats, 'time')}, too few to trust its "
            "percentiles or to say how much data are enough.": settings.repeats < _FEWEST_REPEATS,
        }
    )


def selection(sources: Sources) -> str:
    flow = sources.get("triage/flow")
    if flow is None or not flow["step"].str.startswith("Set aside").any():
        return ""
    return (
        "The study has too many predictors for the simulation, so a few were chosen by forward "
        "selection on AIC, once, in patients who were then set aside. The results hold for that "
        "choice, which another sample might not repeat."
    )


def methods(sizes: pd.DataFrame, settings: Triage) -> str:
    search = settings.search
    ranges = {
        "trees": search.rounds,
        "eta": search.eta,
        "depth": search.max_depth,
        "lambda": search.reg_lambda,
    }
    return (
        f"The predictors were cut into bands, which made "
        f"{counted(sizes['parameters'].iloc[0], 'free parameter')}. In each of "
        f"{counted(settings.repeats, 'repeat')}, training, validation and test sets with no "
        "patient in common were drawn at random, with one record a patient. The last two were "
        f"each expected to hold {whole(settings.test_events)} of the rarer outcome. Logistic "
        f"regression’s slopes were shrunk by the mean calibration slope of "
        f"{whole(settings.bootstraps)} bootstrap models in the training set, and its intercept "
        "was refitted. Any fit with separated outcomes took Firth’s penalty. XGBoost was tuned "
        f"within the training set by the log loss of {counted(search.candidates, 'candidate')} "
        f"on {search.folds} folds, drawn at random from "
        f"{listed(f'{name} {low:g} to {high:g}' for name, (low, high) in ranges.items())}. The "
        "cut-off was chosen in the validation set, in steps of 0.001: of those under the cap on "
        "overtriage, the one with least overtriage that met the target, or else the one with "
        "least undertriage. Every measure is from the test set."
    )
