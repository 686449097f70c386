"""Where the values that plausible ranges blank come from."""

import sys

import pandas as pd

from sinepost.guidance.concerns import Concerns, beyond_chance
from sinepost.records.ambulance import read_ambulance
from sinepost.records.ingest import Ingested
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.predictors import Predictors

MOST_IMPLAUSIBLE = 0.02
COLUMNS = ["cluster", "variable", "recorded", "blanked"]


def plausibility(
    extract: AmbulanceExtract, ingested: Ingested, linked: pd.DataFrame
) -> pd.DataFrame:
    """Count by hospital the linked patients' values that were blanked.

    Ingesting comes before hospitals are known and keeps only totals, so the predictors that it
    changed are made again with no limits.
    """
    notes = ingested.adjustments
    ranged = notes[(notes["source"] == "ambulance") & notes["reason"].str.startswith("outside")]
    names = [name for name in ranged["column"].unique() if name in ingested.predictors]
    if not names:
        return pd.DataFrame(columns=COLUMNS).astype({"recorded": "int64", "blanked": "int64"})
    unlimited = extract.model_copy(
        update={"ranges": {"*": (-sys.float_info.max, sys.float_info.max)}}
    )
    numeric = [name for name in names if ingested.predictors[name].dtype.kind == "f"]
    wanted = Predictors(numeric=numeric, categorical=[n for n in names if n not in numeric])
    before = read_ambulance(unlimited, wanted).predictors[names].notna()
    marks = {"recorded": before, "blanked": before & ingested.predictors[names].isna()}
    counts = {
        name: marked.take(linked["record"]).groupby(linked["cluster"].array).sum().stack()
        for name, marked in marks.items()
    }
    return pd.DataFrame(counts).rename_axis(COLUMNS[:2]).reset_index()


def note_implausible(table: pd.DataFrame, concerns: Concerns) -> None:
    common = table[beyond_chance(table["blanked"], table["recorded"], MOST_IMPLAUSIBLE)]
    common = common.assign(share=common["blanked"] / common["recorded"])
    common = common.sort_values("share", ascending=False, kind="stable")
    details = [f"{row.variable} {row.share:.0%}" for row in common.itertuples()]
    concerns.at_hospitals(
        "Many values are outside their plausible range, and are blanked",
        pd.Series(details, index=common["cluster"]),
        "Look for another unit, or change extracts.ambulance.ranges.",
    )
