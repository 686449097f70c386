"""Which of an analyst's files is which."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sinepost.errors import InputError
from sinepost.readers.labels import folded
from sinepost.readers.table import Table, open_table
from sinepost.records.emergency_layouts import usual_names
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.records.problems import Problems
from sinepost.records.roles import find_roles, header_hints
from sinepost.study.ambulance_layouts import KNOWN
from sinepost.study.files import TableFile

LINK_COLUMNS = ("ambulance_record", "emergency_record")
_LIKE_A_VALUE = re.compile(r"[-+]?\d[\d\s.,:/TZ-]*")


@dataclass
class SortedFiles:
    """The files of each table."""

    ambulance: list[list[Path]] = field(default_factory=list)
    """The main table, and then its children."""
    emergency: list[Path] = field(default_factory=list)
    codes: dict[str, list[Path]] = field(default_factory=dict)
    """The tables of investigations and of treatments."""
    links: list[Path] = field(default_factory=list)
    unknown: list[Path] = field(default_factory=list)
    assumed: Path | None = None
    """The one file of no known kind, if it was taken for the one extract that was lacking."""


def open_files(paths: Sequence[Path], sheet: str | None, hints: Iterable[str] = ()) -> Table:
    known = header_hints([*KNOWN.roles.values(), *usual_names().values(), LINK_COLUMNS, [*hints]])
    table = open_table(TableFile(file=list(paths), sheet=sheet), known)
    # A first row of values would put a patient's in the study, as the names of columns.
    like_values = sum(bool(_LIKE_A_VALUE.fullmatch(name)) for name in table.columns)
    if 4 * like_values >= len(table.columns) and not any(map(table.find, known)):
        raise InputError(
            f"{table.name} seems to start with a row of values. It needs a row of column names. "
            "If those are its names, give --outcome to show it."
        )
    return table


def sort_files(given: Mapping[str, Sequence[Path]], sheet: str | None) -> SortedFiles:
    """`given` has the files said to be `ambulance` and `emergency`, and those of `any` kind."""
    problems, tables = Problems(), {}
    for side, paths in given.items():
        for path in paths:
            with problems.gathering():
                tables[path] = side, open_files([path], sheet)
    problems.raise_any()

    files = SortedFiles()
    ambulance: dict[frozenset[str], list[Path]] = {}
    for path, (side, table) in tables.items():
        crew, department = find_roles(table, KNOWN.roles), find_roles(table, usual_names())
        if side == "any" and all(map(table.find, LINK_COLUMNS)):
            files.links.append(path)
        elif side == "ambulance" or (side == "any" and "record" in crew):
            ambulance.setdefault(frozenset(map(folded, table.columns)), []).append(path)
        elif codes := _codes_held(path, department):
            files.codes.setdefault(codes, []).append(path)
        elif side == "emergency" or {"arrival", "status"} <= department.keys():
            files.emergency.append(path)
        else:
            files.unknown.append(path)

    def is_child(paths: list[Path]) -> bool:
        return "time" not in find_roles(tables[paths[0]][1], KNOWN.roles)

    files.ambulance = sorted(ambulance.values(), key=is_child)
    if len(files.unknown) == 1 and bool(files.ambulance) != bool(files.emergency):
        files.assumed = files.unknown.pop()
        files.ambulance = files.ambulance or [[files.assumed]]
        files.emergency = files.emergency or [files.assumed]
    return files


def _codes_held(path: Path, roles: Collection[str]) -> str | None:
    """Say which list a child table holds. SUS+ gives both the same columns."""
    if "arrival" in roles or "status" in roles:
        return None
    by_name = [name for name in CODE_LISTS if name[:5] in path.name.casefold()]
    by_column = [name for name in CODE_LISTS if name in roles]
    found = by_column or (by_name if "child_codes" in roles else [])
    if len(found) != 1 and {"record", "child_codes"} <= set(roles):
        raise InputError(
            f"{path.name} holds codes, but nothing shows which. "
            "Put 'investigations' or 'treatments' in its name."
        )
    return found[0] if len(found) == 1 and "record" in roles else None
