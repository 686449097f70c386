"""Synthetic extracts, with a study that reads them."""

import zlib
from pathlib import Path
from typing import Any

import yaml

from sinepost.errors import InputError
from sinepost.study.loading import check_settings
from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.study import synthetic_study
from sinepost.workflow.artifacts import write_artifact
from sinepost.workflow.stages.synth import write_extracts


def synth(out: str | Path, **settings: Any) -> Path:
    """Write invented extracts and their truth to a folder, and return a study file for them.

    `settings` are those of a study's `synthetic` section, such as `records=10_000`.
    """
    synthetic = check_settings(Synthetic, settings | {"folder": out}, source="synth")
    study_file = synthetic.folder / "synthetic_study.yaml"
    _refuse_if_edited(study_file)
    write_extracts(synthetic)
    body = yaml.safe_dump(synthetic_study(synthetic, synthetic.folder), sort_keys=False)
    write_artifact(study_file, f"{_heading(body)}\n{body}")
    return study_file


def _heading(body: str) -> str:
    return f"# Written by sinepost synth ({zlib.crc32(body.encode()):08x})."


def _refuse_if_edited(study_file: Path) -> None:
    if not study_file.is_file():
        return
    heading, _, body = study_file.read_text(encoding="utf-8", errors="replace").partition("\n")
    if heading != _heading(body):
        raise InputError(
            f"{study_file} has been edited, and would be overwritten. "
            "Rename it, or choose another folder."
        )
