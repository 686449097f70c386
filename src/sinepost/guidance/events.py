"""How far the outcomes can be trusted, and how they are spread."""

from collections.abc import Sequence

import pandas as pd

from sinepost.features.encoding import Variable
from sinepost.guidance.concerns import Concerns, beyond_chance
from sinepost.guidance.leaks import sign_of_leak
from sinepost.records.cohort import Cohort
from sinepost.records.linkage_quality import NOT_RECORDED
from sinepost.validation.pool import LARGE_CLUSTER

MOST_UNKNOWN = 0.1
MOST_ON_BLANKS = 0.1
UNUSUAL_RATIO = 2
FEWEST_TO_VALIDATE = 100
"""Of each outcome (Collins, Ogundimu and Altman, Stat Med 2016;35:214)."""


def note_leaks(cohort: Cohort, variables: Sequence[Variable], concerns: Concerns) -> None:
    outcome = cohort.rows["outcome"].to_numpy(dtype=bool)
    signs = {v.name: sign_of_leak(cohort.predictors[v.name], outcome) for v in variables}
    concerns.add(
        "A predictor may give the outcome away",
        [f"{name} ({sign})" for name, sign in signs.items() if sign],
        "Remove it unless it is known before the decision.",
    )


def note_unsubmitted(unsubmitted: pd.DataFrame, concerns: Concerns) -> None:
    spells = unsubmitted.fillna({"cluster": NOT_RECORDED}).groupby(["cluster", "field"])
    months = spells.size()[spells["attendances"].sum().sort_values(ascending=False).index]
    details = [f"{field} in {n} month{'s' * (n > 1)}" for (_, field), n in months.items()]
    concerns.at_hospitals(
        "A field that the outcome needs was not submitted",
        pd.Series(details, index=months.index.get_level_values("cluster")),
        "Those attendances have no outcome, and leave the cohort.",
    )


def note_weak_outcomes(by_hospital: pd.DataFrame, concerns: Concerns) -> None:
    counts = by_hospital.set_index("cluster")
    concerns.where_common(
        "Many linked patients have no outcome",
        counts["unknown"],
        counts["linked"],
        MOST_UNKNOWN,
        "The flow of records gives the reasons.",
    )
    concerns.where_common(
        "Many non-urgent outcomes rest on blank investigations or treatments",
        counts["rests_on_blank"],
        counts["non_urgent"],
        MOST_ON_BLANKS,
        "If a blank there does not mean none, set outcome.blanks to unknown.",
    )


def note_unknown_codes(codes: pd.DataFrame, concerns: Concerns) -> None:
    """The codes themselves stay off the screen: a shifted column can put anything among them."""
    counts = codes.groupby(["field", "kind"])["count"].sum().sort_values(ascending=False)
    concerns.add(
        "Codes that are in no list",
        [f"{field} ({count:,} {kind})" for (field, kind), count in counts.items()],
        "None is accepted as non-urgent. See unknown_codes.csv, and outcome.code_list.",
    )


def note_events(hospitals: pd.DataFrame, concerns: Concerns) -> None:
    """`hospitals` has each one's `records` and `events`, and is indexed by its name."""
    records, events = hospitals["records"], hospitals["events"]
    usual = events.sum() / records.sum()
    # Doubling means little for an outcome that most patients have.
    rarer = events if usual <= 0.5 else records - events
    share = min(usual, 1 - usual)
    unusual = beyond_chance(rarer, records, UNUSUAL_RATIO * share)
    unusual |= beyond_chance(records - rarer, records, 1 - share / UNUSUAL_RATIO)
    shares = (events / records)[unusual]
    concerns.at_hospitals(
        f"The share of events is far from the {usual:.1%} overall",
        shares.sort_values(key=lambda s: -(s - usual).abs(), kind="stable").map("{:.1%}".format),
        "Find out whether the patients or the coding differ.",
    )
    if rarer.sum() < FEWEST_TO_VALIDATE:
        concerns.lines.append(
            f"Only {rarer.sum():,} records have the rarer outcome. Validation needs at least "
            f"{FEWEST_TO_VALIDATE}, and development far more."
        )
    if small := ((events < LARGE_CLUSTER) | (records - events < LARGE_CLUSTER)).sum():
        one_outcome = ((events == 0) | (events == records)).sum()
        none = f", and {one_outcome:,} none" if one_outcome else ""
        concerns.lines.append(
            f"{small:,} of {len(records):,} hospitals have under {LARGE_CLUSTER} events or "
            f"non-events{none}. Their own results will be imprecise, and all will be pooled in "
            "one stage."
        )
