"""The outcomes of linked patients, and evidence on how far they can be trusted."""

import pandas as pd

from sinepost.records.linkage_quality import NOT_RECORDED


def linked_outcomes(outcomes: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """Return each link's `record`, `attendance` and `cluster`, with its row of `Outcomes.rows`.

    The cluster is the department's site or, where that is blank, the one the crew named.
    """
    links = links[links["attendance"] >= 0].reset_index(drop=True)
    found = outcomes.take(links["attendance"]).reset_index(drop=True)
    cluster = links["site"].fillna(links["destination_site"])
    return pd.concat(
        [links[["record", "attendance"]].assign(cluster=cluster), found], axis="columns"
    )


def outcomes_by_hospital(linked: pd.DataFrame) -> pd.DataFrame:
    """Count each hospital's outcomes, and the non-urgent ones that rest on a blank field.

    `share_without_blanks` is the share of non-urgent attendances if those were unknown instead.
    """
    counts = (
        pd.DataFrame(
            {
                "cluster": linked["cluster"].fillna(NOT_RECORDED),
                "linked": 1,
                "non_urgent": linked["outcome"] == 1,
                "urgent": linked["outcome"] == 0,
                "unknown": linked["outcome"].isna(),
                "rests_on_blank": linked["rests_on_blank"],
            }
        )
        .groupby("cluster", as_index=False)
        .sum()
    )
    firm = counts["non_urgent"] - counts["rests_on_blank"]
    return counts.assign(
        share=counts["non_urgent"] / (counts["non_urgent"] + counts["urgent"]),
        share_without_blanks=firm / (firm + counts["urgent"]),
    )


def outcomes_by_reason(linked: pd.DataFrame) -> pd.DataFrame:
    counts = linked.groupby(["outcome", "reason"], dropna=False).size()
    return counts.reset_index(name="attendances").astype({"outcome": "Int8"})
