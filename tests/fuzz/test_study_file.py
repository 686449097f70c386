"""Any study file gives the study that it describes, or a clear message."""

import json
import typing
from pathlib import Path

import yaml
from fuzzing import fuzz
from mutations import damaged, mutated
from pydantic import BaseModel

from sinepost.errors import InputError
from sinepost.study.account import account
from sinepost.study.loading import check_settings, load_study
from sinepost.study.study import Study

READY = {
    "name": "visits",
    "title": "Café visits – naïve",
    "cohort": {"file": "visits.csv", "outcome": "died", "include": [{"column": "age", "min": 18}]},
    "predictors": {"numeric": ["age", "obs*"], "categorical": ["sex"]},
}
STUDIES = [
    READY,
    READY | {"method": "protocol", "folds": {"count": 3}, "narrow": {"values": {"eta": [0.1]}}},
    READY | {"compare": {"sets": {"a": ["age"]}}, "points": {"bands": {"age": [40, 60]}}},
    READY | {"triage": {"trauma": {}, "bands": {"age": [57]}}, "groups": ["sex"]},
    READY | {"update": {"equation": {"intercept": -2, "numeric": {"age": 0.1}}}},
    READY | {"external": "tmacs", "calculator": {"red_flags": [{"variable": "age", "above": 90}]}},
    {
        "name": "linked",
        "synthetic": {"records": 1000},
        "extracts": {"ambulance": {"file": "a.csv"}, "emergency": {"file": ["b.csv", "c.csv"]}},
        "eligibility": {"first_date": "2019-07-01"},
        "predictors": {"numeric": ["age_years"]},
        "variables": {"age_years": {"possible": [0, 120]}},
    },
]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SYNTAX = [
    *"\t\n\r:-?,[]{}#&*!|>'\"%@`\\\0\x85\ufeff",
    *["---\n", "<<: *a\n", "&a ", "*a", "!!python/object:os.system ", "!!map ", "!!null ", "? "],
    *['"\\ud800"', '"\\UFFFFFFFF"', '"\\0"', "%YAML 9.9\n", "\nname: again\n", "[" * 2000],
]


def sections_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [found for part in typing.get_args(annotation) for found in sections_in(part)]


def with_any_setting(rng, settings, model=Study):
    """Add a setting from anywhere in the model, at its default, so that mutations reach all."""
    name, field = rng.choice(list(model.model_fields.items()))
    if inner := sections_in(field.annotation):
        given = settings.get(name)
        own = with_any_setting(rng, given if isinstance(given, dict) else {}, inner[0])
        return settings | {name: own}
    return settings | {name: mutated(rng, settings.get(name, 1))}


def written(rng, settings):
    in_braces = rng.random() < 0.3
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=in_braces, width=10**6)


def use(folder, content):
    """An accepted study can be described and recorded, and reads back as itself."""
    (folder / "study.yaml").write_bytes(content)
    try:
        study = load_study(folder / "study.yaml")
    except InputError as error:
        assert all("study.yaml" in problem for problem in error.problems)
        assert len(str(error).encode()) < 10_000
        raise
    json.dumps([account(study), study.model_dump(mode="json")], allow_nan=False)
    for path in study.supplied_files():
        path.is_file()
    study.predictors.kinds(["age", "a" * 60])
    for name, section in study:
        if isinstance(section, BaseModel) and section.model_fields_set:
            again = json.loads(section.model_dump_json())
            assert check_settings(type(section), again, source=name, folder=Path()) == section
    return study


def odd_settings(rng, folder):
    settings = rng.choice(STUDIES)
    for _ in range(rng.randint(1, 2)):
        settings = rng.choice([mutated, with_any_setting])(rng, settings)
        if not isinstance(settings, dict):
            break
    use(folder, written(rng, settings).encode())


def damaged_text(rng, folder):
    content = written(rng, rng.choice(STUDIES)).encode(rng.choice(ENCODINGS))
    use(folder, damaged(rng, content, SYNTAX))


def saved_another_way(rng, folder):
    settings = rng.choice(STUDIES) | {"title": " ".join(rng.sample("é–°µ’£ñx", 3))}
    text = "# A comment\n" * rng.randint(0, 3) + written(rng, settings)
    text = text.replace("\n", rng.choice(["\n", "\r\n", "\r", "  \n\n"]))
    expected = check_settings(Study, settings, source="", folder=folder)
    assert use(folder, text.encode(rng.choice(ENCODINGS))) == expected


def swelling(rng, folder):
    """Each line repeats the last many times over."""
    width, depth = rng.choice([(2, 60), (10, 12), (1000, 3)])
    first = rng.choice(["x", "x" * 100_000, "{column: x}"])
    lines = [f"a0: &a0 {first}"]
    for level in range(1, depth):
        item, whole = rng.choice([("*a{1}", "[{}]"), ("k{0}: *a{1}", "{{{}}}")])
        items = ", ".join(item.format(at, level - 1) for at in range(width))
        lines.append(f"a{level}: &a{level} {whole.format(items)}")
    uses = ["? @ : 1", "release: {profile: @}", "points: {groups: @}", "groups: @", "x: &x [*x]"]
    lines.append(rng.choice(uses).replace("@", f"*a{depth - 1} "))
    use(folder, (yaml.safe_dump(READY) + "\n".join(lines)).encode())


def test_a_study_file_is_used_or_refused():
    endings = fuzz([odd_settings, damaged_text], 400)
    assert min(endings["accepted"], endings["refused"]) > 0.1 * endings.total()


def test_encodings_and_line_ends_change_nothing():
    assert not fuzz(saved_another_way, 50)["refused"]


def test_aliases_that_swell_are_refused():
    assert not fuzz(swelling, 5, cpu_seconds=5)["accepted"]
