"""A study with its faulty settings set aside, so that its data can be checked as well."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sinepost.records.problems import Problems
from sinepost.study.loading import load_study, read_settings
from sinepost.study.study import Study


def usable_study(study_file: Path, problems: Problems) -> Study | None:
    """Return None if a setting that the data depend on is at fault, or absent."""
    with problems.gathering():
        return load_study(study_file)
    with problems.gathering():
        settings = read_settings(study_file) | {"name": "unnamed"}
        while True:
            try:
                return Study.model_validate(settings, context={"folder": study_file.parent})
            except ValidationError as error:
                faulty = [_setting_at(settings, fault["loc"]) for fault in error.errors()]
            if not any(faulty):
                break
            for section, name in filter(None, faulty):
                section.pop(name, None)
    return None


def _setting_at(settings: Any, place: tuple[int | str, ...]) -> tuple[Any, int | str] | None:
    """Return the innermost setting on the way to a fault: its section, and its name there."""
    innermost = None
    for step in place:
        if isinstance(settings, dict) and step in settings:
            innermost = settings, step
        elif not (isinstance(settings, list) and isinstance(step, int)):
            continue  # pydantic counts a lone value as a list's first item
        settings = settings[step]
    return innermost
