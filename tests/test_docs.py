"""The manual's links lead somewhere, and its settings are real."""

import re

import pytest
from studies import CHECKOUT

from sinepost.study.loading import check_settings, load_study, read_settings
from sinepost.study.method import overlay
from sinepost.study.study import Study

MANUAL = sorted((CHECKOUT / "docs").rglob("*.md"))
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *MANUAL]
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Yield each relative link's file and anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def named(path):
    return path.relative_to(CHECKOUT).as_posix()


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{named(page)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}

    assert [named(page) for page in MANUAL if page.resolve() not in linked] == []


def settings_shown():
    for page in PAGES:
        for at, (language, block) in enumerate(FENCED.findall(page.read_text(encoding="utf-8"))):
            if language == "yaml":
                yield pytest.param(block, id=f"{named(page)}-{at}")


@pytest.mark.parametrize("block", list(settings_shown()))
def test_settings_on_a_page_are_accepted_as_part_of_a_study(block, tmp_path):
    (tmp_path / "shown.yaml").write_text(block, encoding="utf-8")
    shown = read_settings(tmp_path / "shown.yaml")
    rest = {"name": "study", "predictors": {"numeric": ["age"]}}
    if "cohort" not in shown:
        rest["extracts"] = {"ambulance": {"file": "epcr.csv"}, "emergency": {"file": "ed.csv"}}

    check_settings(Study, overlay(rest, shown), source="The page")


@pytest.mark.parametrize(
    "file",
    [CHECKOUT / "config" / "config.yaml", *sorted((CHECKOUT / "examples").rglob("*.yaml"))],
    ids=named,
)
def test_each_example_study_loads(file):
    assert load_study(file).name
