"""Which results are kept from each finished run, and under what name."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from sinepost.workflow.manifest import Manifest, by_path


def run_id(manifests: Iterable[Path]) -> str:
    in_order = sorted(manifests, key=lambda path: path.parent.name)
    return hashlib.sha256(b"".join(path.read_bytes() for path in in_order)).hexdigest()[:12]


def kept_files(manifest: Manifest) -> dict[Path, str]:
    """Return the checksums of a stage's results, by their path within a run.

    Row-level data are in Parquet or Arrow files, and are not kept.
    """
    return {
        Path(*path.parts[2:]): expected  # less results/<name>/
        for path, expected in by_path(manifest.outputs).items()
        if manifest.stage != "synth" and path.suffix not in (".parquet", ".arrow")
    }
