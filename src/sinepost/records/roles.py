"""Finding the column that plays each role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from sinepost.readers.labels import folded
from sinepost.readers.table import Table
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.extracts import AmbulanceExtract, AmbulanceRole, Role

Names = Mapping[str, Sequence[str]]
"""For each role, the names that its column may have, best first. `#` stands for a number."""


def columns_named(name: str, table: Table) -> list[str]:
    """Return the table's column of this name, or all that a name with `#` stands for."""
    if found := table.find(name):
        return [found]
    if "#" not in name:
        return []
    numbered = re.compile(r"\d+".join(map(re.escape, folded(name).split("#"))))
    return [column for column in table.columns if numbered.fullmatch(folded(column))]


def find_roles(table: Table, names: Names) -> dict[str, list[str]]:
    """Return the columns of each role that the table has."""
    found = {
        role: next(filter(None, (columns_named(name, table) for name in options)), [])
        for role, options in names.items()
    }
    return {role: columns for role, columns in found.items() if columns}


def with_given(usual: Names, given: Mapping[Role, str]) -> dict[str, list[str]]:
    """Put the study's names in place of the usual ones. Its columns lose their usual roles."""
    taken = set(map(folded, given.values()))
    names = {
        role: [name for name in options if folded(name) not in taken]
        for role, options in usual.items()
    }
    return names | {role: [name] for role, name in given.items()}


def ambulance_names(extract: AmbulanceExtract) -> dict[str, list[str]]:
    """Return the names to look for in an ambulance extract, for every role."""
    usual = {role: KNOWN.roles.get(role, []) for role in get_args(AmbulanceRole)}
    return with_given(usual, extract.columns)


def header_hints(names: Iterable[Sequence[str]]) -> set[str]:
    """Return full names, by which the reader can tell a header from a title above it."""
    return {name.replace("#", n) for options in names for name in options for n in ("1", "01")}


def no_column(place: str, extract: str, role: str, tried: Sequence[str] = ()) -> str:
    looked = f" (looked for {', '.join(dict.fromkeys(tried))})" if tried else ""
    return (
        f"{place} has no column for {role!r}{looked}. "
        f"Name it with the setting extracts.{extract}.columns.{role}."
    )
