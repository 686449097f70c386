"""What the project says about itself is true."""

import ast
import sys
import tomllib
from importlib import metadata

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from studies import CHECKOUT, call

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def names(requirements):
    """Return those that apply to this machine."""
    return {
        canonicalize_name(requirement.name)
        for requirement in map(Requirement, requirements)
        if not requirement.marker or requirement.marker.evaluate()
    }


def imported_libraries():
    modules = set()
    for path in (CHECKOUT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {name.partition(".")[0] for name in modules} - {"sinepost", *sys.stdlib_module_names}


def test_the_dependencies_are_the_libraries_that_are_imported():
    providers = metadata.packages_distributions()

    imported = names(name for library in imported_libraries() for name in providers[library])

    assert names(PROJECT["dependencies"]) == imported | {"tzdata"}  # which zoneinfo reads


def test_every_dependency_is_pinned_and_to_no_particular_registry():
    pins = (CHECKOUT / "constraints.txt").read_text(encoding="utf-8")
    needed = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]

    assert names(needed) <= names(pins.splitlines())
    assert "://" not in pins


def test_the_command_the_citation_and_the_changelog_give_one_version():
    version = PROJECT["version"]

    assert call("sinepost", "--version").stdout == f"sinepost {version}\n"
    assert yaml.safe_load((CHECKOUT / "CITATION.cff").read_bytes())["version"] == version
    assert f"## {version}\n" in (CHECKOUT / "CHANGELOG.md").read_text(encoding="utf-8")
