"""Both extracts, read and made ready to link."""

from dataclasses import dataclass

import pandas as pd

from sinepost.readers.labels import category_label
from sinepost.records.ambulance import read_ambulance
from sinepost.records.emergency import read_emergency
from sinepost.records.emergency_table import open_emergency
from sinepost.records.hospitals import hospital_key
from sinepost.records.identifiers import translated
from sinepost.records.problems import Problems
from sinepost.study.extracts import Extracts
from sinepost.study.predictors import Predictors


@dataclass(frozen=True)
class Ingested:
    records: pd.DataFrame
    """As in `Ambulance`, with `named_site`: the study's site code for the destination."""
    predictors: pd.DataFrame
    attendances: pd.DataFrame
    record_ids: pd.DataFrame
    """These two are as in `Emergency`."""
    flow: pd.DataFrame
    adjustments: pd.DataFrame


def ingest(extracts: Extracts, predictors: Predictors) -> Ingested:
    """Read both extracts, and report the problems of both together."""
    problems = Problems()
    emergency_columns: list[str] = []
    with problems.gathering():
        table = open_emergency(extracts.emergency)
        emergency_columns = table.columns
        emergency = read_emergency(table, extracts.emergency)
        if len(sites := emergency.attendances["site"]) and not (
            sites.count() or extracts.ambulance.hospitals
        ):
            problems.add(
                f"{table.name} gives no attendance a site, and hospitals are held out by site. "
                "Name another column, such as the trust's, as extracts.emergency.columns.site, or "
                "give each destination's site in extracts.ambulance.hospitals."
            )
    with problems.gathering():
        ambulance = read_ambulance(extracts.ambulance, predictors, emergency_columns)
    problems.raise_any()

    records = ambulance.records
    spelt = {hospital_key(site): site for site in emergency.attendances["site"].dropna().unique()}
    sites = {
        category_label(name): spelt.setdefault(hospital_key(site), site)
        for name, site in extracts.ambulance.hospitals.items()
    }
    destination = records.get("destination", pd.Series(index=records.index)).astype("str")
    records = records.assign(
        person=translated(records["person"], emergency.aliases).fillna(records["person"]),
        destination=destination,
        named_site=translated(destination, pd.Series(sites, dtype="str")),
    )
    return Ingested(
        records,
        ambulance.predictors,
        emergency.attendances,
        emergency.record_ids,
        pd.concat([ambulance.flow, emergency.flow], ignore_index=True),
        pd.concat([ambulance.adjustments, emergency.adjustments], ignore_index=True),
    )
