"""The calculator's form: the model's inputs, and what its population and the red flags need."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sinepost.calculator.questions import (
    YES_AND_NO,
    Condition,
    Level,
    Question,
    Test,
    level_of,
    numbers_among,
    question_for,
)
from sinepost.errors import InputError
from sinepost.features.inputs import Input
from sinepost.models.model_file import ModelFile
from sinepost.readers.labels import category_label, folded
from sinepost.records.vital_signs import well_known
from sinepost.study.calculator import Calculator, RedFlag
from sinepost.study.cohort import Criterion
from sinepost.study.predictors import matching
from sinepost.study.variables import VariableDetails

FEWEST_GATHERED = 3
_LIMITS: tuple[Test, ...] = ("below", "at_most", "at_least", "above")


def plan_form(
    model: ModelFile,
    settings: Calculator,
    details: Mapping[str, VariableDetails],
    population: Sequence[Criterion],
) -> list[Question]:
    """Put first what can end the matter soonest: findings to tick, then the population."""
    used = {term.variable for term in model.terms}
    modelled = {folded(entry.name): entry for entry in model.inputs if entry.name in used}
    limited = [flag for flag in settings.red_flags if flag.variable]
    words = {folded(name): labels for name, labels in settings.levels.items()}
    entries = dict(_further_inputs(model, population, limited, details, words)) | modelled
    questions = {
        name: question_for(entry, words.get(name, {}), name in modelled)
        for name, entry in entries.items()
    }
    for term in model.terms:
        questions[folded(term.variable)].offers_other |= term.kind == "other"
    for criterion in population:
        name = folded(criterion.column)
        questions[name].exclusions += _exclusions(criterion, entries[name], questions[name])
    for flag in limited:
        name = folded(flag.variable or "")
        questions[name].red_flags += _red_flags(flag, entries[name], questions[name])

    first = [folded(criterion.column) for criterion in population]
    ordered = list(dict.fromkeys(first + _in_order(list(questions), settings.order)))
    events = [name for name in ordered if _is_event(entries[name], questions[name])]
    if len(events) >= FEWEST_GATHERED:
        questions[events[0]] = _gathered([questions.pop(name) for name in events])
    asked = [questions[name] for name in ordered if name in questions]
    findings = list(dict.fromkeys(flag.question for flag in settings.red_flags if flag.question))
    return [_ticks(findings), *asked] if findings else asked


def _further_inputs(
    model: ModelFile,
    population: Sequence[Criterion],
    flags: Sequence[RedFlag],
    details: Mapping[str, VariableDetails],
    words: Mapping[str, Mapping[str, str]],
) -> Iterator[tuple[str, Input]]:
    """Describe each variable that a criterion or a red flag tests."""
    tested: dict[str, tuple[str, list[str]]] = {}
    mentions = [(c.column, c.values or []) for c in population]
    for name, values in mentions + [(flag.variable or "", flag.values) for flag in flags]:
        tested.setdefault(folded(name), (name, []))[1].extend(values)
    inputs = {folded(entry.name): entry for entry in model.inputs}
    codes = {folded(criterion.column): criterion.missing_codes for criterion in model.population}
    described = {folded(name): entry for name, entry in details.items()}
    for key, (name, values) in tested.items():
        known = well_known(name)
        fields: dict[str, Any] = known._asdict() if known else {}
        fields.pop("median", None)
        if key in described:
            fields |= described[key].model_dump(exclude_none=True)
        levels = {category_label(value) for value in [*values, *words.get(key, ())] if values}
        if levels and levels <= YES_AND_NO.keys():
            levels = set(YES_AND_NO)
        fields |= {"kind": "category" if levels else "number", "levels": sorted(levels)}
        fields["missing_codes"] = codes.get(key, ())
        yield key, inputs.get(key) or Input(name=name, **fields)


def _exclusions(criterion: Criterion, entry: Input, question: Question) -> list[Condition]:
    if criterion.values is not None:
        return [Condition("not_among", levels=_values(criterion.values, entry))]
    question.offers_other = False  # which could not be compared with a limit
    limits: dict[Test, float | None] = {"below": criterion.min, "above": criterion.max}
    return [Condition(test, limit) for test, limit in limits.items() if limit is not None]


def _red_flags(flag: RedFlag, entry: Input, question: Question) -> list[Condition]:
    """Refuse a flag that could never be raised."""
    offered = [level.value for level in question.levels]
    if not flag.values:
        if offered and not numbers_among(map(str, offered)):
            raise InputError(
                f"calculator.red_flags: {entry.name} is a category, so give values, not a limit."
            )
        return [Condition(test, x) for test in _LIMITS if (x := getattr(flag, test)) is not None]
    values = _values(flag.values, entry)
    for written, value in zip(flag.values, values, strict=True):
        if offered and value not in offered:
            near = difflib.get_close_matches(str(value), map(str, offered), n=1)
            raise InputError(
                f"calculator.red_flags: the model's {entry.name} has no level {written!r}. "
                + (f"Did you mean {near[0]!r}? " if near else "")
                + "If it is right but rare, name it in calculator.levels too."
            )
    return [Condition("among", levels=values)]


def _values(written: Sequence[str], entry: Input) -> list[str | float]:
    """Return what a study wrote as the values that the page compares answers with."""
    levels = [level_of(text, entry) for text in written]
    if entry.has_levels:
        return list(levels)
    numbers = numbers_among(levels)
    if len(numbers) < len(levels):
        raise InputError(f"calculator: {entry.name} is a number, so its values should be numbers.")
    return list(numbers)


def _in_order(names: list[str], order: Sequence[str]) -> list[str]:
    """A name in `order` that the model does not use is passed over."""
    listed = [name for pattern in order for name in matching(folded(pattern), names)]
    return listed + names


def _is_event(entry: Input, question: Question) -> bool:
    """Something that is recorded only when it happens, such as a drug given."""
    tested = question.red_flags or question.exclusions or question.required
    return entry.indicator and entry.blank_means_none and not tested


def _gathered(members: list[Question]) -> Question:
    """One list is quicker to answer than many questions whose answer is nearly always no."""
    ticks = [Level(member.name, member.label) for member in members]
    question = Question("", "Do any of these apply?", "several", ticks, offers_none=True)
    return replace(question, members=members)


def _ticks(findings: list[str]) -> Question:
    return Question(
        "",
        "Red flags",
        "several",
        [Level(finding, finding) for finding in findings],
        offers_none=True,
        unmeasured="",
        red_flags=[Condition("among", levels=list(findings))],
    )
