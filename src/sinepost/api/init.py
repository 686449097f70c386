"""A first study file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sinepost.errors import InputError
from sinepost.guidance.proposal import propose
from sinepost.study.loading import MAX_STUDY_BYTES

Files = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Proposal:
    study_file: Path
    recognised: list[str]
    to_confirm: list[str]
    """Guesses and gaps, which could spoil the results if nobody looked at them."""
    left_out: dict[str, list[str]]
    """The columns that are not proposed as predictors, by reason."""


def init(
    folder: str | Path,
    files: Files = (),
    *,
    ambulance: Files = (),
    emergency: Files = (),
    cohort: Files = (),
    outcome: str | None = None,
    cluster: str | None = None,
    sheet: str | None = None,
) -> Proposal:
    """Write a commented `study.yaml` in a folder, but never over an existing one.

    With no files, it runs on synthetic data. The kinds of `files` are told from their columns.
    `outcome` and `cluster` are columns of a ready cohort.
    """
    study_file = Path(folder) / "study.yaml"
    if study_file.exists():
        raise InputError(f"{study_file} exists, and is never overwritten. Choose another folder.")
    if study_file.parent.is_file():
        raise InputError(f"{folder} is a file. Give the study's folder first, and then the files.")
    kinds = {"any": files, "ambulance": ambulance, "emergency": emergency, "cohort": cohort}
    roles = {role: name for role, name in [("outcome", outcome), ("cluster", cluster)] if name}
    draft = propose(Path(folder), {k: _paths(given) for k, given in kinds.items()}, roles, sheet)
    content = draft.text().encode()
    if len(content) > MAX_STUDY_BYTES:
        raise InputError(
            "These files' column names would make a study of over 1 MB, which is the limit. "
            "Export only the columns that the study needs."
        )
    try:
        study_file.parent.mkdir(parents=True, exist_ok=True)
        with study_file.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {study_file}: {error.strerror}.") from None
    return Proposal(study_file, draft.recognised, draft.to_confirm, draft.left_out)


def _paths(files: Files) -> list[Path]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    if folders := [path for path in paths if path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder. Name its files, as in {folders[0] / '*.csv'}")
    return paths
