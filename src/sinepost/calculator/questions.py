"""One question of the calculator's form, and how a model's input becomes one."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

from sinepost.errors import InputError
from sinepost.features.encoding import NONE_LEVEL
from sinepost.features.inputs import Input
from sinepost.readers.labels import category_label, folded

MOST_LISTED = 12
"""A longer list is searched."""
YES_AND_NO = {"1": "Yes", "0": "No"}

Test = Literal["below", "at_most", "at_least", "above", "among", "not_among"]


@dataclass
class Level:
    value: str | float
    label: str
    spellings: list[str] = field(default_factory=list)
    """What else a search finds it by."""


@dataclass
class Condition:
    test: Test
    limit: float | None = None
    levels: list[str | float] = field(default_factory=list)


@dataclass
class Question:
    """All that the page's scripts know of a question. The unexplained fields are `Input`'s."""

    name: str
    label: str
    kind: Literal["number", "time", "one", "several"]
    levels: list[Level] = field(default_factory=list)
    unit: str = ""
    possible: tuple[float, float] | None = None
    seen: tuple[float, float] | None = None
    below_limit: str | None = None
    missing_codes: list[float] = field(default_factory=list)
    icd10: bool = False
    required: bool = False
    modelled: bool = False
    usually_over: float | None = None
    """A lower value may be in another unit."""
    no: str | float | None = None
    """The value that means "no" or "none", to notice when the model takes "not known" for it."""
    searched: bool = False
    offers_none: bool = False
    offers_other: bool = False
    unmeasured: str = "Not known"
    """The words for having no answer. With none, the question cannot be skipped."""
    red_flags: list[Condition] = field(default_factory=list)
    exclusions: list[Condition] = field(default_factory=list)
    members: list["Question"] = field(default_factory=list)
    """The yes-or-no inputs that this question's ticks stand for."""

    @property
    def hint(self) -> str:
        if self.kind == "number":
            limits = " to ".join(map(in_full, self.possible or ()))
            return ", ".join(filter(None, [self.unit, limits]))
        return {"time": "24-hour clock", "several": "tick all that apply"}.get(self.kind, "")

    @property
    def keypad(self) -> str:
        """A phone's pad of digits has no minus or "<"."""
        lowest = (self.possible or self.seen or (-1,))[0]
        if self.kind == "time":
            return "numeric"
        return "decimal" if lowest >= 0 and not self.below_limit else "text"


def question_for(entry: Input, words: Mapping[str, str], modelled: bool) -> Question:
    """`words` are the study's names for the entry's levels."""
    question = Question(
        entry.name,
        _label(entry),
        "time" if entry.kind == "time" else "number",
        icd10=entry.icd10,
        required=entry.required,
        modelled=modelled,
    )
    if entry.has_levels:
        question.kind = "several" if entry.kind == "multiple" else "one"
        _offer_levels(question, entry, words)
    elif entry.indicator:
        question.kind, question.no = "one", 0
        labels = YES_AND_NO | _named(entry, words, YES_AND_NO.keys())
        question.levels = [Level(int(level), labels[level]) for level in YES_AND_NO]
    elif entry.kind == "number":
        question.unmeasured = "Not known" if entry.unit == "years" else "Not measured"
        question.missing_codes = numbers_among(entry.missing_codes)
        question.unit, question.possible, question.seen = entry.unit, entry.possible, entry.seen
        question.below_limit, question.usually_over = entry.below_limit, entry.median_at_least
        question.no = 0 if entry.blank_means_none else None
    return question


def _label(entry: Input) -> str:
    if entry.label and entry.label != entry.name:
        return entry.label
    return capitalised(entry.name.replace("_", " "))


def _offer_levels(question: Question, entry: Input, words: Mapping[str, str]) -> None:
    listed = set(entry.levels)
    named = _named(entry, words, listed)
    yes_or_no = {level for level in entry.levels if level.isdecimal()} <= YES_AND_NO.keys()
    plain = {x: label for x, label in YES_AND_NO.items() if yes_or_no and x in entry.levels}
    for level in sorted(listed - plain.keys(), key=_naturally):
        is_code = len(level) == 1 or re.fullmatch(r"[a-z]\d[\w.]*", level)
        plain[level] = level.upper() if is_code else capitalised(level)
        if level.replace("_", " ") not in listed:
            plain[level] = plain[level].replace("_", " ")
    labels = named | {level: label for level, label in plain.items() if level not in named}
    if entry.blank_means_none:
        labels.pop(NONE_LEVEL, None)
    levels = {level: Level(level, label, [level]) for level, label in labels.items()}
    for alias, level in entry.aliases.items():
        if level in levels:
            levels[level].spellings.append(alias)

    question.levels = list(levels.values())
    question.searched = len(levels) > MOST_LISTED
    question.offers_none = entry.blank_means_none or (
        entry.kind == "multiple" and NONE_LEVEL not in levels
    )
    question.offers_other = not (entry.required or listed == {"0", "1"} or "other" in listed)
    if entry.blank_means_none:
        question.no = NONE_LEVEL
    elif yes_or_no and "0" in levels:
        question.no = "0"


def _named(entry: Input, words: Mapping[str, str], listed: Set[str]) -> dict[str, str]:
    """The study may name codes that are too rare for the model to list, but not only those."""
    named = {level_of(code, entry): label for code, label in words.items()}
    meant = {folded(label) for level, label in named.items() if level not in listed}
    if named and (listed.isdisjoint(named) or meant & (listed - named.keys())):
        raise InputError(
            f"calculator.levels: the codes for {entry.name} are not those that the model has. "
            "Write each as the data do, followed by its words."
        )
    return named


def level_of(text: str, entry: Input) -> str:
    """Return the level that a study means by what it wrote."""
    label = category_label(text, entry.levels)
    return entry.aliases.get(label, label)


def in_full(number: float) -> str:
    return f"{number:.15g}"


def numbers_among(texts: Iterable[str]) -> list[float]:
    return [float(text) for text in texts if re.fullmatch(r"-?\d{1,30}(\.\d+)?", text)]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _naturally(level: str) -> tuple[list[str | int], str]:
    """Put 9 before 10."""
    parts = re.split(r"(\d{1,30})", level)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], level
