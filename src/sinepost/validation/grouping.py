"""Which group each patient is in: by age, sex, ethnicity, deprivation or any column."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.labels import folded
from sinepost.records.further_columns import FurtherColumns
from sinepost.stats.sample import Floats
from sinepost.study.extracts import Extracts
from sinepost.study.groups import Group, Groups
from sinepost.validation.evaluate import numbers_in_order

UNKNOWN = "unknown"
MOST_LEVELS = 100

# Matched whole, in lower case and without punctuation. The likeliest comes first.
_USUAL_NAMES = {
    "age": [r"(patient|pt)?age(in)?(years|yrs)?", r"ageat\w+", r"age(band|group|range)"],
    "sex": [r"(patient|pt)?sex(code)?", r"(patient|pt|pcr|person)?(stated)?gender(code)?"],
    "ethnicity": [r"(patient|pt|pcr)?ethnic(ity|group|category|origin)?(text|code)?|ethnos|race"],
    "deprivation": [
        rf"((e|w|s)?imd|deprivation|townsend)(\d\d|\d\d\d\d)?{kind}"
        for kind in ("quintile", "decile", "(score|rank|index)?")
    ],
}
_AGE_EDGES = [18.0, 40.0, 65.0, 85.0]
_MOST_UNBANDED = 12


class Grouping(NamedTuple):
    name: str
    variable: str
    """The column that it came from, spelt as the predictor is if it is one."""
    levels: pd.Series
    """A categorical, in the order to show it, and blank where the column is."""


def find_groups(source: FurtherColumns, settings: Groups) -> list[Grouping]:
    """Return the usual groups that the data have, and then the declared ones."""
    wanted = [*(_usual(source, settings.columns) if settings.usual else []), *settings.columns]
    predictors = {folded(name): column for name, column in source.predictors.items()}
    read = _read(source, [group for group in wanted if folded(group.column) not in predictors])
    found = []
    for group in wanted:
        is_predictor = folded(group.column) in predictors
        column = predictors[folded(group.column)] if is_predictor else read[group.column]
        levels = _levels(column, group, is_predictor)
        if len(levels.cat.categories) <= MOST_LEVELS:
            found.append(Grouping(group.title, str(column.name), levels))
        elif group in settings.columns:
            raise InputError(
                f"groups: {group.column} has {len(levels.cat.categories):,} different values, and "
                f"the limit is {MOST_LEVELS}. Add a column of broader groups to the file."
            )
    return found


def unknown_label(levels: pd.Series) -> str:
    """Blanks stay apart from a recorded "unknown", as they do in the count of missing values."""
    return f"{UNKNOWN} (blank)" if UNKNOWN in levels.cat.categories else UNKNOWN


def with_unknown(levels: pd.Series) -> pd.Series:
    label = unknown_label(levels)
    return levels.cat.add_categories(label).fillna(label)


def as_levels(column: pd.Series) -> pd.Series:
    """Return a column as a categorical of text, with any numbers in its names in order."""
    column = column.astype("category")
    if column.cat.categories.dtype.kind == "f":
        return column.cat.rename_categories(_spell)
    return column.cat.set_categories(sorted(column.cat.categories, key=numbers_in_order))


def _usual(source: FurtherColumns, declared: list[Group]) -> list[Group]:
    names = sorted(source.names)
    if isinstance(source.source, Extracts):
        # An extract's own age may be in days or months.
        has_age = "age_years" in source.background
        names = ["age_years", *names] if has_age else names
    taken = {folded(name) for group in declared for name in (group.column, group.title)}
    groups = []
    for role, patterns in _USUAL_NAMES.items():
        found = [n for p in patterns for n in names if re.fullmatch(p, re.sub(r"[\W_]", "", n))]
        if found and taken.isdisjoint({role, found[0]}):
            groups.append(Group(column=found[0], name=role))
    return groups


def _read(source: FurtherColumns, groups: list[Group]) -> dict[str, pd.Series]:
    """Read columns that are not predictors, and so have no declared kind."""
    columns: dict[str, pd.Series] = {}

    def try_as_numbers(name: str) -> None:
        with suppress(InputError):
            columns[name] = source.read({name: "number"})[name]

    for group in groups:
        if group.edges or folded(group.title) in ("age", "deprivation"):
            try_as_numbers(group.column)
    rest = [group.column for group in groups if group.column not in columns]
    for name, column in source.read(dict.fromkeys(rest, "category")).items():
        columns[str(name)] = column
        # Only the reader of numbers knows what a comma in one means.
        if column.cat.categories.astype("str").str.fullmatch(r"-?[\d.]+,[\d.,]+").any():
            try_as_numbers(str(name))
    return columns


def _levels(column: pd.Series, group: Group, is_predictor: bool) -> pd.Series:
    if column.dtype.kind == "f":
        numbers, words = column.to_numpy(), pd.Series(None, column.index, dtype="str")
    elif is_predictor:
        if group.edges or column.dtype == "str":
            raise InputError(
                f"groups: {group.column} is a predictor, so it must be a numeric one to have "
                "edges, or a categorical one to give each patient a single group."
            )
        return as_levels(column)
    else:
        column = column.astype("category").cat.remove_unused_categories()
        values = pd.to_numeric(column.cat.categories.astype("str"), errors="coerce")
        numbers = np.append(values.where(np.isfinite(values)), np.nan)[column.cat.codes]
        words = column.astype("str").where(np.isnan(numbers))
    known = numbers[~np.isnan(numbers)]
    edges = group.edges or _default_edges(known, folded(group.title))
    if not edges:
        return as_levels(column)
    if not known.size and words.notna().any():
        raise InputError(f"groups: {group.column} holds no numbers, so it cannot have edges.")
    labels = _band_labels(edges, folded(group.title) == "age" or bool((known % 1 == 0).all()))
    bands = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, "right"))
    # Text among the numbers, such as "infant", is a group of its own.
    order = list(dict.fromkeys([*labels, *sorted(words.dropna().unique())]))
    levels = pd.Series(pd.Categorical.from_codes(bands, order), column.index)
    return levels.fillna(words.astype(levels.dtype)).cat.remove_unused_categories()


def _default_edges(numbers: Floats, title: str) -> list[float]:
    if title in ("sex", "ethnicity") or np.unique(numbers).size <= _MOST_UNBANDED:
        return []
    if title == "age":
        return _AGE_EDGES
    fifths = np.quantile(numbers, [0.2, 0.4, 0.6, 0.8], method="higher")
    lowest = numbers.min()
    # A number that is nearly always its lowest, such as a count of visits, is split just above.
    edges = fifths[fifths > lowest] if fifths[-1] > lowest else [numbers[numbers > lowest].min()]
    return sorted({float(f"{edge:.4g}") for edge in edges})


def _band_labels(edges: list[float], whole: bool) -> list[str]:
    whole = whole and all(edge % 1 == 0 for edge in edges)

    def band(low: float, high: float) -> str:
        if not whole:
            return f"{_spell(low)} to under {_spell(high)}"
        return _spell(low) if high == low + 1 else f"{_spell(low)} to {_spell(high - 1)}"

    middle = [band(low, high) for low, high in pairwise(edges)]
    return [f"under {_spell(edges[0])}", *middle, f"{_spell(edges[-1])} and over"]


def _spell(number: float) -> str:
    return np.format_float_positional(number + 0.0, trim="-")
