"""The rows of the tables that describe each validated model, and the final one."""

import pandas as pd

from sinepost.report.forest import MOST_NAMED
from sinepost.report.sources import Sources

FINAL = "Final model"


def is_final(table: pd.DataFrame) -> pd.Series:
    return table["held_out"].fillna("") == ""


def choices_by_model(sources: Sources) -> pd.DataFrame | None:
    """Return the numbers of `fit/choices`, indexed by a name for each row, the final model first.

    Where there are many models, their median and range stand for them.
    """
    if (choices := sources.get("fit/choices")) is None:
        return None
    numbers = choices.select_dtypes("number").dropna(axis="columns", how="all")
    final, others = numbers[is_final(choices)], numbers[~is_final(choices)]
    if len(others) > MOST_NAMED:
        among = f"over {len(others):,} {sources.unit}s"
        names = [f"{which} {among}" for which in ("Lowest", "Median", "Highest")]
        others = others.quantile([0, 0.5, 1], interpolation="lower").set_axis(names)
    else:
        # In the order of the results, where "2" comes before "10".
        held_out, tested = (
            choices.loc[others.index, "held_out"],
            sources.get("evaluate/performance"),
        )
        places = pd.Index([] if tested is None else tested["cluster"]).get_indexer(held_out)
        others = others.set_axis(held_out).iloc[places.argsort(kind="stable")]
    return pd.concat([final.set_axis([FINAL] * len(final)), others])
