"""Values as the text that source systems write."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def text(values: pd.Series) -> pd.Series:
    """Spell whole numbers, or times as `2020-02-11 12:33:00`, many times faster than pandas."""
    exact = pa.timestamp("s") if values.dtype.kind == "M" else pa.int64()
    spelt = pa.array(values).cast(exact).cast(pa.string())
    return pd.Series(spelt, index=values.index, dtype="str")


def sql_server_text(times: pd.Series) -> pd.Series:
    """Spell times as `Feb  3 2020  1:05PM`."""
    padded = pc.strftime(pa.array(times).cast(pa.timestamp("s")), "%b %d %Y %I:%M%p")
    return pd.Series(padded, index=times.index, dtype="str").str.replace(" 0", "  ")


def utc_text(instants: pd.Series) -> pd.Series:
    """Spell instants as `2020-02-11T12:33:00Z`."""
    return text(instants).str.replace(" ", "T") + "Z"
