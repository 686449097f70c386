"""The fields that the outcome is made from, with each code looked up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.records.code_lists import MALFORMED, NONE, UNLISTED, group_of, load_code_lists
from sinepost.records.codes import Codes, split_lists
from sinepost.records.emergency_table import CODE_FIELDS, CODE_LISTS
from sinepost.records.problems import Problems
from sinepost.records.roles import no_column
from sinepost.study.outcome import Outcome

MIN_SNOMED_DIGITS = 7

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Field:
    codes: Codes
    groups: list[str]
    """The group of each distinct code."""
    rows: int

    def has(self, *groups: str) -> Mask:
        return self.codes.count(self.rows, [group in groups for group in self.groups]) > 0

    @property
    def blank(self) -> Mask:
        return self.codes.count(self.rows) == 0

    @property
    def informative(self) -> Mask:
        """A script may write None for a blank, so that word does not show a field to be in use."""
        return self.has(*set(self.groups) - {"not_known", MALFORMED, NONE})

    @property
    def undecided(self) -> Mask:
        return ~self.informative | self.has(UNLISTED, MALFORMED)


def read_fields(attendances: pd.DataFrame, settings: Outcome) -> dict[str, Field]:
    """Return the fields that the extract has and its coding uses."""
    codes = {name: split_lists(attendances[name]) for name in CODE_FIELDS if name in attendances}
    if codes["status"].distinct and not any(map(_has_digit, codes["status"].distinct)):
        raise InputError(
            "The emergency extract gives the discharge status in words. The outcome needs HES or "
            "SNOMED CT codes, such as 03 or 182992009. Export each field's code, not its label."
        )
    coding = _coding([codes[n] for n in ("arrival_mode", "status", *CODE_LISTS) if n in codes])
    switches = {
        "department": "departments",
        "arrival_mode": "arrivals",
        **({"destination": "destinations", "follow_up": "follow_up"} if coding == "ecds" else {}),
    }
    problems = Problems()
    for name, switch in switches.items():
        if name not in codes and getattr(settings, switch) != "any":
            problems.add(
                no_column("The emergency extract", "emergency", name)
                + f" To do without it, set outcome.{switch} to 'any'."
            )
    if "category" not in codes:
        problems.add(no_column("The emergency extract", "emergency", "category"))
    with problems.gathering():
        lists = load_code_lists(settings)
    problems.raise_any()
    codings = dict.fromkeys(codes, coding)
    if "destination" in codes and _coding([codes["destination"]]) == "ecds":
        codings["destination"] = "ecds"  # even beside HES codes, since it can show an admission
    return {
        name: Field(
            found,
            [group_of(code, lists, codings[name], name) for code in found.distinct],
            len(attendances),
        )
        for name, found in codes.items()
        if (codings[name], name) in lists
    }


def _coding(fields: list[Codes]) -> str:
    """Tell SNOMED CT from the HES codes, which have six characters at most."""
    lead = sum(
        count if len(code) >= MIN_SNOMED_DIGITS else -count
        for codes in fields
        for code, count in zip(codes.distinct, np.bincount(codes.which), strict=True)
        if _has_digit(code)
    )
    return "ecds" if lead > 0 else "hes"


def _has_digit(code: str) -> bool:
    return any(map(str.isdecimal, code))


def unknown_codes(fields: dict[str, Field]) -> pd.DataFrame:
    rows = []
    for name, field in fields.items():
        counts = np.bincount(field.codes.which)
        rows += [
            (name, code, group, count)
            for code, group, count in zip(field.codes.distinct, field.groups, counts, strict=True)
            if group in (UNLISTED, MALFORMED)
        ]
    return pd.DataFrame(sorted(rows), columns=["field", "code", "kind", "count"])
