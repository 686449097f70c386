"""Each episode's outcome, from its patient's dated records."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.records.follow_up_gaps import unsent_months
from sinepost.records.follow_up_records import DatedRecords, Mask, read_records
from sinepost.records.identifiers import shared_numbers, without_placeholders
from sinepost.study.follow_up import CodeList, FollowUp

Integers = NDArray[np.intp]

INCOMPLETE = "Outcome unknown: follow-up is incomplete"
_UNSENT = "Outcome unknown: linked records were not sent for that hospital and month"
_DIED_BEFORE = "Outcome unknown: linked to an earlier death"
_UNDATED = "Outcome unknown: a record of an event has no date"
_UNREADABLE = "Outcome unknown: a record in the window has no readable code"
_LONGEST = 2**20  # days
_SHARES = np.arange(0.025, 1, 0.05)
_DEATHS_THAT_SHOULD_LINK = 20


@dataclass(frozen=True)
class Followed:
    happened: Mask
    unknown: dict[str, Mask]
    """The episodes whose outcome cannot be told, by reason."""
    events: pd.DataFrame
    """`event`, `system`, `codes`, and the known episodes that have it as `primary`, or
    `only_secondary`. A blank event is the outcome itself."""
    quality: pd.DataFrame
    """`source`, `check`, `records`."""
    unsent: pd.DataFrame
    """`source`, `cluster`, `month`, `records`, `expected`."""


@dataclass(frozen=True)
class _Link:
    """Episodes beside one file's records. Patients are numbered alike, and days are whole."""

    patient: Integers
    day: Integers
    records: DatedRecords
    owner: Integers

    @cached_property
    def dated(self) -> Mask:
        return (self.owner >= 0) & ~np.isnat(self.records.day)

    def spans(self, chosen: Mask, first: int, last: int) -> tuple[Integers, Integers, Integers]:
        """Return records in order, and where each episode's, `first` to `last` days on, lie."""
        rows = np.flatnonzero(chosen & self.dated)
        line = 8 * _LONGEST * self.owner[rows] + self.records.day[rows].view(np.int64)
        order = line.argsort()
        start = 8 * _LONGEST * self.patient + self.day
        line = line[order]
        return rows[order], line.searchsorted(start + first), line.searchsorted(start + last + 1)

    def has(self, chosen: Mask, first: int, last: int) -> Mask:
        _, begins, ends = self.spans(chosen, first, last)
        return ends > begins

    def has_undated(self, chosen: Mask) -> Mask:
        return np.isin(self.patient, self.owner[chosen & ~self.dated & (self.owner >= 0)])


def follow_up(episodes: pd.DataFrame, settings: FollowUp) -> Followed:
    """Follow up episodes with `patient`, `time` and `cluster`.

    An episode whose window is not wholly covered is unknown even if an event has been seen.
    Keeping those events, without the patients who are still well, would inflate the risk.
    """
    patient, _ = without_placeholders(episodes["patient"])
    day = episodes["time"].to_numpy().astype("datetime64[D]")
    unknown: dict[str, Mask] = defaultdict(lambda: np.zeros(len(day), dtype=bool))
    unknown["Outcome unknown: no patient id"] = patient.isna().to_numpy()
    unknown["Outcome unknown: no date"] = np.isnat(day)
    unknown[INCOMPLETE] = day + settings.days > np.datetime64(settings.complete_through)
    traceable = patient.notna().to_numpy() & (day <= np.datetime64(settings.complete_through))

    code_lists = settings.code_lists()
    primary, anywhere = np.zeros((2, len(code_lists), len(day)), dtype=bool)
    doubtful: dict[str, Mask] = defaultdict(lambda: np.zeros(len(day), dtype=bool))
    quality, unsent = [], []
    for source in settings.records:
        wanted = {name: each for name, each in code_lists.items() if each.system == source.system}
        if not wanted:
            continue
        records = read_records(source, wanted)
        numbers, owner = shared_numbers(patient.where(traceable), records.patient)
        link = _Link(numbers, np.where(traceable, day.view(np.int64), 0), records, owner)
        quality.append(_quality(link, is_deaths=source.system == "deaths"))
        first = records.primary if source.system == "ICD-10" else records.anywhere
        strict = source.system == "ICD-10" and settings.position == "primary"
        for place, event in enumerate(code_lists):
            if event in wanted:
                primary[place] |= link.has(first[event], 0, settings.days)
                anywhere[place] |= link.has(records.anywhere[event], 0, settings.days)
                doubtful[_UNDATED] |= link.has_undated(
                    (first if strict else records.anywhere)[event]
                )
        if source.system == "deaths":
            unknown[_DIED_BEFORE] |= link.has(link.dated, -_LONGEST, -1)
        else:
            unreadable = records.unreadable_primary if strict else records.unreadable_anywhere
            doubtful[_UNREADABLE] |= link.has(unreadable, 0, settings.days)
        months, affected = _unsent(link, episodes["cluster"], traceable, settings)
        unsent.append(months)
        unknown[_UNSENT] |= affected

    happened = np.asarray((primary if settings.position == "primary" else anywhere).any(axis=0))
    unknown |= {reason: rows & ~happened for reason, rows in doubtful.items()}
    known = ~np.any(list(unknown.values()), axis=0)
    events = _count_events(code_lists, primary[:, known], anywhere[:, known])
    checks, months = (pd.concat(parts, ignore_index=True) for parts in (quality, unsent))
    return Followed(happened, dict(unknown), events, checks, months)


