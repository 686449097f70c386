"""What may leave of the tables on an outcome that was found in linked records."""

import numpy as np
import pandas as pd

from sinepost.release.cells import Cells, blanked
from sinepost.release.rule import Rule
from sinepost.release.screen import Screen
from sinepost.stats.sample import Integers, Mask

_EVENTS = ("primary", "only_secondary")


def _to_hide(total: int, parts: Integers, cells: Cells) -> tuple[Mask, bool]:
    """Return the parts to hide, and whether the total must go too.

    The parts may overlap, or leave a rest that is never shown. At worst they do neither.
    """
    counts = np.append(parts, max(total - parts.sum(), 0))[:, None]
    hidden = cells.rows_to_hide(counts, np.arange(len(counts)) == len(parts))
    return hidden[:-1], bool(cells.is_small(total) or cells.is_exposed(counts[hidden]).any())


def _events(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """The last row is for any of the events."""
    cells, everyone = screen.cells, table.iloc[-1]
    hidden = {
        name: np.append(*_to_hide(everyone[name], table[name].to_numpy()[:-1], cells))
        for name in _EVENTS
    }
    # If secondary diagnoses count, the cohort's events are the sum of the two columns.
    if hidden["only_secondary"][-1] and everyone["primary"] != screen.clusters["events"].sum():
        hidden["primary"][:] = True
    for name, rows in hidden.items():
        table = blanked(table.assign(**{name: cells.rounded(table[name])}), rows, [name])
    return table.assign(hidden=hidden["primary"] | hidden["only_secondary"])


def _quality(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """A file's checks follow the count of its records, once for each system that it holds."""
    records, hidden = table["records"].to_numpy(), np.zeros(len(table), dtype=bool)
    for first, *checks in table.groupby(table.groupby("check").cumcount()).indices.values():
        hidden[checks], hidden[first] = _to_hide(records[first], records[checks], screen.cells)
    shown = table.assign(records=screen.cells.rounded(records), hidden=hidden)
    return blanked(shown, hidden, ["records"])


RULES = {
    "cohort/events": Rule(
        "The episodes with each kind of event in the linked records.",
        labels=("event", "system", "codes"),
        counts=_EVENTS,
        protect=_events,
    ),
    "cohort/record_quality": Rule(
        "Faults in the linked records.",
        labels=("source", "check"),
        counts=("records",),
        protect=_quality,
    ),
    "cohort/unsent_months": Rule(
        "The hospitals and months for which linked records were not sent.",
        labels=("source", "cluster", "month"),
    ),
}
