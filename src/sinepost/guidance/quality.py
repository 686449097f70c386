"""The quality of a study's data, as tables by hospital and as concerns, the gravest first."""

import pandas as pd

from sinepost.guidance import events
from sinepost.guidance.agreement import COMPARED, agreement, note_disagreement, note_unlinked
from sinepost.guidance.completeness import (
    completeness,
    missing_share,
    note_dropped,
    note_incomplete,
    note_other_scales,
)
from sinepost.guidance.concerns import Concerns
from sinepost.guidance.gaps import gaps_over_time, note_gaps
from sinepost.guidance.plausibility import (
    note_implausible,
    note_unranged,
    plausibility,
    ready_plausibility,
)
from sinepost.guidance.rehearsal import Rehearsal
from sinepost.records.linkage_quality import linkage_rates, linked_against_unlinked
from sinepost.records.linked_outcomes import outcomes_by_hospital
from sinepost.study.study import Study
from sinepost.validation.folds import MAX_CLUSTERS

Tables = dict[str, pd.DataFrame]

_FEWEST_IDS = 10
_MOST_RECORDS_AN_ID = 2


def assess(study: Study, made: Rehearsal) -> tuple[Tables, list[str]]:
    """Return whichever tables the stages that ran allow, and the concerns that they raise."""
    tables: Tables = {}
    if made.flow is not None:
        tables["flow"] = made.flow.sort_values("source", kind="stable", ignore_index=True)
    if made.decisions is not None:
        tables["predictors"] = made.decisions
    if adjusted := [stage.adjustments for stage in (made.ingested, made.cohort) if stage]:
        tables["adjustments"] = pd.concat(adjusted, ignore_index=True)
    if _named_by_ids(made):
        return tables, [
            "The column that names the hospital looks like an id: it has too many values, or most "
            "have only a record or two. Nothing is shown by hospital, since it could name patients."
        ]

    tables |= _of_extracts(study, made) | _of_cohort(study, made)
    concerns = Concerns()
    if made.cohort and made.variables:
        events.note_leaks(made.cohort, made.variables, concerns)
    for name, note in [
        ("unsubmitted", events.note_unsubmitted),
        ("gaps", note_gaps),
        ("agreement", note_disagreement),
        ("outcomes", events.note_weak_outcomes),
        ("completeness", note_incomplete),
        ("plausibility", note_implausible),
    ]:
        if name in tables:
            note(tables[name], concerns)
    if "linkage" in tables:
        note_unlinked(tables["linkage"], tables["linked_against_unlinked"], concerns)
    if made.cohort and made.variables:
        note_other_scales(made.cohort, made.variables, concerns)
        note_unranged(made.cohort.predictors, study.possible_ranges(), concerns)
    if made.outcomes:
        events.note_unknown_codes(made.outcomes.unknown_codes, concerns)
    if made.cohort:
        counts = made.cohort.rows.groupby("cluster")["outcome"].agg(records="size", events="sum")
        events.note_events(counts.astype("int64"), concerns)
        tables["hospitals"] = _by_hospital(counts, tables, concerns)
    if made.decisions is not None:
        note_dropped(made.decisions, concerns)
    return tables, concerns.lines + (made.analyses.warnings if made.analyses else [])


def _named_by_ids(made: Rehearsal) -> bool:
    if made.ingested:
        sizes = made.ingested.attendances["site"].value_counts()
    elif made.cohort:
        sizes = made.cohort.rows["cluster"].value_counts()
    else:
        return False
    tiny = len(sizes) >= _FEWEST_IDS and sizes.median() <= _MOST_RECORDS_AN_ID
    # A few real hospitals may hold most records, beside many stray codes.
    return len(sizes) > MAX_CLUSTERS or bool(tiny and sizes.max() < sizes.sum() / 20 + 2)


def _of_extracts(study: Study, made: Rehearsal) -> Tables:
    if not (study.extracts and made.ingested):
        return {}
    read, links = made.ingested, made.links
    tables = {}
    if made.outcomes:
        tables["unknown_codes"] = made.outcomes.unknown_codes
        tables["unsubmitted"] = made.outcomes.unsubmitted.rename(columns={"hospital": "cluster"})
    if links is not None:
        rates = linkage_rates(read.records, links)
        tables["linkage"] = rates.rename(columns={"hospital": "cluster"})
        tables["linked_against_unlinked"] = linked_against_unlinked(read.records, links)
        tables["agreement"] = agreement(read, links, study.linkage.max_age_gap_years)
        times = read.records["time"].array.take(links["record"].to_numpy())
        sources = {
            "ambulance": pd.DataFrame({"cluster": links["destination_site"], "time": times}),
            "emergency": read.attendances[["site", "time"]].rename(columns={"site": "cluster"}),
        }
        dates = study.eligibility.first_date, study.eligibility.last_date
        tables["gaps"] = gaps_over_time(sources, *dates)
    if made.linked is not None:
        tables["outcomes"] = outcomes_by_hospital(made.linked)
        tables["plausibility"] = plausibility(study.extracts.ambulance, read, made.linked)
    return tables


def _of_cohort(study: Study, made: Rehearsal) -> Tables:
    tables = {}
    if made.cohort and made.variables:
        tables["completeness"] = completeness(made.cohort, made.variables)
    if made.cohort and study.cohort and made.analyses:
        tables["plausibility"] = ready_plausibility(made.cohort, made.analyses.further.tables[0])
    if made.cohort and study.cohort and study.cohort.time:
        tables["gaps"] = gaps_over_time({"cohort": made.cohort.rows[["cluster", "time"]]})
    return tables


def _by_hospital(counts: pd.DataFrame, tables: Tables, concerns: Concerns) -> pd.DataFrame:
    """Sum up the other tables in a row for each hospital, even one that lost every patient."""

    def share(table: str, part: list[str], whole: list[str]) -> pd.Series:
        sums = tables[table].groupby("cluster")[part + whole].sum()
        return sums[part].sum(axis="columns") / sums[whole].sum(axis="columns")

    if "outcomes" in tables:
        counts = counts.reindex(tables["outcomes"]["cluster"], fill_value=0)
    shares = {"event_share": counts["events"] / counts["records"]}
    if "completeness" in tables:
        shares["missing_share"] = missing_share(tables["completeness"])
    if "outcomes" in tables:
        differing, compared = ([f"{n}_{end}" for n in COMPARED] for end in ("differs", "compared"))
        shares |= {
            "blanked_share": share("plausibility", ["blanked"], ["recorded"]),
            "linked_share": share("linkage", ["linked"], ["conveyed"]),
            "disagreeing_share": share("agreement", differing, compared),
            "no_outcome_share": share("outcomes", ["unknown"], ["linked"]),
            "on_blanks_share": share("outcomes", ["rests_on_blank"], ["non_urgent"]),
        }
    warnings = [concerns.by_cluster[cluster] for cluster in counts.index]
    return counts.astype("int64").assign(**shares, warnings=warnings).reset_index()
