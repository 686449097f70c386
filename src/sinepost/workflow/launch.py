"""Starting Snakemake on a study, from any folder."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from sinepost.errors import InputError
from sinepost.study.loading import load_study
from sinepost.workflow.audit import altered_stages
from sinepost.workflow.files import PROBLEMS
from sinepost.workflow.plan import STUDY_VARIABLE, WORKFLOW, Plan, require_files

SLURM_PROFILE = WORKFLOW / "profiles" / "slurm"


class WorkflowFailed(Exception):
    """Snakemake stopped for a reason that is not a known mistake of the user's."""


def run_study(study_file: Path, cores: int, snakemake_arguments: Sequence[str] = ()) -> Path:
    """Bring a study's results up to date, and return their folder.

    Snakemake's own chatter goes to a log, unless the caller has arguments for it.
    """
    study = load_study(study_file)
    require_files(study, study_file.parent)
    results = study_file.parent / Plan(study).result("")
    problems, log = results / PROBLEMS, results / "snakemake.log"
    altered = altered_stages(Plan(study), study_file.parent)
    command = [
        *(sys.executable, "-m", "snakemake", "--snakefile", str(_snakefile())),
        *(("--forcerun", *altered) if altered else ()),
        # Named, or a folder of the user's called `default` would be taken for it.
        *("--workflow-profile", str(_snakefile().parent / "profiles" / "default")),
        *("--cores", str(cores), *snakemake_arguments),
    ]
    try:
        results.mkdir(parents=True, exist_ok=True)
        problems.unlink(missing_ok=True)
        with log.open("wb") as chatter:
            stderr = None if snakemake_arguments else chatter
            status = _wait_for(command, study_file, stderr)
    except OSError as error:
        raise InputError(
            f"Cannot write to {results}: {error.strerror}. Results go beside the study file."
        ) from None
    if status == 0:
        return results
    if problems.exists():
        raise InputError(*problems.read_text(encoding="utf-8").splitlines())
    said = log.read_text(encoding="utf-8", errors="replace")
    if "Directory cannot be locked" in said:
        raise InputError(
            "This study is locked: it is running now, or a run was killed. If none is running, "
            f'run: sinepost run "{study_file}" -- --unlock'
        )
    raise WorkflowFailed(f"{said}Snakemake stopped with status {status}.")


def _wait_for(command: list[str], study_file: Path, stderr: IO[bytes] | None) -> int:
    environment = os.environ | {STUDY_VARIABLE: study_file.name}
    snakemake = subprocess.Popen(command, cwd=study_file.parent, env=environment, stderr=stderr)
    try:
        return snakemake.wait()
    except KeyboardInterrupt:
        # Ctrl-C has reached Snakemake too, which needs a moment to stop its jobs and unlock.
        snakemake.wait()
        print("Stopped. Run it again to carry on from here.", file=sys.stderr)
        raise


def _snakefile() -> Path:
    """A wheel carries a copy. An editable install uses the checkout's."""
    shipped = WORKFLOW / "Snakefile"
    return shipped if shipped.exists() else WORKFLOW.parents[2] / "Snakefile"
