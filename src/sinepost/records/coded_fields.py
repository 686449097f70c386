"""The fields that the outcome is made from, with each code looked up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.errors import InputError
from sinepost.records.code_lists import (
    MALFORMED,
    NONE,
    UNLISTED,
    CodeLists,
    group_of,
    load_code_lists,
)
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
    expected: Mask
    """The attendances whose coding has this field."""

    @property
    def rows(self) -> int:
        return len(self.expected)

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
    rows = len(attendances)
    ecds = _in_snomed(
        [codes[n] for n in ("arrival_mode", "status", *CODE_LISTS) if n in codes], rows
    )
    switches = {"department": "departments", "arrival_mode": "arrivals"}
    if ecds.any():
        switches |= {"destination": "destinations", "follow_up": "follow_up"}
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

    fields = {}
    for name, found in codes.items():
        if ("hes", name) in lists:
            fields[name] = _look_up(found, name, lists, ecds, np.ones(rows, dtype=bool))
        elif ecds.any():
            fields[name] = _look_up(found, name, lists, np.ones(rows, dtype=bool), ecds)
        elif name == "destination" and (own := _in_snomed([found], rows)).any():
            # It is used even beside HES codes, since it can show an admission.
            fields[name] = _look_up(found, name, lists, own, own)
    return fields


def _look_up(codes: Codes, name: str, lists: CodeLists, ecds: Mask, expected: Mask) -> Field:
    """Read each code in its own row's coding."""
    which, pairs = pd.factorize(2 * codes.which + ecds[codes.row])
    distinct = [codes.distinct[pair // 2] for pair in pairs]
    groups = [
        group_of(code, lists, "ecds" if pair % 2 else "hes", name)
        for code, pair in zip(distinct, pairs, strict=True)
    ]
    return Field(Codes(codes.row, which, distinct), groups, expected)


def _in_snomed(fields: list[Codes], rows: int) -> Mask:
    """Tell the rows in SNOMED CT from those in the HES codes, which have six characters at most.

    A row goes with the rest of the file unless the other coding leads in it by two codes, which
    one mistyped code cannot do.
    """
    lead = np.zeros(rows, dtype=np.intp)
    for codes in fields:
        sides = [
            _has_digit(code) * (1 if len(code) >= MIN_SNOMED_DIGITS else -1)
            for code in codes.distinct
        ]
        np.add.at(lead, codes.row, np.array(sides, dtype=np.intp)[codes.which])
    return np.where(np.abs(lead) >= 2, lead, lead.sum()) > 0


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
    found = pd.DataFrame(rows, columns=["field", "code", "kind", "count"])
    return found.groupby(["field", "code", "kind"], as_index=False).sum()
