"""Write settings.md from the settings model: python docs/write_settings.py"""

import inspect
import json
import typing
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from sinepost.study.files import TableFormat
from sinepost.study.method import PROTOCOL
from sinepost.study.study import Study

INTRODUCTION = """\
# Settings

A study is one YAML file, and its paths are relative to itself. An unknown key is refused. Values
are read as typed, so `010` and `NO` need no quotes, and a list of one needs no brackets. Where
`method: protocol` has another default, it is shown second.

This page is written from the code by `docs/write_settings.py`.
"""


def section_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, typing.get_args(annotation))), None)


def shown(value):
    text = json.dumps(to_jsonable_python(value)).replace('"', "")
    return f"`{text}`"


def describe(model, path, preset, seen):
    """Yield a section's table, then those of the sections within it. Each kind is shown once."""
    is_table = issubclass(model, TableFormat) and model is not TableFormat
    rows, inner = [], []
    for name, field in model.model_fields.items():
        if is_table and name in TableFormat.model_fields:
            continue
        place, section = f"{path}.{name}".lstrip("."), section_of(field.annotation)
        meaning = " ".join(field.description.split()).replace("|", "\\|")
        default = "required" if field.is_required() else ""
        if not field.is_required() and (not section or field.default_factory is None):
            value = field.get_default(call_default_factory=True)
            default = "" if value in (None, [], {}) else shown(value)
        if name in preset and not section:
            default += f"; {shown(preset[name])}"
        elif name in preset and section.__name__ == "Hyperparameters":
            default += "; XGBoost's"
        if typing.get_origin(field.annotation) is typing.Literal:
            meaning += f" One of {', '.join(map(shown, typing.get_args(field.annotation)))}."
        if section in seen:
            meaning += f" As `{seen[section]}`."
        elif section:
            seen[section] = place
            inner.append((section, place, preset.get(name) if not path else {}))
        rows.append(f"| `{name}` | {default} | {meaning} |")
    summary = " ".join(inspect.getdoc(model).split())
    also = " It also takes the [settings of any table](#any-table)." if is_table else ""
    heading = "Any table" if model is TableFormat else f"`{path}`" if path else "The study"
    yield "\n".join(
        [
            f"## {heading}",
            "",
            summary + also,
            "",
            "| Setting | Default | Meaning |",
            "|---|---|---|",
            *rows,
            "",
        ]
    )
    for section, place, values in inner:
        yield from describe(section, place, values or {}, seen)


def page():
    sections = [*describe(Study, "", PROTOCOL, {}), *describe(TableFormat, "", {}, {})]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
