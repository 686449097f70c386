"""What a stage's results depend on besides its inputs and settings: code and libraries."""

import hashlib
import re
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# Those that can change a result, by import name. Nearly all bring numpy with them.
DISTRIBUTIONS = {
    "matplotlib": ["matplotlib"],
    "numpy": ["numpy"],
    "pandas": ["pandas", "numpy"],
    "pyarrow": ["pyarrow"],
    "python_calamine": ["python-calamine"],
    "scipy": ["scipy", "numpy"],
    "xgboost": ["xgboost-cpu", "xgboost"],
}

# `ast` would add half a second to every start, and its trees differ between versions of Python.
_STRING_OR_COMMENT = re.compile(
    r"""("{3}(?:\\.|.)*?"{3}|'{3}(?:\\.|.)*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
    r"|\s*#[^\n]*|\n(?=\n)",
    re.DOTALL,
)
_IMPORT = re.compile(r"^ *(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


def fingerprint(module: str, *data_folders: str) -> str:
    """Hash a module, the package's modules that it imports at any depth, and folders of data.

    Comments and blank lines do not count. Nothing is imported.
    """
    digest = hashlib.sha256()
    for name in sorted(_reachable(module)):
        if code := _read(name)[0]:
            digest.update(f"{name}\n{code}".encode())
    for folder in data_folders:
        for path in sorted((PACKAGE / folder).iterdir()):
            if path.is_file() and path.suffix != ".py":
                digest.update(f"{path.name}\n{path.read_text(encoding='utf-8')}".encode())
    return digest.hexdigest()[:16]


def library_versions(module: str) -> dict[str, str]:
    imported = {name.partition(".")[0] for name in _reachable(module)}
    names = {name for library in imported for name in DISTRIBUTIONS.get(library, [])}
    return {name: version for name in sorted(names) if (version := _version(name))}


@cache
def _version(distribution: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=distribution)), None)


@cache
def _reachable(module: str) -> frozenset[str]:
    seen, waiting = {module}, [module]
    while waiting:
        new = _read(waiting.pop())[1] - seen
        seen |= new
        waiting += new
    return frozenset(seen)


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """Return a module's code, and every name that it imports. Another library's has neither."""
    top, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    if top != PACKAGE.name or not parts or not path.is_file():
        return "", frozenset()
    code = without_comments(path.read_text(encoding="utf-8"))
    return code, imported_names(code)


def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", source).strip()


def imported_names(code: str) -> frozenset[str]:
    found: set[str] = set()
    for module, listed in _IMPORT.findall(code):
        names = re.findall(r"([\w.]+)(?: as \w+)?", listed)
        found |= {module, *(f"{module}.{name}" for name in names)} if module else set(names)
    return frozenset(found)
