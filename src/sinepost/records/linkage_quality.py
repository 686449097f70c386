"""Evidence on how good the linkage is. Each table describes the records that could have linked."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.records.clock import lacks_time_of_day, months

GAP_BIN_MINUTES = 15
NOT_RECORDED = "not recorded"


def linkage_rates(records: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """Count links by month and by the hospital that the crew named, which the unlinked have too.

    `other_site` counts the links to an attendance at a different hospital.
    """
    conveyed = records[["destination", "time"]].take(links["record"]).set_axis(links.index)
    hospital = links["destination_site"].fillna(conveyed["destination"]).fillna(NOT_RECORDED)
    both_known = links["site"].notna() & links["destination_site"].notna()
    rates = (
        pd.DataFrame(
            {
                "hospital": hospital,
                "month": months(conveyed["time"]).fillna(NOT_RECORDED),
                "conveyed": 1,
                "linked": links["attendance"] >= 0,
                "other_site": both_known & (links["site"] != links["destination_site"]),
            }
        )
        .groupby(["hospital", "month"], as_index=False)
        .sum()
    )
    return rates.assign(rate=rates["linked"] / rates["conveyed"])


def linkage_gaps(links: pd.DataFrame) -> pd.DataFrame:
    """Count links by the time from incident to arrival, from one bound up to but not the next."""
    start = (links["gap_minutes"].dropna() // GAP_BIN_MINUTES * GAP_BIN_MINUTES).astype("int64")
    starts, counts = np.unique(start, return_counts=True)
    return pd.DataFrame(
        {"from_minutes": starts, "to_minutes": starts + GAP_BIN_MINUTES, "links": counts}
    )


def linked_against_unlinked(records: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """Compare the mean age, and the shares of each sex, of repeat callers and of night calls.

    The standardised difference is Austin's (Stat Med 2009;28:3083): beyond 0.1 is a real one.
    """
    found = links["attendance"] >= 0
    linked, unlinked = links["record"][found], links["record"][~found]
    hour = records["time"].dt.hour * (np.nan if lacks_time_of_day(records["time"]) else 1)
    numbers = {
        "night (20:00 to 07:59)": (~hour.between(8, 19)).astype(float).where(hour.notna()),
        **({"age_years": records["age_years"]} if "age_years" in records else {}),
        **(pd.get_dummies(records["sex"]).add_prefix("sex=") if "sex" in records else {}),
        "previous_contact_24h": records["previous_contact"],
    }
    rows = [
        (name, *_moments(values.to_numpy()[linked]), *_moments(values.to_numpy()[unlinked]))
        for name, values in numbers.items()
    ]
    sides = [f"{side}_{what}" for side in ("linked", "unlinked") for what in ("n", "mean", "sd")]
    table = pd.DataFrame(rows, columns=["characteristic", *sides])
    spread = np.sqrt((table["linked_sd"] ** 2 + table["unlinked_sd"] ** 2) / 2)
    difference = (table["linked_mean"] - table["unlinked_mean"]) / spread.where(spread > 0)
    return table.assign(standardised_difference=difference)


def _moments(values: NDArray[np.floating]) -> tuple[int, float, float]:
    known = values[~np.isnan(values)].astype(float)
    return (len(known), known.mean(), known.std()) if len(known) else (0, np.nan, np.nan)
