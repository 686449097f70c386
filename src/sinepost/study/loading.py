"""From a study file to checked settings, with every mistake listed."""

import difflib
import re
import typing
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from charset_normalizer import from_bytes
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sinepost.errors import InputError
from sinepost.study.method import overlay
from sinepost.study.study import Study

MAX_STUDY_BYTES = 1_000_000
_MOST_VALUES = 100_000
_MOST_PROBLEMS = 25
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")

Settings = TypeVar("Settings", bound=BaseModel)


class _TextLoader(yaml.BaseLoader):
    """Leaves values as typed, where YAML would make 8 of `010` and false of `NO`."""

    values = characters = 0

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Spell out each alias and count it: a few lines of them can stand for billions."""
        self.values, self.characters = self.values + 1, self.characters + len(node.value)
        if self.values > _MOST_VALUES or self.characters > MAX_STUDY_BYTES:
            raise yaml.MarkedYAMLError(
                problem=f"a study may hold {_MOST_VALUES:,} values and 1 MB, counting each "
                "repeat of an alias"
            )
        self.constructed_objects.pop(node, None)
        return super().construct_object(node, deep)

    def construct_scalar(self, node: Any) -> str:
        if _NOT_TEXT.search(text := super().construct_scalar(node)):
            problem = "an escape in these double-quoted words stands for no character"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f"'{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


_NULL = "tag:yaml.org,2002:null"
_TextLoader.add_implicit_resolver(_NULL, re.compile(r"^(~|null|)$"), ["~", "n", ""])
_TextLoader.add_constructor(_NULL, lambda loader, node: None)


def load_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read a study file. Its paths come back joined to the folder in `path`."""
    settings = overlay(read_settings(path), dict(overrides or {}))
    return check_settings(Study, settings, source=path.name, folder=path.parent)


def check_settings(
    model: type[Settings], settings: Any, *, source: str, folder: Path = Path()
) -> Settings:
    try:
        return model.model_validate(settings, context={"folder": folder})
    except ValidationError as error:
        problems = [_explain(model, found) for found in error.errors()[:_MOST_PROBLEMS]]
        if error.error_count() > _MOST_PROBLEMS:
            problems.append(f"and {error.error_count() - _MOST_PROBLEMS:,} more problems.")
        raise InputError(*(f"{source}: {problem}" for problem in problems)) from None


def read_settings(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_STUDY_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}.") from None
    not_a_study = InputError(
        f"{path.name} is not a study file: it should be YAML, under 1 MB, with lines such as "
        "'name: visits'. 'sinepost init' writes one."
    )
    if len(content) > MAX_STUDY_BYTES:
        raise not_a_study
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    try:
        settings = yaml.load(str(text), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path.name}{line}: {error.problem:.200}.{_hint(error)}") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise not_a_study from None
    if not isinstance(settings, dict):
        raise not_a_study
    return settings


def _hint(error: yaml.MarkedYAMLError) -> str:
    said = f"{error.context} {error.problem}"
    if "'\\t'" in said:
        return " Indent with spaces, not tabs."
    if "mapping values" in said:
        return " Check the indent, put a plain space after each colon, and quote text that has one."
    if "undefined alias" in said or "scanning an alias" in said:
        return " Put quotes around a name that starts with *."
    if "double-quoted" in said and "escape" in said:
        return " Put a Windows path in single quotes, or use / in it."
    return ""


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    place = ".".join(f"item {at + 1}" if isinstance(at, int) else at[:80] for at in error["loc"])
    if error["type"] == "extra_forbidden":
        *parents, key = error["loc"]
        near = difflib.get_close_matches(str(key).lower(), _keys_under(model, parents), n=1)
        return f"{place} is not a setting." + (f" Did you mean {near[0]}?" if near else "")
    if error["type"] == "missing":
        return f"{place} is required."
    if error["type"] == "model_type":
        return f"{place} should hold settings, each as 'name: value'."
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{place}: {reason:.400}." if place else f"{reason:.400}."


def _keys_under(annotation: Any, parents: list[int | str]) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for part in typing.get_args(annotation) for key in _keys_under(part, parents)]
    if not parents:
        return list(annotation.model_fields)
    field = annotation.model_fields.get(str(parents[0]))
    return _keys_under(field.annotation if field else annotation, parents[1:])
