"""Every size has a limit, and a study at the limits of its settings runs or is refused."""

import math
from functools import cache

from cohorts import PREDICTORS, small_cohort
from fuzzing import fuzz
from streams import TMACS, stream, update

import sinepost
from sinepost.models.model_file import ModelFile
from sinepost.study.method import Method, overlay
from sinepost.study.study import Study

SCHEMA = Study.model_json_schema()
LIGHT = {
    "learner": {"rounds": 2},
    "tune": {"rivals": 1},
    "narrow": {"values": {name: [1] for name in ("gamma", "subsample", "colsample_bytree")}},
}
# At their highest these only ask for more of the same work, which is the user's to wait for.
WORK = {"rounds", "trees", "repeats", "bootstraps", "candidates", "rivals"}


def choices(schema, path=()):
    """Yield each setting's path, with the schema of each plain type that it takes."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    for part in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        yield from choices(part, path)
    for name, part in schema.get("properties", {}).items():
        yield from choices(part, (*path, name))
    if schema.get("type") in ("integer", "number", "boolean") or "enum" in schema:
        yield path, schema


def extremes(name, schema):
    if schema.get("type") not in ("integer", "number"):
        return schema.get("enum", [True, False])
    step = (lambda end, way: end + way) if schema["type"] == "integer" else _next_float
    low = step(schema["exclusiveMinimum"], 1) if "exclusiveMinimum" in schema else -1e308
    high = step(schema["exclusiveMaximum"], -1) if "exclusiveMaximum" in schema else 1e308
    low, high = schema.get("minimum", low), schema.get("maximum", high)
    return [low] if name in WORK else [low, high]


def _next_float(end, way):
    return math.nextafter(end, way * math.inf)


def at_extremes(rng, section, names=None):
    """Return a few of a section's settings, each at one end of what it allows."""
    schema = SCHEMA["properties"][section] if section else SCHEMA
    offered = [(path, kind) for path, kind in choices(schema) if not names or path[0] in names]
    settings = {}
    for path, kind in rng.sample(offered, min(len(offered), rng.randint(1, 4))):
        if "values" in path:  # which are checked as the hyperparameters that they become
            kind = SCHEMA["$defs"]["Hyperparameters"]["properties"][path[-1]]
        value = rng.choice(extremes(path[-1], kind))
        for name in reversed(path):
            value = {name: value}
        settings = overlay(settings, value)
    return settings


def settings_of(section):
    return SCHEMA["$defs"][section]["properties"].keys()


@cache
def cohort(hospitals):
    return small_cohort(rows=500, hospitals=hospitals)


def run(rng, job, settings):
    columns = {"outcome": "event", "cluster": "hospital", "patient": "person"}
    return job(cohort(rng.choice([1, 3, 5])), **columns, **PREDICTORS, **settings)


def extreme_method(rng, folder):
    settings = at_extremes(rng, None, {*Method.model_fields, "model"} - {"method"})
    result = run(rng, sinepost.validate, overlay(LIGHT, settings))
    assert result.predictions["risk"].between(0, 1).all()
    assert ModelFile.model_validate_json(result.model.to_bytes()).id == result.model.id


def extreme_points(rng, folder):
    result = run(rng, sinepost.points, at_extremes(rng, "points"))
    assert result.predictions["risk"].dropna().between(0, 1).all()
    assert "Total" in result.card


def extreme_comparison(rng, folder):
    light = {"trees": 10, "bootstraps": 200, "learner": {"rounds": 2}}
    names = settings_of("Compare") - {"scores"}
    result = run(rng, sinepost.compare, light | at_extremes(rng, "compare", names))
    assert result.comparison["c"].between(0, 1).all()


def extreme_triage(rng, folder):
    light = {"repeats": 1, "bootstraps": 10, "test_events": 20, "events_per_parameter": [2]}
    light["search"] = {"candidates": 1}
    result = run(rng, sinepost.triage, overlay(light, at_extremes(rng, "triage")))
    assert result.summary["undertriage"].dropna().between(0, 1).all()


def extreme_update(rng, folder):
    names = settings_of("Update") - {"model", "equation"}
    result = update(stream(1000), **{"bootstraps": 5} | at_extremes(rng, "update", names))
    assert 0 <= sinepost.predict(result.model, dict.fromkeys(TMACS, 1))["risk"] <= 1


def test_every_whole_number_has_a_lowest_and_a_highest_value():
    whole = {path: kind for path, kind in choices(SCHEMA) if kind.get("type") == "integer"}

    assert len(whole) > 40
    assert not [path for path, kind in whole.items() if 1e308 in map(abs, extremes("", kind))]


def test_a_study_at_the_extremes_runs_or_is_refused():
    cases = [extreme_method, extreme_points, extreme_comparison, extreme_triage, extreme_update]
    endings = fuzz(cases, 10, cpu_seconds=30)
    assert endings["accepted"] > endings["refused"]
