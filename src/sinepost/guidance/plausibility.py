"""Where the values that plausible ranges blank come from, and the odd ones that stay."""

import sys

import pandas as pd

from sinepost.guidance.concerns import Concerns, beyond_chance
from sinepost.readers.table import Table
from sinepost.records.ambulance import read_ambulance
from sinepost.records.candidates import fitting
from sinepost.records.cohort import Cohort
from sinepost.records.ingest import Ingested
from sinepost.records.ranges import Ranges
from sinepost.records.vital_signs import well_known
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import Predictors

MOST_IMPLAUSIBLE = 0.02
COLUMNS = ["cluster", "variable", "recorded", "blanked"]
_NONE_BLANKED = pd.DataFrame(columns=COLUMNS).astype({"recorded": "int64", "blanked": "int64"})


def plausibility(
    extract: AmbulanceExtract, ingested: Ingested, linked: pd.DataFrame
) -> pd.DataFrame:
    """Count by hospital the linked patients' values that were blanked.

    Ingesting comes before hospitals are known and keeps only totals, so the predictors that it
    changed are made again with no limits.
    """
    notes = ingested.adjustments
    names = _with_blanked(ingested.predictors, notes[notes["source"] == "ambulance"])
    if not names:
        return _NONE_BLANKED.copy()
    unlimited = extract.model_copy(
        update={"ranges": {"*": (-sys.float_info.max, sys.float_info.max)}}
    )
    numeric = [name for name in names if ingested.predictors[name].dtype.kind == "f"]
    wanted = Predictors(numeric=numeric, categorical=[n for n in names if n not in numeric])
    before, after = (
        read.predictors[names].take(linked["record"])
        for read in (read_ambulance(unlimited, wanted), ingested)
    )
    return _by_hospital(before, after, linked["cluster"])


def ready_plausibility(cohort: Cohort, table: Table) -> pd.DataFrame:
    """The same for a ready cohort, whose values are read again from its `table`."""
    names = _with_blanked(cohort.predictors, cohort.adjustments)
    if not names:
        return _NONE_BLANKED.copy()
    before = table.read(dict.fromkeys(names, "number"))[names].take(cohort.origin)
    return _by_hospital(before, cohort.predictors[names], cohort.rows["cluster"])


def _with_blanked(predictors: pd.DataFrame, notes: pd.DataFrame) -> list[str]:
    ranged = set(notes["column"][notes["reason"].astype("str").str.startswith("outside")])
    return sorted(name for name in predictors if name.casefold() in ranged)


def _by_hospital(before: pd.DataFrame, after: pd.DataFrame, clusters: pd.Series) -> pd.DataFrame:
    marks = {"recorded": before.notna(), "blanked": before.notna() & after.isna().to_numpy()}
    counts = {name: marked.groupby(clusters.array).sum().stack() for name, marked in marks.items()}
    return pd.DataFrame(counts).rename_axis(COLUMNS[:2]).reset_index()


def note_implausible(table: pd.DataFrame, concerns: Concerns) -> None:
    common = table[beyond_chance(table["blanked"], table["recorded"], MOST_IMPLAUSIBLE)]
    common = common.assign(share=common["blanked"] / common["recorded"])
    common = common.sort_values("share", ascending=False, kind="stable")
    details = [f"{row.variable} {row.share:.0%}" for row in common.itertuples()]
    concerns.at_hospitals(
        "Many values are outside their plausible range, and are blanked",
        pd.Series(details, index=common["cluster"]),
        "Convert any other unit, or change variables.NAME.possible (for an extract, its ranges).",
    )


def note_unranged(predictors: pd.DataFrame, declared: Ranges, concerns: Concerns) -> None:
    """Name the well-known measurements that fit their usual range too poorly to be held to it."""
    names, cases = list(predictors.select_dtypes("floating")), []
    ranged = {name for key in declared for name in fitting([key], names)}
    for name in names:
        if name not in ranged and (usual := well_known(name)) and usual.possible:
            values, (low, high) = predictors[name].dropna(), usual.possible
            if outside := (~values.between(low, high)).sum():
                cases.append(f"{name} ({outside / len(values):.0%} outside {low:g} to {high:g})")
    concerns.add(
        "Too many values are outside the usual range for it to be applied, so all are kept",
        cases,
        "Give the range in your own unit as variables.NAME.possible.",
    )
