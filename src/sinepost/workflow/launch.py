"""Starting Snakemake on a study, from any folder."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from sinepost.errors import InputError
from sinepost.study.loading import load_study
from sinepost.workflow.audit import altered_stages
from sinepost.workflow.files import PROBLEMS
from sinepost.workflow.lock import locked
from sinepost.workflow.plan import STUDY_VARIABLE, WORKFLOW, Plan, require_files

SLURM_PROFILE = WORKFLOW / "profiles" / "slurm"
_SCHEDULING = re.compile(r"^(Select jobs to execute|Execute \d+ jobs)\.\.\.\n", re.MULTILINE)
"""Two lines a job, which Snakemake has no option to leave out."""


class WorkflowFailed(Exception):
    """Snakemake stopped for a reason that is not a known mistake of the user's."""


def run_study(study_file: Path, cores: int, snakemake_arguments: Sequence[str] = ()) -> Path:
    """Bring a study's results up to date, and return their folder.

    Snakemake's own messages go to a log, shown on failure, unless the caller has arguments for it.
    """
    plan = Plan(load_study(study_file))
    require_files(plan.study, study_file.parent)
    results = study_file.parent / plan.result("")
    problems, log = results / PROBLEMS, results / "snakemake.log"
    # Snakemake takes the lock for itself, since it may outlive this process.
    with locked(results):
        altered = altered_stages(plan, study_file.parent)
    command = _command(cores, altered, snakemake_arguments)
    try:
        problems.unlink(missing_ok=True)
        with log.open("wb") as chatter:
            status = _wait_for(command, study_file, None if snakemake_arguments else chatter)
    except OSError as error:
        raise InputError(f"Cannot write to {results}: {error.strerror}.") from None
    if status == 0:
        return results
    with locked(results):  # refuses if a run that began at the same moment got there first
        if problems.exists():
            raise InputError(*problems.read_text(encoding="utf-8").splitlines())
        said = _SCHEDULING.sub("", log.read_text(encoding="utf-8", errors="replace"))
    raise WorkflowFailed(f"{said}Snakemake stopped with status {status}.")


def _command(cores: int, forced_stages: list[str], arguments: Sequence[str]) -> list[str]:
    # A wheel carries a copy of the Snakefile. An editable install uses the checkout's.
    folder = WORKFLOW if (WORKFLOW / "Snakefile").exists() else WORKFLOW.parents[2]
    return [
        # Without -P, a script beside the study could be imported in place of a library.
        *(sys.executable, "-P", "-m", "snakemake", "--snakefile", str(folder / "Snakefile")),
        # Named, or a folder of the user's called `default` would be taken for it.
        *("--workflow-profile", str(folder / "profiles" / "default")),
        *(("--forcerun", *forced_stages) if forced_stages else ()),
        # `--quiet all` would hide errors too.
        *("--cores", str(cores), *(arguments or ("--quiet", "rules", "progress", "host"))),
    ]


def _environment(study_file: Path) -> dict[str, str]:
    # The home folder may be read-only, and Snakemake cannot start without a cache.
    cache = study_file.parent.resolve() / ".snakemake" / "cache"
    return {
        "PYTHONIOENCODING": ":backslashreplace",
        **os.environ,
        STUDY_VARIABLE: study_file.name,
        "XDG_CACHE_HOME": str(cache),
        "MPLCONFIGDIR": str(cache / "matplotlib"),
        "MPL_IGNORE_SYSTEM_FONTS": "1",  # the report uses none, and listing them can be slow
    }


def _wait_for(command: list[str], study_file: Path, stderr: IO[bytes] | None) -> int:
    snakemake = subprocess.Popen(
        command, cwd=study_file.parent, env=_environment(study_file), stderr=stderr
    )
    try:
        return snakemake.wait()
    except KeyboardInterrupt:
        # Ctrl-C has reached Snakemake too, which needs a moment to stop its jobs.
        snakemake.wait()
        print("Stopped. Run it again to carry on from here.", file=sys.stderr)
        raise
