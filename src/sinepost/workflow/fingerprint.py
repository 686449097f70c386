"""What a stage's results depend on besides its inputs and settings: code and libraries."""

import ast
import hashlib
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


def fingerprint(module: str, *data_folders: str) -> str:
    """Hash a module, the package's modules that it imports at any depth, and folders of data.

    Comments and layout do not count. Nothing is imported.
    """
    digest = hashlib.sha256()
    for name in sorted(_reachable(module)):
        if _source(name):
            digest.update(f"{name}\n{_parse(name)[0]}".encode())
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
        name = waiting.pop()
        if _source(name):
            new = _parse(name)[1] - seen
            seen |= new
            waiting += new
    return frozenset(seen)


@cache
def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if top == PACKAGE.name and parts and path.is_file() else None


@cache
def _parse(module: str) -> tuple[str, frozenset[str]]:
    """Return a module's code in a standard layout, and every name that it imports."""
    path = _source(module)
    assert path is not None
    tree = ast.parse(path.read_bytes())
    imported: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return ast.dump(tree), frozenset(imported)
