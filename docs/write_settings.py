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

<!-- Written from the code by docs/write_settings.py. -->

A study is one YAML file, and its paths are relative to itself. An unknown key is refused. Values
are read as typed, so `010` and `NO` need no quotes, and a list of one needs no brackets. Where
`method: protocol` has another default, it is shown second.
"""
# The page's order. Every section of a study must be here.
TOPICS = {
    "Any data": "cohort predictors variables missingness",
    "Raw extracts": "extracts linkage outcome eligibility synthetic",
    "The model": "folds learner eliminate narrow tune decision external",
    "What is written": "groups sample_size report release calculator",
    "Further analyses": "compare points update triage",
}
LIMITS = {"minimum": "", "exclusiveMinimum": "over ", "maximum": "", "exclusiveMaximum": "under "}


def section_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, typing.get_args(annotation))), None)


def shown(value):
    text = json.dumps(to_jsonable_python(value)).replace('"', "")
    return f"`{text}`"


def link(place, words=None):
    return f"[`{words or place}`](#{place.replace('.', '')})"


def one_line(text):
    return " ".join(text.split())


def allowed(schema):
    """Return a setting's choices or limits, from its JSON Schema."""
    ends = [f"{word}{schema[key]:,.13g}" for key, word in LIMITS.items() if key in schema]
    inner = [*schema.get("anyOf", [])[:1], *schema.get("prefixItems", [])[:1], schema.get("items")]
    parts = [
        ", ".join(map(shown, schema.get("enum", []))),
        " to ".join(ends),
        *(allowed(part) for part in inner if part),
    ]
    if {"format": "path", "type": "string"} in schema.get("anyOf", []) and any(parts):
        parts.append("or a file")
    if "prefixItems" not in schema and (
        most := schema.get("maxItems", schema.get("maxProperties"))
    ):
        parts.append(f"up to {most} items")
    return "; ".join(filter(None, parts))


def default_of(field, preset):
    if field.is_required():
        return "required"
    is_section = section_of(field.annotation)
    if is_section and field.default_factory:
        return ""
    value = field.get_default(call_default_factory=True)
    default = "" if value in (None, [], {}) else shown(value)
    if preset:
        default += "; XGBoost's" if is_section and preset != [None] else f"; {shown(*preset)}"
    return default


def table(model, names, preset, links):
    schema = model.model_json_schema()["properties"]
    rows = ["| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for name in names:
        field = model.model_fields[name]
        cells = [
            link(links[name], name) if name in links else f"`{name}`",
            default_of(field, [preset[name]] if name in preset else []),
            allowed(schema[name]),
            one_line(field.description).replace("|", "\\|"),
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows) + "\n"


def describe(model, place, seen, purpose=""):
    """Yield a section, then those within it. Each kind is shown once, and linked to after that."""
    is_table = issubclass(model, TableFormat)
    names = [x for x in model.model_fields if not (is_table and x in TableFormat.model_fields)]
    links, inner = {}, []
    for name in names:
        if section := section_of(model.model_fields[name].annotation):
            if section not in seen:
                inner.append(section)
            links[name] = seen.setdefault(section, f"{place}.{name}")
    summary = one_line(inspect.getdoc(model))
    sentences = [
        "" if summary.startswith(purpose[:-1]) else one_line(purpose),
        summary,
        "It also takes the settings of [any table](#any-table)." * is_table,
    ]
    yield f"{'###' if '.' in place else '##'} `{place}`\n\n{' '.join(filter(None, sentences))}\n"
    yield table(model, names, PROTOCOL.get(place, {}), links)
    for section in inner:
        yield from describe(section, seen[section], seen)


def page():
    fields, order = Study.model_fields, " ".join(TOPICS.values()).split()
    sections = sorted((x for x in fields if section_of(fields[x].annotation)), key=order.index)
    own = sorted(fields.keys() - sections, key=[*Study.__annotations__, *fields].index)
    contents = [
        f"- **{topic}:** {', '.join(map(link, names.split()))}" for topic, names in TOPICS.items()
    ]
    contents.append("- **Reading a file:** [any table](#any-table)\n")
    parts, seen = [INTRODUCTION, "\n".join(contents), "## The study\n"], {}
    parts.append(table(Study, own, {}, {}))
    for name in sections:
        parts += describe(section_of(fields[name].annotation), name, seen, fields[name].description)
    parts.append(f"## Any table\n\n{one_line(inspect.getdoc(TableFormat))}\n")
    return "\n".join([*parts, table(TableFormat, TableFormat.model_fields, {}, {})])


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
