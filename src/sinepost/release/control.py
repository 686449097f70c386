"""From a run's private tables to those that may go for output checking."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sinepost.release.cells import blanked
from sinepost.release.names import CLUSTER_COLUMNS, Names
from sinepost.release.rule import OUTCOMES, Rule
from sinepost.release.rules import (
    compare,
    follow_up,
    modelling,
    points,
    records,
    results,
    triage,
    update,
)
from sinepost.release.screen import Screen, WithheldError, with_non_events
from sinepost.study.release import Release

RULES = {
    name: rule
    for stage in (records, follow_up, results, modelling, compare, points, update, triage)
    for name, rule in stage.RULES.items()
}
STATUS = "Ready for output checking"


@dataclass(frozen=True)
class Controlled:
    tables: dict[str, pd.DataFrame]
    account: dict[str, Any]
    withheld: dict[str, str]
    """The reason for each table that stays inside."""
    pseudonyms: pd.DataFrame
    """The key, which stays inside too."""


def control(
    tables: Mapping[str, pd.DataFrame], account: dict[str, Any], settings: Release, secret: bytes
) -> Controlled:
    screen = Screen(tables, settings)
    names, profile = Names(screen, secret), settings.rules
    released, withheld = {}, {}
    for name, private in sorted(tables.items()):
        try:
            if name not in RULES:
                raise WithheldError("no rule allows it to leave")
            table = names.in_table(apply_rule(RULES[name], private, screen))
            if profile.most_rows and len(table) > profile.most_rows:
                raise WithheldError(f"it has more than the profile's {profile.most_rows:,} rows")
            released[name] = table.reset_index(drop=True)
        except WithheldError as reason:
            withheld[name] = str(reason)
    sentences = profile.sentences() + ["Hospitals have pseudonyms."] * settings.pseudonyms
    rules = {"profile": profile.name, "rules": sentences, "status": STATUS}
    key = pd.DataFrame(list(names.pseudonyms.items()), columns=["cluster", "pseudonym"])
    return Controlled(released, names.in_account(account) | {"release": rules}, withheld, key)


def apply_rule(rule: Rule, private: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    table = with_non_events(rule.prepare(private) if rule.prepare else private)
    table = table.reset_index(drop=True)
    table = rule.protect(table, screen) if rule.protect else _hide(table, rule, screen)
    if rule.derived:
        table = table.assign(**{name: derive(table) for name, derive in rule.derived.items()})
    table = table[[column for column in rule.columns if column in table]]
    return pd.DataFrame({name: _typed(table[name], rule) for name in table.columns})


def _hide(table: pd.DataFrame, rule: Rule, screen: Screen) -> pd.DataFrame:
    cells, named = screen.cells, [column for column in CLUSTER_COLUMNS if column in table]
    hidden = np.zeros(len(table), dtype=bool)
    if counts := [column for column in rule.counts if column in table]:
        parts = table[counts].to_numpy(np.float64, na_value=0)
        for column in named:
            hidden |= screen.is_hidden(table[column])
        outcomes = set(counts) == set(OUTCOMES)
        hidden |= cells.is_unfit(parts, outcomes=outcomes)
        if rule.adds_up:
            hidden = cells.rows_to_hide(parts, hidden, outcomes=outcomes)
        table = table.assign(**dict(zip(counts, cells.rounded(parts).T, strict=True)))
        table = blanked(table, hidden, [*counts, *rule.statistics]).assign(hidden=hidden)
    for column in set(named) - {"held_out"}:
        table = screen.without_unnamed(table, column, hidden[table.index])
    return table


def _typed(column: pd.Series, rule: Rule) -> pd.Series:
    """Give a column its precision, and one of the four types that a released table has."""
    if column.name in rule.statistics:
        return column.astype("float64").round(rule.statistics[str(column.name)]) + 0.0
    column = column.infer_objects()
    kind, known = column.dtype.kind, column.dropna()
    is_total = (
        column.name in rule.derived
        and kind == "f"
        and (known % 1 == 0).all()
        and not known.between(0, 1).all()
    )
    if column.name in rule.counts or kind in "iu" or is_total:
        return column.astype("Int64")
    if kind == "f":
        return column.astype("float64")
    if pd.api.types.infer_dtype(known) == "boolean":
        return column.astype("boolean")
    return column.astype("str").replace("", None)
