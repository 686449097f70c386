"""A study's problems, the quality of its data, and the cost of running it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.guidance.quality import assess
from sinepost.guidance.rehearsal import estimate, rehearse
from sinepost.guidance.settings import usable_study
from sinepost.guidance.timing import Estimate
from sinepost.records.cohort import Cohort
from sinepost.records.problems import Problems
from sinepost.study.study import Study
from sinepost.study.synthetic import Synthetic
from sinepost.workflow.manifest import Manifest
from sinepost.workflow.plan import Plan, require_files
from sinepost.workflow.stages.synth import write_extracts


@dataclass(frozen=True)
class Checked:
    problems: list[str]
    """What would stop a run."""
    warnings: list[str] = field(default_factory=list)
    """What would not, but could spoil its results. The gravest come first."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    """`flow`, `hospitals`, `completeness` and whichever others apply and could be made."""
    study: Study | None = field(default=None, repr=False)
    """Without any settings that are at fault."""
    cohort: Cohort | None = field(default=None, repr=False)
    variables: list[Variable] | None = field(default=None, repr=False)
    """The predictors that are complete enough to use."""
    cost: Estimate | None = None
    """What a run would take, if there is no problem."""


def check(study: str | Path, *, cores: int = 1) -> Checked:
    """Check a study file and its data. Problems are returned, not raised, and nothing is kept."""
    study_file, problems = Path(study), Problems()
    settings = usable_study(study_file, problems)
    if settings is None:
        return Checked(_listed(problems))
    with problems.gathering():
        require_files(settings, study_file.parent)
    with _with_extracts(settings, study_file.parent) as ready:
        made = rehearse(ready, problems)
        tables, warnings = assess(ready, made)
    # The reader, too, reports a file that is not there.
    absent = [f"Cannot open {path}:" for path in settings.supplied_files() if not path.is_file()]
    found = [problem for problem in _listed(problems) if not problem.startswith(tuple(absent))]
    cost = None if found else estimate(settings, made, cores)
    return Checked(found, warnings, tables, settings, made.cohort, made.variables, cost)


def _listed(problems: Problems) -> list[str]:
    try:
        problems.raise_any()
    except InputError as error:
        return list(error.problems)
    return []


@contextmanager
def _with_extracts(study: Study, folder: Path) -> Iterator[Study]:
    """Yield the study, reading temporary synthetic extracts unless a run has made the same."""
    synthetic = study.synthetic
    if (
        synthetic is None
        or study.supplied_files() == study.input_files()
        or _already_made(synthetic, folder / Plan(study).result("synth/manifest.json"))
    ):
        yield study
        return
    with TemporaryDirectory(prefix="sinepost-") as temporary:
        write_extracts(synthetic.model_copy(update={"folder": Path(temporary)}))
        moved = {path.resolve(): Path(temporary, path.name) for path in synthetic.files()}
        sources = {
            name: type(section).model_validate(_with_paths(section.model_dump(), moved))
            for name in ("cohort", "extracts", "linkage")
            if (section := getattr(study, name))
        }
        yield study.model_copy(update=sources)


def _already_made(synthetic: Synthetic, manifest_file: Path) -> bool:
    manifest = Manifest.read(manifest_file)
    made = manifest.settings.get("synthetic", {}) if manifest else {}
    wanted = synthetic.model_dump(mode="json", exclude={"folder"})
    return wanted.items() <= made.items() and all(path.is_file() for path in synthetic.files())


def _with_paths(settings: Any, moved: Mapping[Path, Path]) -> Any:
    if isinstance(settings, dict):
        return {name: _with_paths(value, moved) for name, value in settings.items()}
    if isinstance(settings, list):
        return [_with_paths(value, moved) for value in settings]
    return moved.get(settings.resolve(), settings) if isinstance(settings, Path) else settings
