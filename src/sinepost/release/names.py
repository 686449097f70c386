"""Keeping hospitals' names and rare names out of labels and prose."""

import hmac
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

import pandas as pd

from sinepost.readers.labels import folded
from sinepost.records.linkage_quality import NOT_RECORDED
from sinepost.release.phrases import Phrases
from sinepost.release.screen import AND_OTHERS, Screen
from sinepost.validation.evaluate import numbers_in_order

CLUSTER_COLUMNS = ("cluster", "hospital", "held_out")
WITHHELD = "[withheld]"

_NOT_CLUSTERS = {"all", NOT_RECORDED}
_OTHER_CLUSTERS = {
    "link/rates": "hospital",
    "outcome/by_hospital": "cluster",
    "outcome/unsubmitted": "hospital",
}
_NAMING_LEVELS = ("groups", "reference")
_OWN_COLUMNS = ("analysis", "predictors", "other_predictors", "label", "event", "name", "model")
_OWN_SETTINGS = ("title", "labels", "sets", "sensitivity")
"""These hold the user's own words, in which a rare name is withheld too."""
_LIST = r"\s*(?:[;:,=]| or | and )\s*"


class Names:
    def __init__(self, screen: Screen, secret: bytes) -> None:
        """`secret` orders the pseudonyms. It must not follow from anything that is released."""
        self._screen = screen
        sizes = screen.clusters["n"]
        seen = set(sizes.index).union(
            *(
                screen.tables[table][column].dropna()
                for table, column in _OTHER_CLUSTERS.items()
                if table in screen.tables
            )
        )
        self._clusters = {name for name in seen if folded(name) not in _NOT_CLUSTERS}
        # A hospital of a few patients is a rare category, and may be a mistyped anything.
        tiny = self._clusters.intersection(sizes.index[screen.cells.is_small(sizes)])
        renamed = self._clusters if screen.settings.pseudonyms else tiny
        in_order = sorted(
            sorted(renamed), key=lambda name: hmac.digest(secret, folded(name).encode(), "sha256")
        )
        stem = "Anon" if screen.settings.pseudonyms else "Unnamed"
        self.pseudonyms = {name: f"{stem} {at}" for at, name in enumerate(in_order, start=1)}
        self._clusters_in_prose = Phrases(self.pseudonyms if screen.settings.pseudonyms else {})
        self._rare_variables = Phrases(dict.fromkeys(screen.rare_variables, WITHHELD), word=r"\w")
        self._rare_in_own_words = Phrases(_rare_names(screen, secret) | self.pseudonyms)
        self._secret_values = set(map(folded, chain(renamed, *screen.rare_levels.values())))
        self._described = set(
            screen.characteristics[["variable", "level"]].itertuples(index=False, name=None)
        )

    def in_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows that name something rare, and rename hospitals."""
        table = table[self._may_be_named(table)]
        for column in table.select_dtypes("str"):
            if column in CLUSTER_COLUMNS:
                table = self._rename_clusters(table, column)
            else:
                texts = {
                    text: self._in_cell(text, column) for text in table[column].dropna().unique()
                }
                if any(text != new for text, new in texts.items()):
                    table = table.assign(**{column: table[column].map(texts)})
        return table

    def in_account(self, account: dict[str, Any]) -> dict[str, Any]:
        return {name: self._in_settings(value, name) for name, value in account.items()}

    def _in_settings(self, value: Any, setting: str = "", *, own: bool = False) -> Any:
        own = own or setting in _OWN_SETTINGS
        screened = self._in_own_words if own else self._in_label
        if setting == "values" and self._lists_a_secret(value or []):
            return [WITHHELD]
        if setting in _NAMING_LEVELS and isinstance(value, dict):
            return {}
        if isinstance(value, dict):
            return {
                screened(name): self._in_settings(part, name, own=setting == "labels")
                for name, part in value.items()
                if name not in self._screen.rare_variables
            }
        if isinstance(value, list | tuple):
            return [self._in_settings(part) for part in value]
        return screened(value) if isinstance(value, str) else value

    def _may_be_named(self, table: pd.DataFrame) -> pd.Series:
        allowed = pd.Series(True, table.index)
        for column in {"cluster", "hospital"} & set(table):
            names = table[column].astype("str").fillna("")
            allowed &= names.isin({"", *self._clusters}) | names.str.lower().isin(_NOT_CLUSTERS)
        # Renaming would not do here, as the rows are in order of the real names.
        for column in {"variable", "level"} & set(table.select_dtypes("str")):
            texts = table[column].dropna().unique()
            named = [text for text in texts if self._clusters_in_prose.replaced(text) != text]
            allowed &= ~table[column].isin(named)
        if "variable" in table:
            allowed &= ~table["variable"].isin(self._screen.rare_variables)
        if {"variable", "level"} <= set(table):
            pairs = list(
                zip(table["variable"], table["level"].astype("str").fillna(""), strict=True)
            )
            rare = {pair for pair in set(pairs) if self._is_rare(*pair)}
            allowed &= pd.Series([pair not in rare for pair in pairs], table.index, dtype=bool)
        return allowed

    def _is_rare(self, variable: str, level: str) -> bool:
        """Nothing is known of the levels of a variable that was not described."""
        rare = self._screen.rare_levels.get(variable)
        if rare is None or not level:
            return bool(level)
        if (variable, level.removesuffix(AND_OTHERS)) in self._described:
            return level in rare
        return not rare.isdisjoint(re.split(_LIST, level))

    def _rename_clusters(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        if not self.pseudonyms:
            return table
        names = table[column].map(self.pseudonyms).astype("str").fillna(table[column])
        # The rows' order would otherwise spell out that of the real names.
        in_order = pd.Index(sorted(names.dropna().unique(), key=numbers_in_order), dtype="str")
        order = in_order.get_indexer(names).argsort(kind="stable")
        return table.assign(**{column: names}).iloc[order]

    def _in_cell(self, text: str, column: str) -> str:
        if column == "step":
            return self._in_step(text)
        return self._in_own_words(text) if column in _OWN_COLUMNS else self._in_label(text)

    def _in_label(self, text: str) -> str:
        return self._clusters_in_prose.replaced(self._rare_variables.replaced(text))

    def _in_own_words(self, text: str) -> str:
        return self._rare_in_own_words.replaced(self._rare_variables.replaced(text))

    def _in_step(self, step: str) -> str:
        """An inclusion criterion lists the values that it allows."""
        column, _, values = step.partition(" is not ")
        if values and self._lists_a_secret(values.split(" or ")):
            step = f"{column} is not one of the values allowed"
        return self._in_label(step)

    def _lists_a_secret(self, values: Iterable[Any]) -> bool:
        return not self._secret_values.isdisjoint(folded(str(value)) for value in values)


def _rare_names(screen: Screen, secret: bytes) -> dict[str, str]:
    """Return a stand-in for each rare level, but for those that are part of a released name."""
    table = screen.characteristics.dropna(subset="level")
    is_rare = screen.cells.is_small(table["n"]) & (table["kind"] != "missing")
    common = [*table["level"][~is_rare], *screen.characteristics["variable"].unique()]
    released = {word for name in common for word in re.findall(r"[^\W_]+", folded(name))}
    rare = set(table["level"][is_rare]) - {*common, *released}
    # Each differs, so that two sets or analyses do not come to share a name.
    return {
        level: f"[withheld {hmac.digest(secret, level.encode(), 'sha256').hex()[:4]}]"
        for level in rare
    }
