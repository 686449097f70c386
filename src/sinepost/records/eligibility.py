"""From linked patients with their outcomes to the cohort."""

import pandas as pd

from sinepost.errors import InputError
from sinepost.records.adjustments import Adjustments
from sinepost.records.cohort import BACKGROUND, Cohort, assemble_cohort
from sinepost.records.flow import Flow
from sinepost.records.ranges import Ranges
from sinepost.records.roles import no_column
from sinepost.study.eligibility import Eligibility


def select_cohort(
    records: pd.DataFrame,
    predictors: pd.DataFrame,
    attendances: pd.DataFrame,
    linked: pd.DataFrame,
    flow_so_far: pd.DataFrame,
    settings: Eligibility,
    possible: Ranges,
) -> Cohort:
    """Select from `linked_outcomes`. The other tables are those of `Ingested`."""
    if settings.min_age_years and "age_years" not in records and "age_years" not in attendances:
        raise InputError(
            no_column("The ambulance extract", "ambulance", "age")
            + " If all are adults, set eligibility.min_age_years to 0."
        )
    # The department's record fills gaps in who is eligible, but never in a predictor.
    columns = {"person": "str", "time": "datetime64[us]", "age_years": "float64"}
    ours, theirs = (
        table.reindex(columns=list(columns)).astype(columns).take(rows).set_axis(linked.index)
        for table, rows in [(records, linked["record"]), (attendances, linked["attendance"])]
    )
    known = ours.fillna(theirs)

    flow = Flow("ambulance", len(linked))
    if settings.min_age_years:
        flow.exclude("Age not known", known["age_years"].isna())
        flow.exclude(
            f"Under {settings.min_age_years:g}", known["age_years"] < settings.min_age_years
        )
    if settings.first_date or settings.last_date:
        day = known["time"].dt.normalize()
        first, last = pd.Timestamp(settings.first_date), pd.Timestamp(settings.last_date)
        flow.exclude("Outside the study's dates", day.isna() | (day < first) | (day > last))
    flow.exclude("Hospital not known", linked["cluster"].isna())
    for reason in sorted(linked["reason"][flow.kept & linked["outcome"].isna()].unique()):
        flow.exclude(f"Outcome not known: {reason}", linked["reason"] == reason)
    emergency = Flow("emergency", len(linked))
    emergency.exclude("Its ambulance record was excluded", ~flow.kept)

    rows = linked.assign(
        key=records["key"].array.take(linked["record"].to_numpy()),
        patient=theirs["person"].fillna(ours["person"]),
        time=known["time"],
        **records.filter(BACKGROUND).take(linked["record"]).set_axis(linked.index),
    )[flow.kept]
    steps = pd.concat([flow_so_far, flow.table(), emergency.table()])
    steps = steps.sort_values("source", kind="stable", ignore_index=True)
    chosen = _as_modelled(predictors.take(rows["record"]))
    return assemble_cohort(rows, chosen, steps, possible, Adjustments("cohort"))


def _as_modelled(predictors: pd.DataFrame) -> pd.DataFrame:
    """Make items' indicators numbers, leaving out the items that no one in the cohort had."""
    columns = {
        name: column.astype("float32") if column.dtype == bool else column
        for name, column in predictors.items()
        if column.dtype != bool or column.any()
    }
    return pd.DataFrame(columns, index=predictors.index, copy=False)
