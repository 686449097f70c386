"""The candidate predictors."""

import fnmatch
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from sinepost.study.section import OneOrMore, Section

PredictorKind = Literal["number", "category", "multiple", "icd10"]
_KINDS: dict[str, PredictorKind] = {
    "numeric": "number",
    "categorical": "category",
    "multiple": "multiple",
    "icd10": "icd10",
}


class Predictors(Section):
    """Columns that the model may use. In a name, `*` stands for any text."""

    numeric: OneOrMore[str] = Field(default_factory=list)
    """Measurements, kept as numbers."""
    categorical: OneOrMore[str] = Field(default_factory=list)
    """Categories, ordered or not. Each level becomes a column."""
    multiple: OneOrMore[str] = Field(default_factory=list)
    """Lists separated by ; or , such as several complaints. Each item becomes a column."""
    icd10: OneOrMore[str] = Field(default_factory=list)
    """Lists of ICD-10 codes, each of which is cut to three characters."""

    @model_validator(mode="after")
    def _each_named_once(self) -> Self:
        counts = Counter(name.casefold() for name in self.names)
        if repeated := sorted(name for name, count in counts.items() if count > 1):
            raise ValueError(f"{', '.join(repeated)} is listed more than once")
        return self

    def __bool__(self) -> bool:
        return bool(self.names)

    @classmethod
    def of(cls, kinds: Mapping[str, PredictorKind]) -> Self:
        return cls(**{s: [n for n in kinds if kinds[n] == kind] for s, kind in _KINDS.items()})

    @property
    def names(self) -> list[str]:
        return [name for _, names in self for name in names]

    def kinds(self, columns: Iterable[str]) -> dict[str, PredictorKind]:
        """Return each predictor's kind, with patterns replaced by the columns they match.

        A full name outranks a pattern. A name or pattern that matches nothing is kept, so that
        the reader reports it as a missing column.
        """
        declared = {name: _KINDS[setting] for setting, names in self for name in names}
        named = {name.casefold() for name in declared}
        available = sorted({column.casefold() for column in columns})
        kinds: dict[str, PredictorKind] = {}
        for name, kind in declared.items():
            matches = (
                matching(name, available)
                if "*" in name and name.casefold() not in available
                else []
            )
            if not matches:
                kinds[name] = kind
            for column in matches:
                if column not in named:
                    kinds.setdefault(column, kind)
        return kinds


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that fit a pattern, in any letter case. Only `*` is special."""
    expression = re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", pattern)), re.IGNORECASE)
    return [name for name in names if expression.match(name)]