def _count_events(code_lists: dict[str, CodeList], primary: Mask, anywhere: Mask) -> pd.DataFrame:
    names = [(name, each.system, ", ".join(each.codes)) for name, each in code_lists.items()]
    events = pd.DataFrame([*names, (None, None, None)], columns=["event", "system", "codes"])
    first, either = (
        np.append(found.sum(axis=1), found.any(axis=0).sum()) for found in (primary, anywhere)
    )
    return events.assign(primary=first, only_secondary=either - first)


def _quality(link: _Link, *, is_deaths: bool) -> pd.DataFrame:
    records = link.records
    linked = (link.owner >= 0) & np.isin(link.owner, link.patient)
    could_be_chance = is_deaths and len(linked) < _DEATHS_THAT_SHOULD_LINK
    if not linked.any() and (link.patient >= 0).any() and not could_be_chance:
        raise InputError(
            f"No patient in {records.name} is in the cohort, so nobody could have an event. Check "
            "that both `patient` columns hold the same kind of id, with any leading zeros."
        )
    checks = {
        "Records read": np.ones_like(linked),
        "No patient id": link.owner < 0,
        "Not a patient of the cohort": (link.owner >= 0) & ~linked,
        "No date": linked & ~link.dated,
        "A code is missing or not of this system": linked & records.unreadable_anywhere,
    }
    counts = [rows.sum() for rows in checks.values()]
    return pd.DataFrame({"source": records.name, "check": list(checks), "records": counts})


def _unsent(
    link: _Link, cluster: pd.Series, traceable: Mask, settings: FollowUp
) -> tuple[pd.DataFrame, Mask]:
    """Return the months with too few records, and the episodes whose windows touch them."""

    def month_of(days: NDArray[np.generic]) -> Integers:
        return days.astype("datetime64[D]").astype("datetime64[M]").view(np.int64)

    site, sites = cluster[traceable].factorize(sort=True)
    day, last_day = link.day[traceable], np.datetime64(settings.complete_through).astype(int)
    opens, closes = month_of(day), month_of(day + settings.days)
    months = np.arange(opens.min(), closes.max() + 1) if day.size else opens

    def by_month(days: Integers, at: Integers) -> Integers:
        cell = (at * len(months) + months.searchsorted(month_of(days)))[days <= last_day]
        return np.bincount(cell, minlength=len(sites) * len(months)).reshape(
            len(sites), len(months)
        )

    # Each episode speaks for the first record in its window, so a long stay counts once.
    order, begins, ends = link.spans(link.dated, 0, settings.days)
    found = (ends > begins)[traceable]
    recorded = link.records.day[order[begins[traceable][found]]].view(np.int64)
    # Records come some time after their episodes, so the first months have fewer.
    waits = np.quantile(recorded - day[found], _SHARES, method="lower") if found.any() else [0]
    exposure = sum(by_month(day + wait, site) for wait in waits) / len(waits)

    cells = unsent_months(
        np.asarray(exposure), by_month(recorded, site[found]), settings.min_recorded_share
    )
    flagged = np.zeros((len(sites), len(months) + 1), dtype=np.intp)
    flagged[cells["site"], cells["month"] + 1] = 1
    so_far = flagged.cumsum(axis=1)
    affected = np.zeros_like(traceable)
    affected[traceable] = (
        so_far[site, months.searchsorted(closes) + 1] > so_far[site, months.searchsorted(opens)]
    )
    names = pd.array(months[cells["month"]].astype("datetime64[M]").astype(str), dtype="str")
    table = cells.assign(source=link.records.name, cluster=sites[cells["site"]], month=names)
    return table[["source", "cluster", "month", "records", "expected"]], affected
