"""Keeping hospitals' names and rare names out of labels and prose."""

import hmac
import re
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from sinepost.readers.labels import folded
from sinepost.records.linkage_quality import NOT_RECORDED
from sinepost.release.screen import AND_OTHERS, Screen
from sinepost.validation.evaluate import numbers_in_order

HOSPITAL_COLUMNS = ("cluster", "hospital", "held_out")
WITHHELD = "[withheld]"

_NOT_HOSPITALS = {"all", NOT_RECORDED}
_STOCK_WORDS = {"unknown", "missing", "other", "others", "none", "hospital"}
_OTHER_HOSPITALS = {
    "link/rates": "hospital",
    "outcome/by_hospital": "cluster",
    "outcome/unsubmitted": "hospital",
}
_NAMING_LEVELS = ("groups", "reference")
_LIST = r"\s*(?:[;:,=]| or | and )\s*"


class Names:
    def __init__(self, screen: Screen, secret: bytes) -> None:
        """`secret` orders the pseudonyms. It must not follow from anything that is released."""
        self._screen = screen
        sizes = screen.hospitals["n"]
        seen = set(sizes.index).union(
            *(
                screen.tables[table][column].dropna()
                for table, column in _OTHER_HOSPITALS.items()
                if table in screen.tables
            )
        )
        self._hospitals = {name for name in seen if name.casefold() not in _NOT_HOSPITALS}
        # A hospital of a few patients is a rare category, and may be a mistyped anything.
        tiny = self._hospitals.intersection(sizes.index[screen.cells.is_small(sizes)])
        renamed = self._hospitals if screen.settings.pseudonyms else tiny
        in_order = sorted(renamed, key=lambda name: hmac.digest(secret, name.encode(), "sha256"))
        stem = "Anon" if screen.settings.pseudonyms else "Unnamed"
        self.pseudonyms = {name: f"{stem} {at}" for at, name in enumerate(in_order, start=1)}
        self._folded = {name.casefold(): alias for name, alias in self.pseudonyms.items()}
        telling = self._folded.keys() - _STOCK_WORDS if screen.settings.pseudonyms else ()
        self._in_prose = _whole_words(telling, boundary=r"[^\W_]")
        self._rare_variables = _whole_words(screen.rare_variables, boundary=r"\w")
        self._rare_levels = set().union(*screen.rare_levels.values())
        self._described = set(
            screen.characteristics[["variable", "level"]].itertuples(index=False, name=None)
        )

    def in_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows that name something rare, and rename hospitals."""
        table = table[self._may_be_named(table)]
        for column in table.select_dtypes("str"):
            if column in HOSPITAL_COLUMNS:
                table = self._rename_hospitals(table, column)
            else:
                change = self._in_step if column == "step" else self._in_label
                texts = table[column].dropna().unique()
                changed = {text: new for text in texts if (new := change(text)) != text}
                table = table.replace({column: changed}) if changed else table
        return table

    def in_account(self, account: dict[str, Any]) -> dict[str, Any]:
        return {name: self._in_settings(value) for name, value in account.items()}

    def _in_settings(self, value: Any, setting: str = "") -> Any:
        if setting == "values" and self._lists_a_secret(value or []):
            return [WITHHELD]
        if setting in _NAMING_LEVELS and isinstance(value, dict):
            return {}
        if isinstance(value, dict):
            return {
                self._in_label(name): self._in_settings(part, name)
                for name, part in value.items()
                if name not in self._screen.rare_variables
            }
        if isinstance(value, list | tuple):
            return [self._in_settings(part) for part in value]
        return self._in_label(value) if isinstance(value, str) else value

    def _may_be_named(self, table: pd.DataFrame) -> pd.Series:
        allowed = pd.Series(True, table.index)
        for column in {"cluster", "hospital"} & set(table):
            names = table[column].astype("str").fillna("")
            allowed &= names.isin({"", *self._hospitals}) | names.str.lower().isin(_NOT_HOSPITALS)
        # Renaming would not do here, as the rows are in order of the real names.
        for column in {"variable", "level"} & set(table.select_dtypes("str")):
            named = [
                text for text in table[column].dropna().unique() if self._in_prose.search(text)
            ]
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

    def _rename_hospitals(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        if not self.pseudonyms:
            return table
        names = table[column].map(self.pseudonyms).astype("str").fillna(table[column])
        # The rows' order would otherwise spell out that of the real names.
        in_order = pd.Index(sorted(names.dropna().unique(), key=numbers_in_order), dtype="str")
        order = in_order.get_indexer(names).argsort(kind="stable")
        return table.assign(**{column: names}).iloc[order]

    def _in_label(self, text: str) -> str:
        text = self._rare_variables.sub(WITHHELD, text)
        return self._in_prose.sub(lambda name: self._folded.get(name[0].casefold(), WITHHELD), text)

    def _in_step(self, step: str) -> str:
        """An inclusion criterion lists the values that it allows."""
        column, _, values = step.partition(" is not ")
        if values and self._lists_a_secret(values.split(" or ")):
            step = f"{column} is not one of the values allowed"
        return self._in_label(step)

    def _lists_a_secret(self, values: Iterable[Any]) -> bool:
        listed = {folded(str(value)) for value in values}
        return not (listed.isdisjoint(self._rare_levels) and listed.isdisjoint(self._folded))


def _whole_words(names: Collection[str], boundary: str) -> re.Pattern[str]:
    """Match names in prose. One such as "7" or "A" cannot be told from the prose itself."""
    telling = [
        name for name in names if re.search(r"[^\W\d]", name) and not re.fullmatch(r"\D\D?", name)
    ]
    choices = "|".join(map(re.escape, sorted(telling, key=lambda name: (-len(name), name))))
    return re.compile(f"(?<!{boundary})(?:{choices or '(?!)'})(?!{boundary})", re.IGNORECASE)
